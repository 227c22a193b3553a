"""Verify the report's lead sentence: its leading model does lead, by the difference shown."""

from collections.abc import Sequence

from prledger.auditing.documents.ranking import read_ranks
from prledger.auditing.results import Failure, Findings
from prledger.documents.pages import Row
from prledger.io.layout import REPORT
from prledger.ledger.measures import P_VALUES, get_metric_key_fields
from prledger.ledger.phrases import NameReference, Phrase
from prledger.ledger.schema import Entry, Ledger
from prledger.ledger.validation_labels import VALIDATED
from prledger.metrics.registry import METRICS, PlannedMetric

# What the paragraph may state besides its ranking of the models.
RUNNER_UP = "the next best model."
ACCOMPANYING_MEASURES = frozenset(
    {
        "coverage",
        "calibration_intercept",
        "calibration_slope",
        "calibration_intercept_validated",
        "calibration_slope_validated",
    }
)


def _classify_interval(ledger: Ledger, difference: Entry) -> str:
    """Return the words that the report must use for the interval of `difference`."""
    limits = [ledger.find_part(difference, part) for part in ("low", "high")]
    values = [limit.value for limit in limits if limit and limit.value is not None]
    if len(values) < 2:
        return "no interval"
    return "excludes zero" if min(values) > 0 or max(values) < 0 else "includes zero"


def _find_closest_comparison(
    ledger: Ledger, ranked_entries: Sequence[Entry]
) -> tuple[str | None, Entry] | None:
    """Return the best model that was compared with the leader, and their paired difference."""
    all_pairs = len(ledger.models) > 2 and bool(read_ranks(ledger))
    for rival_entry in ranked_entries[1:]:
        leader, rival = ranked_entries[0].about.model, rival_entry.about.model
        for model, baseline in ((leader, rival), (rival, leader)):
            key = rival_entry.about.with_fields(model=model, baseline=baseline, all_pairs=all_pairs)
            if difference := ledger.by_key.get(key):
                return rival, difference
    return None


def _list_expected_results(
    ledger: Ledger, headline: PlannedMetric
) -> list[tuple[str | None, Entry]]:
    """Return each number that the lead must state, with the model that it names for it.

    These are the leader's estimate and its margin or, if no direction is best, every estimate.
    """
    suffix = VALIDATED if ledger.primary_dataset == "training" else ""
    key_fields = get_metric_key_fields(headline, "_macro" if ledger.tasks else suffix)
    key_fields["dataset"] = ledger.primary_dataset
    entries = (ledger.find_entry(model=model, **key_fields) for model in ledger.models)
    defined_entries = [entry for entry in entries if entry and entry.value is not None]
    direction = METRICS[headline.measure].best
    if direction is None or not defined_entries:
        return [(entry.about.model, entry) for entry in defined_entries]
    sign = -1 if direction == "max" else 1
    ranked_entries = sorted(defined_entries, key=lambda entry: sign * (entry.value or 0))
    if ranks := list(read_ranks(ledger)):  # which also order the values that rounding made equal
        ranked_entries = [e for model in ranks for e in defined_entries if e.about.model == model]
    leader, comparison = ranked_entries[0], _find_closest_comparison(ledger, ranked_entries)
    return [(leader.about.model, leader), *([comparison] if comparison else [])]


def _verify_adjusted_test(ledger: Ledger, difference: Entry, parts: Phrase) -> Findings:
    """Verify the p-value beside `difference`, and that every test supports a claimed lead."""
    level = ledger.get_entry("confidence_percent", None).value or 0
    p_values = [
        ledger.by_key.get(difference.about.with_fields(model=model, part="p_holm"))
        for model in list(read_ranks(ledger))[1:]
    ]
    is_significant = [
        entry is not None and entry.value is not None and entry.value < round(1 - level / 100, 12)
        for entry in p_values
    ]
    expected_ids = [entry.id for entry in p_values[:1] if entry]
    actual_ids = [p.id for p in parts if isinstance(p, Entry) and p.about.part in P_VALUES]
    if actual_ids != expected_ids:
        yield Failure(REPORT, "the adjusted p-value of the lead", expected_ids, actual_ids)
    conclusion = "model is established."
    if not all(is_significant):
        conclusion = "no lead is established over " + ("" if is_significant[0] else RUNNER_UP)
    text = "".join(part for part in parts if isinstance(part, str))
    doubts_runner_up = f"established over {RUNNER_UP}" in text
    is_stated = conclusion in text and doubts_runner_up != is_significant[0]
    if not is_stated or text.count("is established") != 1:
        yield Failure(REPORT, difference.id, f'the conclusion "{conclusion}"', text)


def verify_lead(ledger: Ledger, headline: PlannedMetric, rows: Sequence[Row]) -> Findings:
    """Verify the models, the numbers and the conclusion of the lead paragraph among `rows`."""
    expected_results = _list_expected_results(ledger, headline)
    expected_models = [model for model, _ in expected_results]
    expected_entries = [entry for _, entry in expected_results]
    parts = [part for row in rows if row.look == "lead" for cell in row.cells for part in cell]
    actual_ids = [
        part.id
        for part in parts
        if isinstance(part, Entry)
        and part.about.dataset
        and not part.about.part
        and (
            part.about.measure.startswith(headline.measure)
            or part.about.measure not in ACCOMPANYING_MEASURES
        )
    ]
    expected_ids = [entry.id for entry in expected_entries]
    if actual_ids != expected_ids:
        yield Failure(REPORT, "the leading model and its margin", expected_ids, actual_ids)
        return
    actual_models = [
        part.key for part in parts if isinstance(part, NameReference) and part.kind == "model"
    ]
    if actual_models[: len(expected_models)] != expected_models:
        yield Failure(REPORT, "the leading model and its rival", expected_models, actual_models)
    text = "".join(part for part in parts if isinstance(part, str))
    for direction, superlative in (("max", "the highest"), ("min", "the lowest")):
        if superlative in text and direction != METRICS[headline.measure].best:
            yield Failure(REPORT, headline.name, f'a lead without "{superlative}"', text)
    for difference in (entry for entry in expected_entries if entry.about.baseline):
        p_value = ledger.find_part(difference, "p_holm")
        if difference.about.all_pairs and p_value and p_value.value is not None:
            yield from _verify_adjusted_test(ledger, difference, parts)
            continue
        conclusion = _classify_interval(ledger, difference)
        if conclusion not in text:
            yield Failure(REPORT, difference.id, f'the words "{conclusion}"', text)
