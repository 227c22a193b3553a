"""Refit a model to a resample with scikit-learn, and evaluate it with the reference metrics."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression

from prledger.auditing.recompute.groups import MetricRequest, list_compared_requests
from prledger.auditing.recompute.inputs import ReferenceInput, ReferenceRows
from prledger.auditing.recompute.references import REFERENCES
from prledger.auditing.recompute.values import UNDECIDED, ApproximateValue, ReferenceValue
from prledger.internal_validation.record import ReplicateSeries

RISK_TOLERANCE = 1e-7  # between the risks of two correct solvers
TIE_TOLERANCE = 1e-8  # risks that are this close may be ordered either way by rounding errors
VALUE_TOLERANCE = 1e-6
MAX_CONDITION_NUMBER = 1e9
FLAT_FIT_TOLERANCE = 1e-4  # of an `ApproximateValue`, above which one solver may fail to converge


class ReferenceModel:
    """One model's standardised terms, with a row per distinct covariate pattern.

    Rows of one pattern get exactly the same risk, and those of different patterns do not. So a tie
    between patterns, which another solver may break either way, shows as a near tie.
    """

    def __init__(self, matrix: Any, outcome: Any) -> None:
        patterns, self._pattern_indices = np.unique(matrix, axis=0, return_inverse=True)
        self._patterns = (patterns - matrix.mean(axis=0)) / matrix.std(axis=0)
        self._outcome = outcome

    def _merge_rows(self, weight: Any) -> tuple[Any, Any, Any]:
        """Return the terms, the outcome and the total weight of each pattern and class."""
        totals = np.bincount(2 * self._pattern_indices + self._outcome, weight)
        indices = np.flatnonzero(totals)
        return self._patterns[indices // 2], indices % 2, totals[indices]

    def predict_risks(self, weight: Any) -> Any:
        """Fit to the rows by their `weight`, and return every row's risk."""
        terms, outcome, totals = self._merge_rows(weight)
        estimator = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-12, max_iter=300)
        with warnings.catch_warnings(action="ignore"):
            estimator.fit(terms, outcome, sample_weight=totals)
        offsets = np.linspace(0, 1e-12, len(self._patterns))
        logits = estimator.decision_function(self._patterns) + offsets
        return special.expit(logits)[self._pattern_indices]

    def has_maximum(self, weight: Any) -> bool:
        """Return whether the likelihood has one maximum, which is not numerically flat."""
        terms, outcome, totals = self._merge_rows(weight)
        design = np.c_[np.ones(len(terms)), terms]
        if (
            len(set(outcome.tolist())) < 2
            or np.linalg.cond(design.T @ design) > MAX_CONDITION_NUMBER
        ):
            return False
        # The classes are separated if some direction lowers no row's margin, and raises one.
        margins = design * (2 * outcome - 1)[:, None]
        solution = optimize.linprog(
            -margins.sum(0), -margins, np.zeros(len(totals)), bounds=(-1, 1)
        )
        if solution.status != 0 or -solution.fun > VALUE_TOLERANCE:
            return False
        risks, rows = self.predict_risks(weight), self._patterns[self._pattern_indices]
        rows = np.c_[np.ones(len(rows)), rows]
        information = rows.T * (weight * risks * (1 - risks)) @ rows
        return bool(np.linalg.cond(information) < MAX_CONDITION_NUMBER)


