"""The declared properties that determine how a metric's confidence interval is built."""

import math
from dataclasses import dataclass
from typing import Literal

Scale = Literal["logit", "log", "log_complement", "plain", "signed"]

VALUE_RANGES: dict[Scale, tuple[float, float]] = {
    "logit": (0.0, 1.0),
    "log": (0.0, math.inf),
    "log_complement": (-math.inf, 1.0),  # the logarithm of one minus the value
    "plain": (-math.inf, math.inf),
    "signed": (-1.0, 1.0),
}


@dataclass(frozen=True)
class IntervalRule:
    """How one model's estimate of a metric gets its interval.

    Differences between models and means over tasks always use the influences.

    Attributes
    ----------
    scale
        The scale on which the interval is symmetric. It implies the metric's range.
    method
        "influence" is a Wald interval from the influences. "wilson" is Wilson's interval for a
        proportion. "likelihood" uses the fit's own standard error if the rows are independent,
        and the influences otherwise.
    cluster_basis
        The rows whose distribution over the clusters sets the small-sample correction.
    uses_satterthwaite
        Use a t quantile with Satterthwaite's degrees of freedom. When AP is low, a few top-ranked
        positives make up most of its variance, and a normal quantile covered as little as 88%.
    uses_bootstrap
        Use a percentile interval under `intervals.method: bootstrap`.
    pools_repeats
        Build the interval of a mean over repeats from the pooled influences. Otherwise it is the
        mean of the repeats' limits, widened by the variance between repeats.
    pools_satterthwaite
        Take Satterthwaite's as the complete-data degrees of freedom in Rubin's rules. AUROC does
        not, so that it equals the usual pooling of DeLong's variances.
    reports_standard_error
        Add the standard error to the ledger.
    """

    scale: Scale
    method: Literal["influence", "wilson", "likelihood"] = "influence"
    cluster_basis: Literal["rarer_class", "positives"] = "rarer_class"
    uses_satterthwaite: bool = True
    uses_bootstrap: bool = True
    pools_repeats: bool = True
    pools_satterthwaite: bool = True
    reports_standard_error: bool = True

    @property
    def value_range(self) -> tuple[float, float]:
        """The lowest and highest possible value of the metric."""
        return VALUE_RANGES[self.scale]

    def needs_influence(self, *, is_independent: bool) -> bool:
        """Return whether one model's interval uses the influences, given the kind of rows."""
        return self.method == "influence" or (self.method == "likelihood" and not is_independent)


def build_textbook_rule(
    scale: Scale, method: Literal["influence", "wilson", "likelihood"] = "influence"
) -> IntervalRule:
    """Return the rule of a metric that keeps its textbook interval under every setting."""
    return IntervalRule(
        scale,
        method,
        cluster_basis="positives",
        uses_satterthwaite=False,
        uses_bootstrap=False,
        pools_repeats=False,
        reports_standard_error=False,
    )
