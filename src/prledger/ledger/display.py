"""The number formatter: each statistic gets its display string here, once."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

from prledger.ledger.measures import (
    MEASURES,
    P_VALUES,
    RANGE_PARTS,
    SCRIPT_MEASURE,
    Statistic,
    StatisticKey,
)

UNDEFINED, WITHHELD = "not estimable", "withheld"
PERCENTAGES = {
    "prevalence", "precision", "recall", "specificity", "npv", "projected_precision", "accuracy",
    "balanced_accuracy", "error", "fpr", "fnr", "false_discovery_rate", "false_omission_rate",
    "predicted_positive_rate", "predicted_negative_rate",
}  # fmt: skip

# By model and threshold, the range of thresholds that select the same rows.
ThresholdRanges = Mapping[tuple[str | None, float | None], tuple[float, float]]


def _format_fixed(value: float, decimals: int = 3) -> str:
    return format(value, f"z.{decimals}f")


def _format_significant(value: float, digits: int) -> str:
    """Use three decimals, or more where three would leave fewer than `digits` significant ones."""
    if not value:
        return _format_fixed(value)
    if not 1e-7 < abs(value) < 1e15:
        return format(value, f".{digits - 1}e")
    return _format_fixed(value, max(3, digits - 1 - math.floor(math.log10(abs(value)))))


def _format_threshold(value: float, equivalent_range: tuple[float, float]) -> str:
    """Use as many digits as a retyped threshold needs to select the same rows."""
    if value == round(value) and abs(value) < 1e15:
        return _format_fixed(value, 0)
    is_scientific = 0 < abs(value) < 1e-4 or abs(value) >= 1e15
    low, high = equivalent_range
    for digits in range(2 if is_scientific else 3, 22):
        display = format(value, f".{digits}e") if is_scientific else _format_fixed(value, digits)
        if low <= float(display) <= high and (float(display) or not value):
            return display
    return repr(value)


@lru_cache(64)  # called for an estimate and again for each of its limits
def _choose_decimals(estimate: float, low: float, high: float) -> int:
    """Return the decimals that show an interval's width, and on which side of zero it lies."""
    is_near_zero = low * high > 0 and 1e-10 < abs(estimate) < 0.0005
    min_decimals = 1 - math.floor(math.log10(abs(estimate))) if is_near_zero else 3
    for decimals in range(min_decimals, 12):
        rounded_low, rounded_estimate, rounded_high = (
            float(_format_fixed(value, decimals)) for value in (low, estimate, high)
        )
        keeps_sign = low * high <= 0 or rounded_low * rounded_estimate * rounded_high != 0
        if rounded_low < rounded_high and keeps_sign:
            return decimals
    return 12


def _format_odds_ratio(value: float, related_values: Sequence[float]) -> str:
    """Format an odds ratio like its `related_values`: itself and any limits.

    It gets two decimals, or more until the values differ from each other, keep two significant
    digits, and no limit reads as 1.
    """
    if not 1e-5 < value < 1e6:
        return format(value, ".2e")
    limits = related_values[1:] or related_values
    for decimals in range(2, 12):
        rounded = {float(_format_fixed(related, decimals)) for related in related_values}
        shows_side = all(float(_format_fixed(limit, decimals)) != 1 for limit in limits)
        has_digits = min(r for r in related_values if r > 1e-5) >= 10.0 ** (1 - decimals)
        if len(rounded) == len(related_values) and shows_side and has_digits:
            return _format_fixed(value, decimals)
    return _format_fixed(value, 2 if set(related_values) == {1} else 12)


def _format_script_value(
    value: float, related_values: Sequence[float], *, is_integral: bool
) -> str:
    """Format a number of unknown scale like its `related_values`: an estimate and its limits.

    It gets no decimals if its measure `is_integral`. Otherwise it gets two from 10 upwards and
    three below, and more if that leaves under two significant digits or hides the interval's width.
    """
    magnitudes = [abs(related) for related in related_values if related] or [1]
    if not 1e-7 < max(magnitudes) < 1e15:
        return format(value, ".2e") if value else "0"
    if is_integral:
        return _format_fixed(value, 0)
    width = max(related_values) - min(related_values)
    scales = [magnitude for magnitude in magnitudes if magnitude > max(magnitudes) / 1000]
    smallest = min(*scales, magnitudes[0], 10 * width or math.inf)
    min_decimals = 2 if magnitudes[0] >= 10 else 3
    decimals = max(min_decimals, 1 - math.floor(math.log10(smallest)))
    return _format_fixed(value, min(decimals, 12))


def _format_script_values(values: Mapping[StatisticKey, float | None]) -> dict[StatisticKey, str]:
    """Return the display of each defined number from a script.

    A measure is integral if all its values are integers, so that a column does not mix 14 with
    12.50. Its single repeats are judged apart from their means.
    """
    script_values = {
        key: value
        for key, value in values.items()
        if key.measure == SCRIPT_MEASURE and value is not None
    }
    fractional_measures = {
        (key.metric_name, key.repeat is None)
        for key, value in script_values.items()
        if not float(value).is_integer()
    }
    displays = {}
    for key, value in script_values.items():
        parts = ("sd",) if key.part == "sd" else (None, "low", "high")
        related_values = (script_values.get(key.with_fields(part=part)) for part in parts)
        displays[key] = _format_script_value(
            value,
            [related for related in related_values if related is not None],
            is_integral=(key.metric_name, key.repeat is None) not in fractional_measures,
        )
    return displays


