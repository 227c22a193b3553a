"""Refit the models to resamples of the training set, and record the fits that fail."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import batched
from typing import NamedTuple

import numpy as np

from prledger.analysis.weights import build_sample
from prledger.config.project import Config
from prledger.data.dataset import LoadedDataset
from prledger.errors import InputError
from prledger.fit.models import Coefficients, build_design_matrix
from prledger.internal_validation.record import FitFailure
from prledger.internal_validation.resamples import Resample
from prledger.metrics.arrays import FloatArray, IntArray
from prledger.metrics.logistic import (
    compute_expit,
    compute_linear_predictor,
    fit_logistic,
    refine_fits,
)
from prledger.metrics.sample import Sample

BATCH_ELEMENT_COUNT = 2**17  # of the largest array of a batch, which then stays in the CPU cache
MAX_FAILED_FRACTION = 0.5  # beyond it, the remaining resamples do not represent the others


class PatternDesign:
    """A model's standardised design matrix, with one column per distinct covariate pattern.

    Attributes
    ----------
    pattern_indices
        Each training row's pattern.
    """

    def __init__(self, matrix: FloatArray, sample: Sample) -> None:
        patterns, self.pattern_indices = np.unique(matrix, axis=1, return_inverse=True)
        self._patterns, self._outcome = np.ascontiguousarray(patterns), sample.outcome
        self._patterns[1:] -= self._patterns[1:].mean(axis=1, keepdims=True)
        self._patterns[1:] /= self._patterns[1:].std(axis=1, keepdims=True)
        self._start = self._fit_patterns(*self.sum_weights(sample.weights[None])[:, 0])

    @property
    def size(self) -> int:
        """The number of elements of the matrix."""
        return self._patterns.size

    def sum_weights(self, weights: FloatArray) -> FloatArray:
        """Sum each row of `weights`. The axes of the result are class, that row and pattern.

        The positive class comes first.
        """
        pattern_count = self._patterns.shape[1]
        codes = self.pattern_indices + pattern_count * ~self._outcome
        sums = np.array([np.bincount(codes, row, 2 * pattern_count) for row in weights], float)
        return sums.reshape(-1, 2, pattern_count).swapaxes(0, 1)

    def _fit_patterns(self, positives: FloatArray, negatives: FloatArray) -> FloatArray:
        """Return the coefficients for these weights of the patterns, or raise InputError."""
        if not (positives.any() and negatives.any()):
            raise InputError("the rows hold only one class")
        has_weight = positives + negatives > 0
        design = self._patterns.compress(has_weight, axis=1)
        return fit_logistic(design, positives[has_weight], negatives[has_weight]).coefficients

    def refit_model(self, weights: FloatArray) -> tuple[FloatArray, dict[int, str]]:
        """Fit to each row of `weights`. Return the patterns' log odds, and each failure's cause."""
        positives, negatives = self.sum_weights(weights)
        start = np.tile(self._start, (len(weights), 1))
        coefficients, causes = refine_fits(self._patterns, positives, negatives, 0.0, start), {}
        for index in np.flatnonzero(np.isnan(coefficients[:, 0])).tolist():
            try:
                coefficients[index] = self._fit_patterns(positives[index], negatives[index])
            except InputError as error:
                causes[index] = str(error)
        return compute_linear_predictor(coefficients, self._patterns), causes

    def compute_risks(self, logits: FloatArray) -> FloatArray:
        """Convert the patterns' log odds to each training row's risk."""
        return compute_expit(logits).take(self.pattern_indices, axis=-1)


class RefitBatch(NamedTuple):
    """Resamples to which every model was fitted. Each attribute has one element per resample.

    Attributes
    ----------
    indices
        The resamples' indices among all resamples.
    resamples
        The resamples.
    weights
        Each training row's total weight in the fit.
    logits
        By model, the log odds of each of its patterns.
    """

    indices: list[int]
    resamples: list[Resample]
    weights: FloatArray
    logits: dict[str, FloatArray]


class ModelRefitter:
    """Refits every model, with a resample's counts as frequency weights.

    Attributes
    ----------
    sample
        The training rows' outcomes and design weights.
    designs
        The design of each model.
    failures
        The fits that have failed.
    """

    def __init__(self, config: Config, training: LoadedDataset, coefficients: Coefficients) -> None:
        self.sample: Sample = build_sample(training.table, config, "training")
        self.designs: dict[str, PatternDesign] = {}
        self.failures: list[FitFailure] = []
        self._source_name = training.source_name
        for model in config.fitted_models:
            features = config.models[model].features
            terms = build_design_matrix(training, features, coefficients.levels)
            self.designs[model] = PatternDesign(np.array(list(terms.values())), self.sample)

    def _compute_weights(self, counts: IntArray) -> FloatArray:
        """Return each row's total weight in a resample. Estimated weights are estimated again."""
        if weighting := self.sample.weighting:
            return weighting.compute_weights(counts.astype(np.float64))
        return self.sample.weights * counts

    def iter_refits(self, resamples: Iterable[Resample]) -> Iterator[RefitBatch]:
        """Refit the models to `resamples`, in batches.

        A resample to which any model cannot be fitted is added to `failures` and left out, so
        that all models are compared on the same resamples.
        """
        size = max(len(self.sample.outcome), *(design.size for design in self.designs.values()))
        batch_size = max(1, BATCH_ELEMENT_COUNT // size)
        for batch_index, batch in enumerate(batched(resamples, batch_size, strict=False)):
            first_index = batch_index * batch_size
            weights = np.array([self._compute_weights(resample.counts) for resample in batch])
            fits = {model: design.refit_model(weights) for model, design in self.designs.items()}
            offsets = []
            for offset in range(len(batch)):
                failures = [
                    FitFailure(index=first_index + offset, model=model, cause=causes[offset])
                    for model, (_, causes) in fits.items()
                    if offset in causes
                ]
                self.failures += failures
                if not failures:
                    offsets.append(offset)
            if offsets:
                yield RefitBatch(
                    [first_index + offset for offset in offsets],
                    [batch[offset] for offset in offsets],
                    weights[offsets],
                    {model: logits[offsets] for model, (logits, _) in fits.items()},
                )

    def reject_frequent_failures(self, resample_count: int, resample_name: str) -> None:
        """Raise InputError if more than `MAX_FAILED_FRACTION` of the resamples failed."""
        failed_count = len({failure.index for failure in self.failures})
        if failed_count > MAX_FAILED_FRACTION * resample_count:
            causes = Counter((failure.model, failure.cause) for failure in self.failures)
            (model, cause), _ = causes.most_common(1)[0]
            raise InputError(
                f"{self._source_name}, internal_validation: a fit fails in {failed_count} of "
                f"{resample_count} {resample_name}, which is more than half. The most frequent "
                f"cause is in model {model}: {cause}.\n"
                "Remove a feature, merge its rare levels, or train on more rows."
            )
