"""Apply a model's `softmax_over` and `transform` settings to its parsed scores."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.special import expit

from prledger.config.model import Model
from prledger.config.placeholders import PlaceholderValues, fill_placeholders
from prledger.config.project import Config
from prledger.data.fields import ColumnBinding
from prledger.data.numbers import convert_scores
from prledger.errors import InputError, format_examples, quote_value
from prledger.io.formats.header import normalize_column_name
from prledger.io.table import SourceColumn
from prledger.metrics.arrays import FloatArray, IntArray

EXACT_DECIMALS = 15  # that a float64 from 0 to 1 always holds
SATURATION_LIMIT = 0.999
MIN_EVIDENCE_ROWS = 20  # fewer logits can lie from 0 to 1 by chance


def list_other_logit_columns(
    config: Config, binding: ColumnBinding, file_levels: PlaceholderValues
) -> list[str]:
    """Return the columns in `softmax_over` other than the binding's own, which must be in it."""
    key = binding.field.name
    if binding.field.role != "score" or not (templates := config.models[key].softmax_over):
        return []
    levels = file_levels | binding.levels | {"model": config.get_model_name(key)}
    names = [fill_placeholders(template, levels) for template in templates]
    own_name = binding.column_name
    if own_name not in names:
        spellings = {normalize_column_name(name): name for name in names}
        own_name = spellings.get(normalize_column_name(own_name), own_name)
    if own_name not in names:
        raise InputError(
            f"models.{key}.softmax_over: {format_examples(names)} does not include the model's "
            f"column {quote_value(own_name)}.\n"
            "List the logits of all classes, and set `column` to that of the positive class."
        )
    return [name for name in names if name != own_name]


def _separate_saturated_ties(probabilities: FloatArray, sort_keys: FloatArray) -> FloatArray:
    """Keep the order of `sort_keys` among probabilities that float64 rounds together near 1.

    The sigmoid of every logit above 37 is 1. Such values become consecutive floats instead.
    """
    rows = np.flatnonzero(probabilities > SATURATION_LIMIT)
    _, first_rows, ranks = np.unique(-sort_keys[rows], return_index=True, return_inverse=True)
    offsets = np.arange(len(first_rows))
    bit_patterns = probabilities[rows[first_rows]].view(np.int64)
    separated = np.minimum.accumulate(bit_patterns + offsets) - offsets
    probabilities[rows] = separated.view(np.float64)[ranks]
    return probabilities


def _compute_complement(probabilities: FloatArray) -> FloatArray:
    """Subtract from 1 in decimal, so that 0.9 gives the 0.1 that a threshold of 0.1 selects."""
    is_short_decimal = np.round(probabilities, EXACT_DECIMALS) == probabilities
    complement = 1 - probabilities
    complement = np.where(is_short_decimal, np.round(complement, EXACT_DECIMALS), complement)
    return _separate_saturated_ties(complement, -probabilities)


def _compute_log_odds(logits: FloatArray, other_logits: Sequence[FloatArray]) -> FloatArray:
    """Return the log odds whose sigmoid is the softmax of `logits` among all the logits."""
    if not other_logits:
        return logits
    with np.errstate(invalid="ignore"):  # NaN marks a missing logit
        log_odds: FloatArray = logits - np.logaddexp.reduce(other_logits, axis=0)
    return log_odds


def _reject_probabilities_as_logits(
    model: Model, column: SourceColumn, logits: Sequence[FloatArray]
) -> None:
    """Raise InputError if the logits of a risk model are probabilities already."""
    totals = np.sum(logits, axis=0)
    is_complete = ~np.isnan(totals)
    if not model.is_risk or np.count_nonzero(is_complete) < MIN_EVIDENCE_ROWS:
        return
    is_in_range = all(((values >= 0) & (values <= 1))[is_complete].all() for values in logits)
    if is_in_range and (len(logits) == 1 or np.allclose(totals[is_complete], 1, atol=0.02)):
        setting = "softmax_over" if model.softmax_over else "transform"
        raise InputError(
            f"{column.describe_location()}: every value is from 0 to 1, so these look like "
            f"probabilities, not logits.\nRemove `{setting}` from the model."
        )


def transform_scores(
    model: Model,
    column: SourceColumn,
    numbers: FloatArray,
    rows: IntArray,
    other_logits: Sequence[FloatArray],
) -> FloatArray:
    """Return the model's scores. `numbers` and `other_logits` hold `rows` of their columns."""
    if model.reads_logits:
        _reject_probabilities_as_logits(model, column, [numbers, *other_logits])
        sign = -1 if model.transform == "complement" else 1
        log_odds = sign * _compute_log_odds(numbers, other_logits)
        return _separate_saturated_ties(expit(log_odds), log_odds)
    scores = convert_scores(model, column, numbers, rows)
    if model.transform is None:
        return scores
    if len(invalid_rows := np.sort(rows[(scores < 0) | (scores > 1)])):
        raise column.build_error(
            invalid_rows,
            "is not a probability, which `transform: complement` needs",
            "Set `percent: true` for values from 0 to 100. To reverse any other score, replace "
            "`transform` by `direction: lower`.",
        )
    if model.percent and np.fmax.reduce(scores, initial=np.nan) <= 0.01:
        raise InputError(
            f"{column.describe_location()}: no value is above 1%, so these look like fractions.\n"
            "Replace `percent: true` by `probability: true`."
        )
    return _compute_complement(scores)
