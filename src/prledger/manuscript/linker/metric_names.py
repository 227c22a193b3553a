"""Distinguish the entries of `metrics` that are one metric with different parameters.

The facet `METRIC_FACET` has the config's name for such a metric as its value. Text mentions it by
that name, or by stating a parameter, as in "FPR ≤ 0.1". These mentions overlap those of the
vocabulary, so that the parameter's name remains a measure and its value remains a numeral.
"""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator

from prledger.ledger.measures import MEASURES, SCRIPT_MEASURE, StatisticKey
from prledger.ledger.schema import Ledger
from prledger.ledger.validation_labels import split_variant
from prledger.manuscript.linker.mentions import Mention
from prledger.manuscript.linker.phrases import Support
from prledger.manuscript.linker.validation import VALIDATION_FACET, get_variant
from prledger.metrics.parameters import PERCENT_SUFFIX
from prledger.metrics.registry import METRICS

METRIC_FACET = "metric_name"
# Follows a parameter's name, as in " ≤ 0.1" or " of at most 10%".
PARAMETER_VALUE = (
    r"s?(?:[\s<>≤≥=]|\b(?:of|at most|at least|up to|below|above)\b)*"
    r"(?P<number>\d*\.?\d+)(?P<percent>\s?%)?"
)
# Precedes a parameter's name, as in "at 5% FPR".
LEADING_VALUE = r"(?<=\bat\s)(?:an?\s)?(?P<number>\d*\.?\d+)(?P<percent>\s?%)?\s"
SENTENCE_BOUNDARY = re.compile(r"[.!?]\s")


def get_parameterized_metric(measure: str) -> str | None:
    """Return the registry key of the metric that `measure` derives from, if it has parameters."""
    metric = MEASURES[measure].metric if measure in MEASURES else None
    return metric if metric and METRICS[metric].parameters else None


def is_metric_parameter(measure: str) -> bool:
    """Return whether `measure` is a parameter of a metric, such as a maximum FPR."""
    return bool(get_parameterized_metric(measure)) and MEASURES[measure].kind == "setting"


def ends_with_parameter(support: Support, last_word: str) -> bool:
    """Return whether `last_word` of a phrase names a parameter of a metric in its `support`."""
    return any(
        last_word.casefold() in map(str.casefold, (parameter.name, *parameter.synonyms))
        for measure in support
        if (metric := get_parameterized_metric(str(measure)))
        for parameter in METRICS[metric].parameters.values()
    )


def get_facet_value(key: StatisticKey, facet: str) -> Hashable:
    """Return the key's value of a facet. That of `METRIC_FACET` is None without parameters."""
    if facet == METRIC_FACET:
        metric = get_parameterized_metric(key.measure)
        return metric and (key.metric_name or metric)
    if facet == "measure" and key.measure == SCRIPT_MEASURE:
        return key.measure_name
    if facet == "measure":
        return split_variant(key.measure)[0]
    if facet == VALIDATION_FACET:
        return get_variant(key)
    value: Hashable = getattr(key, facet)
    return value


class MetricNameScanner:
    """Finds the mentions of one ledger's metrics that have parameters."""

    def __init__(self, ledger: Ledger) -> None:
        # The value of each parameter for each metric, by the parameter's name in prose.
        self._parameter_values: dict[str, dict[str, float]] = defaultdict(dict)
        self._metric_names: dict[str, None] = {}
        for entry in ledger.numbers:
            key = entry.about
            if key.dataset is None and entry.value is not None and is_metric_parameter(key.measure):
                metric_name = str(get_facet_value(key, METRIC_FACET))
                self._metric_names[metric_name] = None
                value = entry.value / (100 if key.measure.endswith(PERCENT_SUFFIX) else 1)
                for parameter_name in MEASURES[key.measure].manuscript_names:
                    self._parameter_values[parameter_name][metric_name] = value

    def find_mentions(self, text: str) -> list[Mention]:
        """Return the mentions in order. A parameter overrides a name in the same sentence."""
        parameter_mentions = list(self._find_parameter_mentions(text))
        name_mentions = [
            Mention(*match.span(), METRIC_FACET, {name: 1})
            for name in self._metric_names
            for match in re.finditer(rf"(?i)\b{re.escape(name)}\b", text)
            if all(
                SENTENCE_BOUNDARY.search(text, *sorted((match.start(), mention.start)))
                for mention in parameter_mentions
            )
        ]
        return sorted(parameter_mentions + name_mentions, key=lambda mention: mention.start)

    def find_leading_values(self, text: str) -> list[range]:
        """Return the offsets of each value before its parameter's name, as in "at 5% FPR"."""
        return [
            range(*match.span())
            for name in self._parameter_values
            for match in re.finditer(rf"(?i){LEADING_VALUE}(?={re.escape(name)}\b)", text)
        ]

    def _find_parameter_mentions(self, text: str) -> Iterator[Mention]:
        """Yield a mention for each stated parameter. An unknown value supports no metric."""
        for parameter_name, values in self._parameter_values.items():
            name = re.escape(parameter_name)
            leading_matches = list(re.finditer(rf"(?i){LEADING_VALUE}{name}\b", text))
            trailing_matches = [
                match
                for match in re.finditer(rf"(?i)\b{name}{PARAMETER_VALUE}", text)
                if not any(
                    other.start() <= match.start() < other.end() for other in leading_matches
                )
            ]
            for match in leading_matches + trailing_matches:
                stated_value = float(match["number"]) / (100 if match["percent"] else 1)
                support: Support = {
                    name: 1 for name, value in values.items() if math.isclose(value, stated_value)
                }
                yield Mention(*match.span(), METRIC_FACET, support or {match[0]: 1})
