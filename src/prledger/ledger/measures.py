"""A statistic, and the key that says what it is a number of."""

from dataclasses import dataclass, field
from operator import attrgetter
from typing import Annotated, Any, dataclass_transform

from pydantic import ConfigDict, Field, TypeAdapter

from prledger.ledger.cohort_cells import COHORT_PREFIX, CohortCell
from prledger.ledger.measure_table import MEASURES
from prledger.ledger.measure_types import SCRIPT_MEASURE, CheckBasis, Measure
from prledger.metrics.interval_rules import Scale
from prledger.metrics.registry import METRICS, PlannedMetric

__all__ = [
    "MEAN_CURVE_AREAS",
    "MEASURES",
    "PARTS",
    "P_VALUES",
    "RANGE_PARTS",
    "SCRIPT_MEASURE",
    "STATISTICS_ADAPTER",
    "CheckBasis",
    "Measure",
    "PlannedMetric",
    "Statistic",
    "StatisticKey",
    "get_metric_key_fields",
]

P_VALUES = ("p", "p_holm")
PARTS = {
    "low": "lower confidence limit",
    "high": "upper confidence limit",
    "se": "standard error",
    "p": "two-sided p-value",
    "p_holm": "Holm-adjusted p-value",
    "sd": "standard deviation over repeats",
}
# A metric is pooled over imputations on the logit scale, but its curve is their arithmetic mean.
MEAN_CURVE_AREAS = {"ap": "mean_pr_curve_area", "auroc": "mean_roc_curve_area"}
# The parts of a mean count whose terms differ. Text shows them in place of that mean.
RANGE_PARTS = {"min": "lowest value", "max": "highest value"}


@dataclass_transform(frozen_default=True)
def _define_record[T](cls: type[T]) -> type[T]:
    """Define a dataclass that only the type checker freezes. A frozen one is slow to construct."""
    return dataclass(slots=True, unsafe_hash=True)(cls)


