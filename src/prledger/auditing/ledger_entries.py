"""Verify the ledger against `stats.csv`, and each entry's key, display and description."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from decimal import Decimal

from prledger.analysis.coefficients import build_term_labels
from prledger.auditing.context import AuditContext, compare_mappings
from prledger.auditing.results import Failure, Findings
from prledger.auditing.scripts.entries import verify_entry_origins
from prledger.disclosure import release
from prledger.io.files import reject_duplicate_keys
from prledger.io.layout import LEDGER
from prledger.ledger.display import UNDEFINED, WITHHELD, as_fraction
from prledger.ledger.measures import P_VALUES, Statistic, StatisticKey
from prledger.ledger.schema import Entry, Ledger
from prledger.ledger.wording import find_stated_result

DISPLAY_PATTERN = re.compile(r"[-<]?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?|-?[0-9]+\.[0-9]+%")
MAX_P_VALUE_BOUND = Decimal("0.001")
MAX_ROUNDING_ERROR = Decimal("0.5000001")  # in units of the last displayed digit
MIN_DECIMALS = 2

type ThresholdRange = tuple[float, float]


def is_valid_display(entry: Entry, equivalent_thresholds: ThresholdRange | None = None) -> bool:
    """Return whether the display is the value, rounded to two decimals or more (cohort: one).

    The formatter is not used, so a release may change it. A threshold's display must also lie
    within `equivalent_thresholds`, which all select the same rows.
    """
    if entry.value is None:
        return entry.display in (UNDEFINED, WITHHELD) and bool(entry.reason)
    if not DISPLAY_PATTERN.fullmatch(entry.display):
        return False
    try:
        value = Decimal(entry.value)
        displayed_value = Decimal(as_fraction(entry.display).removeprefix("<"))
        if entry.display.startswith("<"):
            return value < displayed_value <= MAX_P_VALUE_BOUND and entry.about.part in P_VALUES
        if equivalent_thresholds:
            lowest, highest = equivalent_thresholds
            if not lowest <= float(displayed_value) <= highest:
                return False
        exponent = int(displayed_value.as_tuple().exponent)
        if "e" not in entry.display:
            exponent = min(exponent, -1 if entry.about.cohort else -MIN_DECIMALS)
        return abs(displayed_value - value) <= MAX_ROUNDING_ERROR.scaleb(exponent)
    except ArithmeticError, ValueError:
        return False


def _is_valid_description(ledger: Ledger, entry: Entry) -> bool:
    """Return whether the description has every name in the entry's key, and states no result.

    The exact wording is not compared, so a release may change it.
    """
    key, text = entry.about, f"{entry.description} {entry.reason or ''}"
    names = [ledger.models[model] for model in (key.model, key.baseline) if model]
    names += filter(None, [key.metric_name, key.term, key.task, key.repeat, *(key.group or ())])
    names += [" ".join(segment) for segment in key.cohort.list_segments()] if key.cohort else []
    if not all(name in text for name in names):
        return False
    if entry.script:  # the authors' own words, such as "seconds per 1000 samples"
        return True
    for name in sorted(names, key=len, reverse=True):
        text = text.replace(name, "…")
    return not any(map(str.isdigit, text)) or not find_stated_result(text)


def _verify_entry(
    ledger: Ledger,
    entry: Entry,
    expected_key: StatisticKey,
    equivalent_thresholds: ThresholdRange | None,
) -> Findings:
    if (entry.about, entry.id) != (expected_key, expected_key.id):
        yield Failure(LEDGER, entry.id, asdict(expected_key), asdict(entry.about))
    if not is_valid_display(entry, equivalent_thresholds):
        yield Failure(LEDGER, entry.id, f"a display of {entry.value}", entry.display)
    if entry.source.locator != f"stats.csv#{entry.id}":
        yield Failure(LEDGER, entry.id, f"stats.csv#{entry.id}", entry.source.locator)
    if not _is_valid_description(ledger, entry):
        yield Failure(LEDGER, entry.id, "words that describe it", entry.description)


def _verify_names(audit_context: AuditContext) -> Findings:
    """Verify the ledger's model labels, data set titles and display names against the config."""
    config = audit_context.config
    expected = {
        "models": {model: config.get_model_label(model) for model in config.models},
        "datasets": {name: config.get_dataset_title(name) for name in config.evaluated_datasets},
        **config.display_names,
        "term_labels": build_term_labels(config, audit_context.ledger.by_key),
    }
    actual = audit_context.ledger.model_dump(include=set(expected))
    yield from compare_mappings(LEDGER, expected, actual)


def verify_ledger(audit_context: AuditContext, statistics: Sequence[Statistic]) -> Findings:
    """Verify that the ledger has the values of `stats.csv`, each correctly keyed and displayed.

    `statistics` are the re-derived ones. There are none for the bundle of a public release.
    """
    ledger, plan = audit_context.ledger, audit_context.plan
    audit_context.load_file(LEDGER, reject_duplicate_keys)
    for entry_id, count in Counter(entry.id for entry in ledger.numbers).items():
        if count > 1:
            yield Failure(LEDGER, entry_id, "one entry", f"{count} entries")
    expected_values: Mapping[str, float | None] = audit_context.stats
    if not audit_context.is_public:  # a public bundle's stats.csv has the published values already
        expected_values = release.compute_publishable_values(plan, statistics, expected_values)
    actual_values = {entry.id: entry.value for entry in ledger.numbers}
    yield from compare_mappings(LEDGER, expected_values, actual_values)
    yield from _verify_names(audit_context)
    yield from verify_entry_origins(audit_context)
    statistics_by_id = {statistic.key.id: statistic for statistic in statistics}
    has_exact_thresholds = release.has_exact_thresholds(plan)
    for entry in ledger.numbers:
        statistic = statistics_by_id.get(entry.id)
        key = statistic.key if statistic else entry.about
        thresholds = statistic.equivalent_thresholds if statistic and has_exact_thresholds else None
        yield from _verify_entry(ledger, entry, key, thresholds)