@dataclass(frozen=True)
class ReplicateEvaluation:
    """A refitted model on the drawn rows or on all rows. `inputs` has its operating threshold."""

    inputs: ReferenceInput

    def _get_threshold(self, series: ReplicateSeries) -> Any:
        point = self.inputs.rows.settings.operating_point
        if series.reference and point:
            return point.get_reference_threshold(series.model)
        return self.inputs.threshold if series.at is None else series.at

    def _compute_value(self, series: ReplicateSeries, inputs: ReferenceInput) -> ReferenceValue:
        requests = list_compared_requests(inputs.rows.settings)
        name = series.measure, series.metric_name
        matches = (
            request for request in requests if (request.measure, request.metric_name) == name
        )
        request, reference = (
            next(matches, MetricRequest(series.measure)),
            REFERENCES[series.measure],
        )
        if not reference.is_defined(inputs):
            return None
        return reference.compute_value(inputs, **request.parameters)

    def _iter_tie_breaks(self, inputs: ReferenceInput) -> Iterator[ReferenceInput]:
        """Yield `inputs` with any near ties broken in the best way, in the worst way, and merged.

        Patterns with equal event rates have equal risks, apart from rounding errors.
        """
        scores, table = inputs.scores, inputs.rows.table
        thresholds = [] if inputs.threshold is None else [inputs.threshold]
        values = np.sort(np.r_[np.unique(scores), thresholds])
        is_tied = np.diff(values) < TIE_TOLERANCE
        is_ambiguous = np.isin(scores, np.r_[values[:-1][is_tied], values[1:][is_tied]])
        if not is_ambiguous.any():
            return
        steps = 10 * TIE_TOLERANCE * is_ambiguous * (2.0 * table.outcome - 1)
        # AP is highest with the positives tied in front, and lowest with each by itself behind.
        worst_scores = scores - steps * np.linspace(1, 2, len(scores))
        tied_scores = np.where(is_ambiguous, scores.round(7), scores)
        for moved_scores in (scores + steps, worst_scores, tied_scores):
            moved_table = replace(table, scores={inputs.model: moved_scores.clip(0, 1)})
            yield replace(inputs, rows=replace(inputs.rows, table=moved_table))

    def iter_mismatches(
        self, series_values: Sequence[tuple[ReplicateSeries, float | None]]
    ) -> Iterator[tuple[ReplicateSeries, float | None, float | None]]:
        """Yield each series whose recorded value is wrong, with the right value and that one."""
        # The 2×2 metrics are counted directly, as for a benchmark: there are dozens per replicate.
        counted_rows = replace(self.inputs.rows, is_benchmark=True)
        inputs_by_threshold: dict[float | None, ReferenceInput] = {}
        for series, actual in series_values:
            inputs = self.inputs
            if REFERENCES[series.measure].needs_threshold:
                threshold = self._get_threshold(series)
                inputs = inputs_by_threshold.setdefault(
                    threshold, ReferenceInput(counted_rows, inputs.model, threshold)
                )
            expected = self._compute_value(series, inputs)
            if _lies_within([expected], actual):
                continue
            alternatives = [
                self._compute_value(series, item) for item in self._iter_tie_breaks(inputs)
            ]
            if not _lies_within([expected, *alternatives], actual):
                yield series, _convert_to_number(expected), actual


def _convert_to_number(value: ReferenceValue) -> float | None:
    """Return a decided reference value as a finite number, or None if it is undefined."""
    number = value.value if isinstance(value, ApproximateValue) else value
    return float(number) if number is not None and math.isfinite(number) else None


def _lies_within(values: Sequence[ReferenceValue], actual: float | None) -> bool:
    """Return whether `actual` is in the range of `values`, or is None where one is undefined."""
    if any(value is UNDECIDED for value in values):
        return True
    numbers = list(map(_convert_to_number, values))
    tolerances = (value.tolerance for value in values if isinstance(value, ApproximateValue))
    tolerance = max(filter(math.isfinite, tolerances), default=0.0)
    if actual is None:
        return None in numbers or tolerance > FLAT_FIT_TOLERANCE
    defined_numbers = [number for number in numbers if number is not None]
    tolerance += VALUE_TOLERANCE * (1 + abs(actual))
    return bool(defined_numbers) and (
        min(defined_numbers) - tolerance <= actual <= max(defined_numbers) + tolerance
    )


def evaluate_risks(
    rows: ReferenceRows, model: str, risks: Any, threshold: Any
) -> ReplicateEvaluation:
    """Return the evaluation of `risks` on `rows`, at the operating `threshold` or None."""
    scored_rows = replace(rows, table=replace(rows.table, scores={model: risks}))
    return ReplicateEvaluation(ReferenceInput(scored_rows, model, threshold))