@_define_record
class StatisticKey:
    """What a number is of.

    Attributes
    ----------
    measure
        A key of `MEASURES`.
    dataset
        None for a setting.
    model, baseline
        With a baseline, the number is the model's value minus the baseline's.
    part
        A key of `PARTS` or `RANGE_PARTS`, or None for the estimate itself.
    group
        A subgroup column, or "fold", and its level.
    reference
        The number is at the reference threshold, not at the chosen one.
    term
        The predictor of a coefficient, or the metric whose macro mean omits tasks.
    task, repeat
        None if the data set declares none, or if the number spans them.
    at
        A threshold probability that all models share.
    metric_name
        The config's name for the metric, where it differs from the registry's, or a script's name
        for its measure. Ids use it.
    cohort
        The position of a number of the cohort table or the flow table.
    all_pairs
        The number belongs to a difference of the ranking, whose Holm adjustment is for all pairs
        of models whatever `compare_to` is.
    """

    measure: str
    dataset: str | None
    model: str | None = None
    baseline: str | None = None
    part: str | None = None
    group: tuple[str, str] | None = None
    reference: bool = False
    term: str | None = None
    task: str | None = None
    repeat: str | None = None
    at: float | None = None
    metric_name: str | None = None
    cohort: CohortCell | None = None
    all_pairs: bool = False

    def with_fields(self, **changes: Any) -> StatisticKey:
        """Return a copy with `changes`. This is much faster than `dataclasses.replace`."""
        copy = StatisticKey(*_get_key_fields(self))
        for name, value in changes.items():
            setattr(copy, name, value)
        return copy

    @property
    def measure_name(self) -> str:
        """The measure as it is written in the id, such as "pauc_macro"."""
        if self.metric_name is None:
            return self.measure.removeprefix(COHORT_PREFIX) if self.cohort else self.measure
        if self.measure == SCRIPT_MEASURE:
            return self.metric_name
        measure = MEASURES.get(self.measure)  # a newer release's ledger may have unknown ones
        metric = measure.metric if measure else None
        return self.metric_name + self.measure.removeprefix(metric or "")

    @property
    def id(self) -> str:
        """The number's id in the ledger."""
        prefix = "" if self.dataset in ("test", None) else f"{self.dataset}."
        prefix += "" if self.task is None else f"task={self.task}."
        prefix += "" if self.repeat is None else f"repeat={self.repeat}."
        if self.group:  # a leading sign would make the id a formula in a spreadsheet
            prefix += f"{self.group[0].lstrip('=+-@ ')}={self.group[1]}."
        prefix += "" if self.at is None else f"at={self.at:.12g}."
        prefix += f"{self.cohort}." if self.cohort else ""
        prefix += "pairs=all." if self.all_pairs else ""
        subject = f"{self.model}_minus_{self.baseline}" if self.baseline else self.model
        reference = "reference" if self.reference else None
        segments = (subject, reference, self.measure_name, self.term, self.part)
        return prefix + "_".join(filter(None, segments))

    @property
    def is_fold(self) -> bool:
        """Whether the number is of one cross-validation fold."""
        return self.group is not None and self.group[0] == "fold"

    @property
    def pooling_scale(self) -> Scale:
        """The scale on which the estimate is averaged over imputations: that of its interval."""
        metric = METRICS.get(self.measure.removesuffix("_macro").removesuffix("_micro"))
        if metric is None or self.baseline or metric.interval_rule.method == "wilson":
            return "plain"
        return metric.interval_rule.scale

    def find_curve_area_key(self) -> StatisticKey | None:
        """Return the key of the area under the mean curve, if this is a drawn curve's metric."""
        if self.measure not in MEAN_CURVE_AREAS or self.baseline or self.group or self.metric_name:
            return None
        return self.with_fields(measure=MEAN_CURVE_AREAS[self.measure])

    def get_check_basis(self, *, plain: bool, is_evaluated: bool = False) -> CheckBasis:
        """Return how the audit checks the number.

        `plain` rows have no clusters, weights or repeats, so SciPy gives some of their limits.
        A training set that is not `is_evaluated` has no frozen predictions to recompute from.
        """
        measure = MEASURES[self.measure]
        if measure.basis in ("script", "source"):
            return measure.basis
        if self.dataset == "training" and not is_evaluated:
            return "source"
        has_reference = plain and measure.has_reference_limits and self.baseline is None
        return (
            measure.basis
            if self.part in (None, "sd", *RANGE_PARTS) or has_reference
            else "re-derived"
        )


_get_key_fields = attrgetter(*StatisticKey.__annotations__)


def get_metric_key_fields(metric: PlannedMetric, suffix: str = "") -> dict[str, Any]:
    """Return the `StatisticKey` fields of `metric`, or of its variant or parameter `suffix`."""
    metric_name = None if metric.name == metric.measure else metric.name
    return {"measure": metric.measure + suffix, "metric_name": metric_name}


@_define_record
class Statistic:
    """One computed number.

    Attributes
    ----------
    key
        What it is a number of.
    value
        None if it is undefined.
    reason
        Why it is undefined.
    equivalent_thresholds
        For a threshold, the range of thresholds that select the same rows.
    withheld
        A public release withholds it, for a cause that only the rows show.
    script, description
        The key of the script that produced it, and that script's words for its measure.
    uncertainty
        What its interval was computed from, which pooling over imputations needs. Never stored.
    """

    key: StatisticKey
    value: int | float | None
    reason: str | None = None
    equivalent_thresholds: tuple[float, float] | None = None
    withheld: bool = False
    script: str | None = None
    description: str | None = None
    uncertainty: Annotated[Any, Field(exclude=True)] = field(
        default=None, compare=False, repr=False
    )


STATISTICS_ADAPTER = TypeAdapter(
    list[Statistic], config=ConfigDict(ser_json_inf_nan="constants", defer_build=True)
)
