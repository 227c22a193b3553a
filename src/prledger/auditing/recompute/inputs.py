"""The rows, and one model's predictions on them, that a reference implementation reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import metrics

from prledger.auditing.recompute.calibration import Coefficient, fit_recalibrations
from prledger.auditing.recompute.rankings import CountedRanking, ReferenceRanking, SklearnRanking
from prledger.auditing.recompute.weighting import find_censored_rows
from prledger.config.settings import Settings
from prledger.data.table import FOLD, PredictionTable

# The true and the predicted label of the cells tn, fp, fn and tp. With the cells' totals as sample
# weights, scikit-learn evaluates a whole data set on these four rows.
CELL_LABELS = [0, 0, 1, 1], [0, 1, 0, 1]


@dataclass(frozen=True, eq=False)
class ReferenceRows:
    """A group, a subgroup level, a fold or pooled tasks, with recomputed weights.

    Attributes
    ----------
    table
        The rows.
    weight
        Each row's design weight, or None.
    is_benchmark
        The data set has tasks or repeats, and so many rankings.
    is_pooled
        The rows pool several tasks, each weighted by itself.
    absent_models
        The models that have no scores in the rows' task and repeat, or in one of the pooled tasks.
    row_thresholds
        Under the rule `argmax`, each model's threshold for each row.
    is_centre
        The rows are one cluster, within which they are the independent units.
    """

    settings: Settings
    dataset: str
    table: PredictionTable
    weight: Any
    is_benchmark: bool = False
    is_pooled: bool = False
    absent_models: frozenset[str] = frozenset()
    row_thresholds: Mapping[str, Any] = field(default_factory=dict)
    is_centre: bool = False

    @property
    def is_independent(self) -> bool:
        """Whether no weights, clusters, repeats or fold correction rule out SciPy's limits."""
        if self.table.repeat_names != [None]:
            return False
        is_corrected = FOLD in self.table.keys and self.settings.intervals.fold_correction
        is_clustered = self.table.design.cluster is not None and not self.is_centre
        return self.weight is None and not is_clustered and not is_corrected

    @cached_property
    def has_both_classes(self) -> bool:
        """Whether each class has a row of positive weight."""
        outcome = self.table.outcome
        outcome = outcome if self.weight is None else outcome[self.weight > 0]
        return bool(outcome.any() and not outcome.all())

    @cached_property
    def is_censored(self) -> Any:
        """The mask of the rows whose outcome is unknown."""
        return find_censored_rows(self.table, self.settings)

    def take_rows(self, indices: Any) -> ReferenceRows:
        """Return some of the rows, with the weights that they have among all."""
        weight = None if self.weight is None else self.weight[indices]
        thresholds = {model: values[indices] for model, values in self.row_thresholds.items()}
        return replace(
            self, table=self.table.take_rows(indices), weight=weight, row_thresholds=thresholds
        )


@dataclass(frozen=True, eq=False)
class ReferenceInput:
    """One model on some rows. `threshold` is None, one number, or one per row of pooled tasks."""

    rows: ReferenceRows
    model: str
    threshold: Any = None

    @property
    def scores(self) -> Any:
        """The scores as supplied. NaN marks an unscored row."""
        return self.rows.table.scores[self.model]

    @property
    def sign(self) -> int:
        """1 if a higher score means positive, and otherwise -1."""
        return 1 if self.rows.settings.models[self.model].direction == "higher" else -1

    @cached_property
    def has_risks(self) -> bool:
        """Whether the model gave every row a risk."""
        return self.rows.settings.models[self.model].is_risk and not np.isnan(self.scores).any()

    @cached_property
    def sklearn_ranking(self) -> SklearnRanking:
        """The rows in the form that scikit-learn is given."""
        return SklearnRanking(self.rows.table.outcome, self.scores, self.sign, self.rows.weight)

    @cached_property
    def ranking(self) -> ReferenceRanking:
        """The faster of the two implementations of the areas and the curve."""
        if self.rows.is_benchmark and self.rows.weight is None:
            return CountedRanking(self.rows.table.outcome, self.scores, self.sign)
        return self.sklearn_ranking

    @cached_property
    def recalibrations(self) -> dict[str, Coefficient | None]:
        """The calibration intercept and slope, by measure."""
        ranking, clip = self.sklearn_ranking, self.rows.settings.calibration_clip
        return fit_recalibrations(ranking.scores, ranking.outcome, ranking.weights, clip)

    @cached_property
    def is_selected(self) -> Any:
        """The mask of the rows that the threshold selects."""
        return self.sign * self.scores >= self.sign * self.threshold

    @cached_property
    def _cell_indices(self) -> Any:
        return 2 * self.rows.table.outcome.view(np.int8) + self.is_selected

    @cached_property
    def cell_weights(self) -> Any:
        """The total weight of the cells tn, fp, fn and tp."""
        return np.bincount(self._cell_indices, self.rows.weight, 4)

    @cached_property
    def cell_counts(self) -> dict[str, int]:
        """The number of uncensored rows in each cell, by its name."""
        counts = np.bincount(self._cell_indices[~self.rows.is_censored], minlength=4)
        if not self.rows.is_benchmark:
            counts = metrics.confusion_matrix(*CELL_LABELS, sample_weight=counts).ravel()
        return dict(zip(("tn", "fp", "fn", "tp"), map(int, counts), strict=True))

    @cached_property
    def sklearn_likelihood_ratios(self) -> Any:
        """LR+ and LR− from one call of scikit-learn, for a table without an empty cell."""
        return metrics.class_likelihood_ratios(*CELL_LABELS, sample_weight=self.cell_weights)

    @cached_property
    def rates(self) -> dict[str, float]:
        """Precision, recall, specificity, NPV and F1, by measure."""
        if self.rows.is_benchmark:  # a call of scikit-learn per task, repeat and model is too slow
            table = self.cell_weights.reshape(2, 2)
            hits, predicted, actual = table.diagonal(), table.sum(axis=0), table.sum(axis=1)
            with np.errstate(invalid="ignore"):
                results = hits / predicted, hits / actual, 2 * hits / (predicted + actual)
        else:
            results = metrics.precision_recall_fscore_support(
                *CELL_LABELS, sample_weight=self.cell_weights, average=None, zero_division=np.nan
            )[:3]
        (npv, precision), (specificity, recall), (_, f1) = results
        rates = {"precision": precision, "recall": recall, "specificity": specificity, "npv": npv}
        return rates | {"f1": f1}
