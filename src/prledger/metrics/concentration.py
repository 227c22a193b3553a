"""Reject weights under which a few rows determine every estimate of a class."""

from collections.abc import Mapping

import numpy as np

from prledger.errors import InputError
from prledger.metrics.arrays import BoolArray, FloatArray

MAX_DOMINANT_ROWS = 5
MIN_ROWS_PER_DOMINANT_ROW = 20


def _find_dominant_rows(weight: FloatArray, represented_count: float) -> tuple[int, float] | None:
    """Return the number and weight fraction of the few rows that carry most of `weight`, if any.

    `represented_count` is the number of rows that the class stands for. A small class has few
    rows whatever its weights, so the limit on the number of dominant rows scales with it.
    """
    limit = min(MAX_DOMINANT_ROWS, int(represented_count / MIN_ROWS_PER_DOMINANT_ROW), len(weight))
    total = weight.sum()
    if not limit or limit * weight.max() <= total / 2:
        return None
    fractions = np.cumsum(np.sort(np.partition(weight, -limit)[-limit:])[::-1]) / total
    (indices,) = np.nonzero(fractions > 0.5 + 1e-9)
    return (int(indices[0]) + 1, float(fractions[indices[0]])) if len(indices) else None


def reject_concentrated_weights(
    classes: Mapping[str, BoolArray],
    sampling_weight: FloatArray,
    location: str,
    remedy: str,
    censoring_factors: FloatArray | None = None,
) -> None:
    """Raise InputError if a few rows carry more than half of the weight of one of `classes`.

    Parameters
    ----------
    classes
        The mask of each class, by its name in the message.
    sampling_weight
        Each row's sampling weight, scaled so that sums do not overflow.
    location, remedy
        The start and the end of the message.
    censoring_factors
        Each row's inverse probability of being uncensored, which multiplies its weight.
    """
    for class_name, in_class in classes.items():
        rows = in_class & (sampling_weight > 0)
        weight = sampling_weight[rows]
        represented_count: float = len(weight)
        if censoring_factors is not None:
            weight = weight * censoring_factors[rows]
            represented_count = float(censoring_factors[rows].sum())
        if dominant_rows := _find_dominant_rows(weight, represented_count):
            row_count, fraction = dominant_rows
            subject = "1 row carries" if row_count == 1 else f"{row_count} rows carry"
            raise InputError(
                f"{location}: {subject} {fraction:.0%} of the weight of the {class_name} class, "
                f"which represents {represented_count:,.0f} rows. Estimates and intervals from so "
                f"few rows are unreliable.\n{remedy}"
            )


def reject_concentrated_sampling_weights(
    outcome: BoolArray, weight: FloatArray, location: str, setting: str
) -> None:
    """Apply `reject_concentrated_weights` to the sampling weights that `setting` supplies."""
    remedy = (
        f"Check that `{setting}` holds sampling weights and no missing-value code. If the weights "
        "are right, truncate the largest ones."
    )
    reject_concentrated_weights(
        {"positive": outcome, "negative": ~outcome}, weight, location, remedy
    )
