"""Test whether the values of a column recur with the same outcome, as those of a subject id do."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.special import betaln

from prledger.metrics.arrays import BoolArray, FloatArray, IntArray

MAX_LEVEL_FRACTION = 0.25  # a more frequent value is a default or a category, not a subject
MIN_NEIGHBOUR_Z = 2.5


@dataclass(frozen=True)
class RecurrenceThresholds:
    """The evidence that a column needs to be reported.

    Attributes
    ----------
    level_count
        The number of values that occur more than once.
    row_fraction
        The fraction of rows that have such a value.
    correlation
        The intraclass correlation of the outcome.
    likelihood_ratio
        The likelihood ratio of correlated to independent outcomes.
    """

    level_count: int
    row_fraction: float
    correlation: float
    likelihood_ratio: float


DEFAULT_THRESHOLDS = RecurrenceThresholds(20, 0.1, 0.5, 1e6)
SUBJECT_NAME_THRESHOLDS = RecurrenceThresholds(5, 0.0, 0.05, 1e3)


@dataclass(frozen=True)
class LevelCounts:
    """The row count and the positive count of each recurring value, in the order of their codes."""

    sizes: IntArray
    positives: FloatArray

    @classmethod
    def from_codes(cls, codes: IntArray, outcome: BoolArray) -> Self:
        """Count the rows by `codes`, in which -1 is a missing value."""
        sizes, positives = np.bincount(codes + 1)[1:], np.bincount(codes + 1, outcome)[1:]
        is_recurring = (sizes > 1) & (sizes <= MAX_LEVEL_FRACTION * len(codes))
        return cls(sizes[is_recurring], positives[is_recurring])

    @property
    def is_uniform(self) -> bool:
        """Whether all values have the same row count, and each has a single outcome."""
        return not np.ptp(self.sizes) and not (self.positives % self.sizes).any()

    def compute_correlation(self) -> float:
        """Return the intraclass correlation of Fleiss and Cuzick (1979), or 0 for one class."""
        sizes, positives = self.sizes, self.positives
        prevalence = positives.sum() / sizes.sum()
        expected = (sizes - 1).sum() * prevalence * (1 - prevalence)
        observed = (positives * (sizes - positives) / sizes).sum()
        return float(1 - observed / expected) if expected else 0.0

    def compute_log_likelihood_ratio(self, correlation: float) -> float:
        """Compare a beta-binomial model that has `correlation` with the binomial model."""
        positives, negatives = self.positives, self.sizes - self.positives
        prevalence = positives.sum() / self.sizes.sum()
        concentration = 1 / min(correlation, 0.999) - 1
        alpha, beta = concentration * prevalence, concentration * (1 - prevalence)
        correlated = (betaln(alpha + positives, beta + negatives) - betaln(alpha, beta)).sum()
        independent = positives.sum() * np.log(prevalence) + negatives.sum() * np.log1p(-prevalence)
        return float(correlated - independent)

    def exceeds(self, thresholds: RecurrenceThresholds, row_count: int) -> bool:
        """Return whether the counts of a column of `row_count` rows reach all `thresholds`."""
        if len(self.sizes) < thresholds.level_count:
            return False
        if self.sizes.sum() < thresholds.row_fraction * row_count:
            return False
        correlation = self.compute_correlation()
        if correlation < thresholds.correlation:
            return False
        log_ratio = self.compute_log_likelihood_ratio(correlation)
        return bool(log_ratio >= np.log(thresholds.likelihood_ratio))

    def differs_between_neighbours(self) -> bool:
        """Return whether outcomes differ far more between adjacent values than within a value.

        That separates an id from a measurement, whose adjacent values carry similar risks.
        """
        sizes, rates = self.sizes, self.positives / self.sizes
        discordance = 2 * rates * (1 - rates) * sizes / (sizes - 1)
        within = (discordance[1:] + discordance[:-1]).sum() / 2
        between = (rates[1:] * (1 - rates[:-1]) + rates[:-1] * (1 - rates[1:])).sum()
        is_significant = between - within >= MIN_NEIGHBOUR_Z * np.sqrt(between + within)
        return bool(is_significant and between >= 1.5 * within)
