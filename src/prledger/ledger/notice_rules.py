"""Find the occurrences of each warning in the ledger. `notices.py` lists these functions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from prledger.config.settings import Settings
from prledger.ledger.display import WITHHELD
from prledger.ledger.measures import MEASURES, StatisticKey
from prledger.ledger.phrases import NameReference, Phrase
from prledger.ledger.schema import Entry, Ledger
from prledger.ledger.term_selection import select_terminology
from prledger.ledger.terminology import Terminology
from prledger.ledger.validation_labels import VALIDATED, split_variant
from prledger.metrics.intervals import compute_critical_value
from prledger.metrics.reasons import ONE_CLASS_REASON

MIN_POSITIVES, MIN_CLUSTERS = 10, 30
# An unpenalised logistic fit has intercept 0 and slope 1 on its own rows, apart from rounding. A
# penalised one has intercept 0 and a steeper slope. These distances are in standard errors, and
# held-out rows of a well-calibrated model fall within either in about 0.2% of samples.
EXACT_FIT_DISTANCE, EXACT_INTERCEPT_DISTANCE = 0.05, 0.005
HETEROGENEITY_P_VALUE = 0.005  # strict, because every model and column is tested twice
CALIBRATION_NAMES = {"calibration_intercept": "intercept", "calibration_slope": "slope"}


class Occurrence(NamedTuple):
    """The entry that triggers a warning, and the clause that cites it and gives its values."""

    entry: Entry
    values: Phrase


@dataclass(frozen=True)
class NoticeContext:
    """The ledger and the settings of a run."""

    ledger: Ledger
    settings: Settings

    @cached_property
    def terms(self) -> Terminology:
        """The terminology of the run."""
        return select_terminology(self.settings, self.ledger)

    @cached_property
    def _estimates_by_measure(self) -> dict[tuple[str, bool], list[Entry]]:
        """The estimates by measure, and by whether they are of a subgroup.

        A validated value replaces the apparent one.
        """
        estimates: dict[tuple[str, bool], list[Entry]] = {}
        for entry in self.ledger.numbers:
            key = entry.about
            is_derived = key.part or key.baseline or key.reference or key.repeat or key.metric_name
            if key.dataset and not is_derived and not key.is_fold:
                validated_key = key.with_fields(measure=key.measure + VALIDATED)
                estimate = self.ledger.by_key.get(validated_key, entry)
                estimates.setdefault((key.measure, key.group is not None), []).append(estimate)
        return estimates

    def list_entries(self, measure: str, *, of_subgroups: bool = False) -> list[Entry]:
        """Return the estimates of `measure` for whole data sets and tasks, or for subgroups."""
        return self._estimates_by_measure.get((measure, of_subgroups), [])

    def find_sibling(self, entry: Entry, measure: str) -> Entry | None:
        """Return the entry of `measure` for the same model and rows as `entry`."""
        return self.ledger.by_key.get(entry.about.with_fields(measure=measure))

    def cite_id(self, entry: Entry) -> NameReference:
        """Return a reference to the id of `entry`, for a value that cannot be shown."""
        return NameReference.from_ledger(self.ledger, "id", entry.id)

    def compute_standard_error(self, entry: Entry) -> float | None:
        """Return the standard error that the limits of `entry` imply, if it has any."""
        low, high = (self.ledger.find_part(entry, part) for part in ("low", "high"))
        if not low or not high or low.value is None or high.value is None:
            return None
        critical_value = compute_critical_value(self.settings.intervals.level)
        return (high.value - low.value) / (2 * critical_value) or None


def _is_below(entry: Entry | None, limit: float) -> bool:
    return entry is not None and entry.value is not None and entry.value < limit


def _describe_count(context: NoticeContext, entry: Entry, plural: str) -> Phrase:
    verb = "there is " if entry.display == "1" else "there are "
    return [verb, entry, f" {context.terms.inflect_noun(plural, entry.display)}"]


def find_below_chance(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each AUROC below 0.5, unless only the unscored rows put it there."""
    for entry in context.list_entries("auroc"):
        coverage = context.find_sibling(entry, "coverage")
        is_complete = coverage is None or coverage.value == 1
        scored_auroc = entry if is_complete else context.find_sibling(entry, "auroc_covered")
        if _is_below(entry, 0.5) and _is_below(scored_auroc, 0.5):
            yield Occurrence(entry, ["the ", *context.terms.build_term("auroc"), " is ", entry])


