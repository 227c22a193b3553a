"""Recompute the metrics that are one point of a curve, from their definitions."""

import math
from decimal import Decimal
from typing import Any

import numpy as np

from prledger.auditing.recompute.inputs import ReferenceInput


def compute_recall_at_fpr(inputs: ReferenceInput, max_fpr: float) -> Any:
    """Return the fraction of positives that outrank the first negative beyond `max_fpr`."""
    ranking = inputs.sklearn_ranking
    is_positive = ranking.outcome == 1
    false_positives = np.cumsum(ranking.weights[~is_positive][::-1])
    is_beyond = false_positives / false_positives[-1] > max_fpr + 1e-12
    cutoff = ranking.scores[~is_positive][::-1][is_beyond].max(initial=-np.inf)
    return np.average(ranking.scores[is_positive] > cutoff, weights=ranking.weights[is_positive])


def compute_precision_at_k(inputs: ReferenceInput, top: float | str) -> Any:
    """Return the precision of the `top` rows, or None if there are fewer."""
    ranking, row_count = inputs.sklearn_ranking, len(inputs.scores)
    top_count = math.ceil(Decimal(top[:-1]) * row_count / 100) if isinstance(top, str) else top
    if top_count > row_count:
        return None
    _, ranks = np.unique(-ranking.scores, return_inverse=True)
    sizes = np.bincount(ranks, ranking.weights)
    remaining_weights = sizes.sum() * top_count / row_count - (np.cumsum(sizes) - sizes)
    included_fractions = (remaining_weights / sizes).clip(0, 1)
    return np.average(ranking.outcome, weights=ranking.weights * included_fractions[ranks])


def compute_enrichment(inputs: ReferenceInput, top: float | str) -> Any:
    """Return the precision of the `top` rows over the prevalence, or None if there are fewer."""
    precision, ranking = compute_precision_at_k(inputs, top), inputs.sklearn_ranking
    return precision and precision / np.average(ranking.outcome, weights=ranking.weights)