def as_percent(display: str) -> str:
    """Convert the display of a fraction to a percentage. Any other display is unchanged."""
    return f"{Decimal(display).scaleb(2):f}%" if re.fullmatch(r"-?\d\.\d+", display) else display


def as_fraction(display: str) -> str:
    """Convert the display of a percentage to a fraction. Any other display is unchanged."""
    return f"{Decimal(display[:-1]).scaleb(-2):f}" if display.endswith("%") else display


def _intersect_threshold_ranges(statistics: Sequence[Statistic]) -> ThresholdRanges:
    """Intersect each threshold's ranges, since its one display must hold in every data set."""
    ranges: dict[tuple[str | None, float | None], tuple[float, float]] = {}
    for statistic in statistics:
        if statistic.equivalent_thresholds:
            low, high = statistic.equivalent_thresholds
            key = statistic.key.model, statistic.value
            previous_low, previous_high = ranges.get(key, (low, high))
            ranges[key] = max(low, previous_low), min(high, previous_high)
    return ranges


def _is_percentage(key: StatisticKey) -> bool:
    """Return whether `key` is one of `PERCENTAGES` or a mean of one, and not a difference."""
    return not key.baseline and (MEASURES[key.measure].metric or key.measure) in PERCENTAGES


def format_statistics(statistics: Sequence[Statistic], *, percent: bool = False) -> list[str]:
    """Return each statistic's display. With `percent`, the `PERCENTAGES` are shown as such."""
    values = {statistic.key: statistic.value for statistic in statistics}
    threshold_ranges = _intersect_threshold_ranges(statistics)
    script_displays = _format_script_values(values)
    displays = []
    for statistic in statistics:
        if statistic.key.measure == SCRIPT_MEASURE and statistic.value is not None:
            displays.append(script_displays[statistic.key])
            continue
        display = _format_statistic(statistic, values, threshold_ranges)
        is_percentage = percent and _is_percentage(statistic.key)
        displays.append(as_percent(display) if is_percentage else display)
    return displays


def _format_descriptive(
    key: StatisticKey, value: float, values: Mapping[StatisticKey, float | None]
) -> str:
    """Use one decimal, or enough to show two digits of the column's standard deviation."""
    if key.measure.endswith("percent"):
        is_near_bound = 0 < min(value, 100 - value) < 0.05  # which would read as none, or as all
        return _format_fixed(
            value, -math.floor(math.log10(min(value, 100 - value))) if is_near_bound else 1
        )
    assert key.cohort is not None
    cell = replace(key.cohort, outcome=None)
    scale = values.get(key.with_fields(measure="cohort_sd", cohort=cell)) or abs(value) or 1
    return _format_fixed(value, max(1, 1 - math.floor(math.log10(scale))))


def _format_statistic(
    statistic: Statistic,
    values: Mapping[StatisticKey, float | None],
    threshold_ranges: ThresholdRanges,
) -> str:
    """Format a statistic by its part. An estimate and its limits get the same decimals."""
    key, value = statistic.key, statistic.value
    if value is None:
        return UNDEFINED
    if MEASURES[key.measure].kind == "descriptive":
        return _format_descriptive(key, value, values)
    if key.part in RANGE_PARTS:
        return _format_fixed(value, 0)
    if key.part in P_VALUES:
        return "<0.001" if value < 0.001 else _format_fixed(value)
    if key.part == "sd" and MEASURES[key.measure].kind == "count":
        return _format_fixed(value, 2)
    if key.part == "sd":
        return _format_significant(value, 1) if value > 1e-7 else _format_fixed(value)
    if key.part == "se":
        return _format_significant(value, 2)
    if key.measure == "or":
        related_values = (values.get(key.with_fields(part=part)) for part in (None, "low", "high"))
        return _format_odds_ratio(value, [related for related in related_values if related])
    if key.measure.endswith("_optimism") and 5e-5 <= abs(value) < 0.0005:
        return _format_fixed(value, 4)  # that of a Brier score must not read as zero
    if key.part or values.get(key.with_fields(part="low")) is not None:
        estimate, low, high = (
            values[key.with_fields(part=part)] or 0.0 for part in (None, "low", "high")
        )
        is_proportion = not key.baseline and MEASURES[key.measure].kind == "proportion"
        if is_proportion and low <= estimate / 1000:
            low = 0.0  # a proportion cannot be negative, so the limit's sign needs no digits
        return _format_fixed(value, _choose_decimals(estimate, low, high))
    return _format_without_interval(key, value, threshold_ranges)


def _format_without_interval(
    key: StatisticKey, value: float, threshold_ranges: ThresholdRanges
) -> str:
    """Format a value that has no interval, by the kind of its measure."""
    match MEASURES[key.measure].kind:
        case "count":
            return str(int(value)) if value == int(value) else _format_fixed(value, 2)
        case "setting":
            return format(value, ".12g")
        case "coefficient":
            return _format_significant(value, 3)
        case "threshold":
            return _format_threshold(value, threshold_ranges[key.model, value])
    if 1e-7 < value < 0.0005 and not key.baseline and not key.measure.endswith("_optimism"):
        return _format_significant(value, 2)  # a rare outcome's prevalence must not read as zero
    return _format_fixed(value)
