"""The `positive` and `pos_label` arguments of the public functions."""

import warnings
from pathlib import Path

from prledger.errors import InputError, quote_value
from prledger.metrics.labels import get_label_class, list_labels
from prledger.metrics.ranking import Ranking
lazy from prledger.metrics.curves import compute_auroc

PACKAGE_DIRECTORY = str(Path(__file__).parents[1])


def resolve_positive(positive: object, pos_label: object) -> object:
    """Return whichever of `positive` and its alias `pos_label` is given. They must agree."""
    if positive is None or pos_label is None:
        return pos_label if positive is None else positive
    first, second = (
        set(map(get_label_class, list_labels(value))) for value in (positive, pos_label)
    )
    if first != second:
        raise InputError(
            f"positive is {quote_value(positive)} but pos_label is {quote_value(pos_label)}. "
            "They are one parameter, so pass only one."
        )
    return positive


def warn_if_below_chance(ranking: Ranking, positive: object, score_name: str = "score") -> None:
    """Warn if the caller named the positive label, and the scores rank it below chance.

    A scikit-learn scorer that is not given `pos_label` passes the scores of its last class.
    """
    if positive is None or not ranking.sample.has_both_classes:
        return
    if (auroc := compute_auroc(ranking)) < 0.5 - 1e-12:
        warnings.warn(
            f"{score_name} ranks the positive label {quote_value(positive)} below chance "
            f"(AUROC {auroc:.3f}), so it may be the score of another class. Check `direction` and "
            "the column of predict_proba. In scikit-learn's make_scorer, pass `pos_label`, not "
            "`positive`.",
            skip_file_prefixes=(PACKAGE_DIRECTORY,),
        )