def find_apparent_calibration(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each calibration that is as exact as a logistic model's on its own training rows."""
    for intercept in context.list_entries("calibration_intercept"):
        slope = context.find_sibling(intercept, "calibration_slope")
        if slope is None or slope.value is None or intercept.value is None:
            continue
        if intercept.about.dataset == "training":  # its results are labelled apparent
            continue
        intercept_error, slope_error = map(context.compute_standard_error, (intercept, slope))
        if not intercept_error or not slope_error:
            continue
        offset, excess = abs(intercept.value) / intercept_error, (slope.value - 1) / slope_error
        is_unpenalised_fit = max(offset, abs(excess)) < EXACT_FIT_DISTANCE
        if is_unpenalised_fit or (offset < EXACT_INTERCEPT_DISTANCE and excess > 0):
            values: Phrase = ["the intercept is ", intercept, " and the slope is ", slope]
            yield Occurrence(intercept, values)


def find_dropped_rows(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each count of dropped rows that is not zero."""
    for entry in context.list_entries("n_dropped"):
        if entry.display == WITHHELD:
            count: Phrase = ["a few incomplete or unmatched rows were dropped ("]
            yield Occurrence(entry, [*count, context.cite_id(entry), " is withheld)"])
        elif entry.value:
            yield Occurrence(
                entry, ["a total of ", entry, " incomplete or unmatched rows were dropped"]
            )


def find_unscored_rows(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each coverage below 1."""
    for entry in context.list_entries("coverage"):
        if entry.display == WITHHELD:
            cause = " is withheld, so a few rows may have no score"
            yield Occurrence(entry, [context.cite_id(entry), cause])
        elif _is_below(entry, 1):
            yield Occurrence(entry, ["coverage is ", entry])


def find_withheld_rows(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each data set, task and subgroup whose results a public release withholds."""
    for of_subgroups in (False, True):
        for entry in context.list_entries("n_positive", of_subgroups=of_subgroups):
            if entry.display == WITHHELD:
                values: Phrase = ["every count and estimate is withheld, such as "]
                yield Occurrence(entry, [*values, context.cite_id(entry)])


def find_withheld_sizes(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each size that a public release withholds, for rows whose results it releases."""
    for measure in ("n_test", "n_censored", "n_competing"):
        for entry in context.list_entries(measure):
            positives = context.find_sibling(entry, "n_positive")
            if entry.display == WITHHELD and not (positives and positives.display == WITHHELD):
                name = MEASURES[measure].description
                yield Occurrence(entry, [f"the {name} (", context.cite_id(entry), ") is withheld"])


def find_one_class_tasks(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each task whose prevalence is 0 or 1."""
    for entry in context.list_entries("prevalence"):
        if entry.value in (0, 1):
            yield Occurrence(
                entry, ["the ", *context.terms.build_term("prevalence"), " is ", entry]
            )


def find_undefined_estimates(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each AP that is undefined for a cause other than the outcomes, such as no scores."""
    for entry in context.list_entries("ap"):
        if entry.value is None and entry.display != WITHHELD and entry.reason != ONE_CLASS_REASON:
            cause = f" has no value, because {entry.reason}"
            yield Occurrence(entry, [context.cite_id(entry), cause])


def find_unequal_repeats(
    context: NoticeContext, *, is_imputed: bool = False
) -> Iterator[Occurrence]:
    """Yield each number of rows that varies between the repeats, or between the imputations."""
    for entry in context.list_entries("n_test"):
        if bool(context.ledger.find_entry("n_imputations", entry.about.dataset)) != is_imputed:
            continue
        if entry.value is not None and (lowest := context.ledger.find_part(entry, "min")):
            noun = "imputations" if is_imputed else "repeats"
            yield Occurrence(lowest, [f"the {noun} have n = ", entry])


def find_few_positives(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each data set or task that has positives, but fewer than `MIN_POSITIVES`."""
    for entry in context.list_entries("n_positive"):
        if entry.value and entry.value < MIN_POSITIVES:
            yield Occurrence(entry, _describe_count(context, entry, "positives"))


def find_few_subgroup_positives(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each subgroup that has fewer than `MIN_POSITIVES` positives."""
    for entry in context.list_entries("n_positive", of_subgroups=True):
        if _is_below(entry, MIN_POSITIVES):
            yield Occurrence(entry, _describe_count(context, entry, "positives"))


def find_few_clusters(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each data set or task that has fewer than `MIN_CLUSTERS` clusters."""
    for entry in context.list_entries("n_clusters"):
        if _is_below(entry, MIN_CLUSTERS):
            yield Occurrence(entry, _describe_count(context, entry, "clusters"))


def find_failed_resamples(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each count of the internal validation's failed resamples that is not zero."""
    for entry in context.list_entries("n_validation_failed"):
        total = context.find_sibling(entry, "n_validation_resamples")
        if entry.value and total:
            yield Occurrence(entry, ["failed fits affected ", entry, " of ", total, " resamples"])


def find_one_class_replicates(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each count of bootstrap replicates with one class that is not zero."""
    for entry in context.list_entries("bootstrap_one_class"):
        if entry.value:
            yield Occurrence(entry, ["a total of ", entry, " bootstrap replicates had one class"])


def find_missing_intervals(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each AP or AUROC that has a value and no confidence limits."""
    for measure in ("ap", "auroc"):
        for entry in context.list_entries(measure):
            low = context.ledger.find_part(entry, "low")
            if entry.value is not None and low and low.value is None and low.display != WITHHELD:
                label = context.terms.build_measure_label(measure)
                cause = f", with no interval because {low.reason}"
                yield Occurrence(entry, ["the ", *label, " is ", entry, cause])


def find_few_distinct_scores(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each model with one or two distinct scores."""
    for entry in context.list_entries("distinct_scores"):
        if entry.value in (1, 2):
            yield Occurrence(entry, _describe_count(context, entry, "distinct scores"))


def find_empty_selections(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each operating point that selects no row."""
    for entry in context.list_entries("selected"):
        if entry.value == 0:
            yield Occurrence(entry, ["the selection is ", entry, f" {context.terms.rows}"])


def find_missed_budgets(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each selection that differs from the budget of the rule `top_k`."""
    point = context.settings.operating_point
    for entry in context.list_entries("selected") if point and point.rule == "top_k" else ():
        budget = context.ledger.find_entry("requirement", None, model=entry.about.model)
        if entry.value and budget and budget.value != entry.value:
            noun = context.terms.inflect_noun("rows", entry.display)
            values: Phrase = ["the selection is ", entry, f" {noun}, not the budget of ", budget]
            yield Occurrence(entry, values)


def find_unmet_requirements(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each rate that is below what the threshold rule requires, in any repeat."""
    for flag in context.list_entries("requirement_met"):
        model = str(flag.about.model)
        measure = str(context.settings.build_threshold_request(model).constrained_metric)
        rate = context.find_sibling(flag, measure)
        requirement = context.ledger.find_entry("requirement", None, model=model)
        if not _is_below(flag, 1) or rate is None or requirement is None:
            continue
        name = getattr(context.terms, measure, measure)
        is_imputed = context.ledger.find_entry("n_imputations", flag.about.dataset)
        noun = "imputations" if is_imputed else "repeats"
        relation = f", and in some {noun} below" if flag.value else ", below"
        values: Phrase = [f"{name} was ", rate, f"{relation} the required {name} of ", requirement]
        if rate.value is None:
            values = [context.cite_id(rate), " has no value to show"]
        yield Occurrence(rate, values)


def find_contradicted_risks(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield each model with a risk of 0 or 1 and the opposite outcome, unless risks are clipped."""
    if context.ledger.find_entry("calibration_clip", None):
        return
    for entry in context.list_entries("calibration_contradicted"):
        if entry.display == WITHHELD:
            yield Occurrence(entry, ["the count, ", context.cite_id(entry), ", is withheld"])
        elif entry.value:
            yield Occurrence(entry, ["it contradicted ", entry, " of them"])


def compute_chi_square_tail(statistic: float, degrees_of_freedom: int) -> float:
    """Return the upper tail of the chi-square distribution, which is a finite sum.

    SciPy has this function, but importing it takes longer than rebuilding the pages.
    """
    half = statistic / 2
    if half == 0:
        return 1.0
    powers = (count / 2 for count in range(degrees_of_freedom - 2, -1, -2))
    terms = [math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers]
    return math.fsum(terms) + (math.erfc(math.sqrt(half)) if degrees_of_freedom % 2 else 0)


def _compute_heterogeneity_p_value(estimates: Sequence[tuple[float, float]]) -> float:
    """Return the p-value of Cochran's Q for independent values with their standard errors."""
    total_weight = math.fsum(error**-2 for _, error in estimates)
    mean = math.fsum(value * error**-2 for value, error in estimates) / total_weight
    q_statistic = math.fsum(((value - mean) / error) ** 2 for value, error in estimates)
    return compute_chi_square_tail(q_statistic, len(estimates) - 1)


def find_subgroup_miscalibration(context: NoticeContext) -> Iterator[Occurrence]:
    """Yield the lowest and the highest level of each column whose levels' calibration differs."""
    columns: dict[tuple[StatisticKey, str], dict[Entry, tuple[float, float]]] = {}
    for measure in CALIBRATION_NAMES:
        for entry in context.list_entries(measure, of_subgroups=True):
            key, error = entry.about, context.compute_standard_error(entry)
            if key.group and entry.value is not None and error:
                levels = columns.setdefault((key.with_fields(group=None), key.group[0]), {})
                levels[entry] = entry.value, error
    for (key, _), levels in columns.items():
        estimates = list(levels.values())
        if len(levels) > 1 and _compute_heterogeneity_p_value(estimates) < HETEROGENEITY_P_VALUE:
            lowest, *_, highest = sorted(levels, key=levels.__getitem__)
            level = NameReference.from_ledger(context.ledger, "level", highest.about.group)
            name = CALIBRATION_NAMES[split_variant(key.measure)[0]]
            values: Phrase = [f"the calibration {name} is ", lowest]
            yield Occurrence(lowest, [*values, ", and in subgroup “", level, "” it is ", highest])
