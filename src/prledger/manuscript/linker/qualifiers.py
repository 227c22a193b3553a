"""Verify that ledger entries agree with all that qualifies the numerals of a scope.

Scores only rank entries. These rules decide whether the best ones are linked without a question.
"""

import math
import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from prledger.ledger.measures import MEASURES, P_VALUES, StatisticKey
from prledger.ledger.schema import Entry, Ledger
from prledger.manuscript.linker.claims import CONFIDENCE_LEVEL_SUFFIX, Claim
from prledger.manuscript.linker.corroboration import is_negative_class
from prledger.manuscript.linker.mentions import Mention
from prledger.manuscript.linker.metric_names import (
    METRIC_FACET,
    get_facet_value,
    get_parameterized_metric,
    is_metric_parameter,
)
from prledger.manuscript.linker.phrases import (
    DIFFERENCE_WORDS,
    DIRECTION_SIGNS,
    GENERIC_ROW_NOUNS,
    QUALITY_SIGNS,
    TOKEN,
    stem_word,
)
from prledger.manuscript.linker.scopes import NEUTRAL_PHRASE, LabelNumber, Scope
from prledger.manuscript.linker.scoring import get_default_value
from prledger.manuscript.linker.validation import VALIDATION_FACET
from prledger.manuscript.linker.vocabulary import FACETS
from prledger.metrics.registry import METRICS

MIN_NAME_SUPPORT = 0.5  # for a measure that a phrase names, and does not merely suggest
QUALIFIER_FACETS = [facet for facet in FACETS if facet not in ("measure", "model", METRIC_FACET)]
# The measures for which "better" and "improved" are known to mean a greater value.
HIGHER_IS_BETTER = frozenset(name for name, metric in METRICS.items() if metric.best == "max")
# Each pattern has examples in tests/manuscript/linker/test_qualifiers.py.
FRACTION_SEPARATOR = re.compile(r"(?: \w+)? ?[(/] ?| (?:out )?of (?:the )?")  # "33 of 36 (92%)"
# "improved to 0.9" is a level, and "a relative gain of 25%" is a ratio.
NON_DIFFERENCE_PREFIX = re.compile(r"(?i)\b(?:(?:to|from) |relative (?!to\b)[^.;]*)$")
CONDITION = re.compile(r"(?i)\b(?:at|when|using)\b")
COMPARATOR_PREFIX = re.compile(
    r"(?i)\b(?:than|over|vs\.?|versus|minus|(?:compared|relative) (?:with|to)"
    r")(?: (?:that|of|for|with|the))* $"
)


class Link(NamedTuple):
    """A claim and the entry that has its value."""

    claim: Claim
    entry: Entry
    negated: bool


def verify_links(links: Sequence[Link], ledger: Ledger) -> bool:
    """Return whether each entry agrees with its claim, and the entries explain every mention.

    `links` has one item for each numeral of one scope.
    """
    scope = links[0].claim.scope
    results = [link for link in links if link.claim.part != "level"]
    keys = [link.entry.about for link in results]
    if not (scope.is_recognized or is_negative_class(scope, keys, ledger)):
        return False
    if not results:
        return True
    # The "n" of a heading's "n = 120" is verified with its number.
    mentions = [
        item for item in scope.mentions if not (scope.label_numbers and item.text in ("n", "N"))
    ]
    if not all(_is_explained(mention, keys) for mention in mentions):
        return False
    estimates = [link for link in results if not link.claim.estimate]
    keys_by_claim = {link.claim: link.entry.about.with_fields(part=None) for link in results}
    return (
        all(key == keys_by_claim[claim.estimate or claim] for claim, key in keys_by_claim.items())
        and all(_matches_measure(link, links) for link in estimates)
        and all(_matches_model(link, ledger) for link in estimates)
        and all(
            _matches_facet(link, facet, ledger) for link in estimates for facet in QUALIFIER_FACETS
        )
        and all(_matches_threshold(link, ledger) for link in estimates)
        and all(_matches_label_number(n, key, ledger) for n in scope.label_numbers for key in keys)
        and _matches_comparison(scope, estimates, ledger)
    )


def select_verified_claims(
    links: Sequence[Link], unmatched_claims: set[Claim], ledger: Ledger
) -> set[Claim]:
    """Return the claims of one scope to link. `unmatched_claims` differ from their entry."""
    if (
        any(link.claim.numeral.is_bare_integer for link in links)
        or not all(_is_independent_result(link) for link in links if link.claim in unmatched_claims)
        or not verify_links(links, ledger)
    ):
        return set()
    unmatched_estimates = {claim.estimate or claim for claim in unmatched_claims}
    claims = {
        link.claim
        for link in links
        if (link.claim.estimate or link.claim) not in unmatched_estimates
    }
    has_only_levels = all(claim.part == "level" for claim in claims)
    return set() if unmatched_claims and has_only_levels else claims


def _is_independent_result(link: Link) -> bool:
    """Return whether the claim is a model's result that cannot be a condition of another one."""
    key, numeral = link.entry.about, link.claim.numeral
    return (
        key.measure in ("ap", "auroc")
        and key.baseline is None
        and link.claim.part != "level"
        and not numeral.bound
        and not CONDITION.search(link.claim.scope.text)
    )


def _is_explained(mention: Mention, keys: Sequence[StatisticKey]) -> bool:
    """Return whether a mention describes one of `keys`, and so adds no further condition."""
    facet, support = mention.facet, mention.support
    if not mention.is_name:  # a function word
        return True
    if facet == "model":
        models = {model for key in keys for model in (key.model, key.baseline) if model}
        return not models or mention.value in models
    if any(get_facet_value(key, facet) in support for key in keys):
        return True
    if facet == "dataset":
        return all(key.dataset is None for key in keys)
    return facet == "measure" and _is_measure_implied(mention, keys)


def _is_measure_implied(mention: Mention, keys: Sequence[StatisticKey]) -> bool:
    """Return whether a measure that no key reports is part of how the keys are described."""
    if is_metric_parameter(str(mention.value)):  # its value is a mention of `METRIC_FACET`
        return True
    if all(key.measure == "decision_threshold" for key in keys):  # the label of a row
        return mention.value == "net_benefit" or "decision_threshold" in mention.support
    if mention.value == "threshold":
        return any(MEASURES[key.measure].at_threshold or key.at is not None for key in keys)
    if mention.value == "n_positive":  # "detected 92% of cases"
        return any(key.measure in ("recall", "tp", "fn") for key in keys)
    return stem_word(mention.text) in GENERIC_ROW_NOUNS and "% of" not in mention.prefix[-9:]


def _matches_measure(link: Link, links: Sequence[Link]) -> bool:
    """Return whether the claim names the entry's measure, or is a term of a named fraction."""
    claim, measure = link.claim, link.entry.about.measure
    if claim.numeral.bound and claim.part not in P_VALUES:
        return MEASURES[measure].kind == "setting"
    measure = str(get_facet_value(link.entry.about, "measure"))
    mentions = [mention for mention in claim.scope.mentions if mention.facet == "measure"]
    if (measure, claim.part) == ("coef", "p") and any(item.value == "or" for item in mentions):
        return True  # an odds ratio has its coefficient's test
    if not mentions and claim.numeral.passage.cell:
        mentions = [item for item in claim.scope.inherited_mentions if item.facet == "measure"]
        return {mention.value for mention in mentions if mention.is_name} - {"n_test"} == {measure}
    if get_parameterized_metric(measure):  # its parameter may be named nearer to the numeral
        mentions = [
            item
            for item in mentions
            if is_metric_parameter(str(item.value)) == is_metric_parameter(measure)
        ]
        return [measure in item.support for item in mentions] == [True]
    has_threshold_label = claim.scope.label_numbers or measure == "decision_threshold"
    if has_threshold_label and claim.numeral.passage.cell:
        return any(mention.support.get(measure, 0) >= MIN_NAME_SUPPORT for mention in mentions)
    if measure == "decision_threshold" and claim.stated_values.get("measure") == "threshold":
        return any(
            other.entry.about.at == link.entry.about.at
            for other in links
            if other.entry.about.measure != measure
        )
    if _is_fraction_term(claim, links):
        return any(measure in mention.support for mention in mentions)
    if "measure" in claim.stated_values:
        mentions = [item for item in mentions if item.value == claim.stated_values["measure"]]
    elif claim.part:
        preceding = [mention for mention in mentions if mention.start < claim.numeral.start]
        mentions = preceding[-1:] or mentions
    return any(mention.support.get(measure, 0) >= MIN_NAME_SUPPORT for mention in mentions)


def _is_fraction_term(claim: Claim, links: Sequence[Link]) -> bool:
    """Return whether the numeral and a neighbour are a count and its total or percentage."""
    numeral = claim.numeral
    return any(
        (numeral.is_integer or other.is_integer)
        and FRACTION_SEPARATOR.fullmatch(
            numeral.passage.text, min(numeral.end, other.end), max(numeral.start, other.start)
        )
        for other in (link.claim.numeral for link in links if link.claim.part is None)
        if other is not numeral
    )


def _list_values(mentions: Sequence[Mention], facet: str) -> list[Hashable]:
    """Return the distinct values of `facet` that `mentions` name, in order."""
    return list(dict.fromkeys(m.value for m in mentions if m.facet == facet and m.is_name))


def _matches_model(link: Link, ledger: Ledger) -> bool:
    """Return whether the claim's model, or pair of models, is the entry's."""
    claim, key = link.claim, link.entry.about
    if key.model is None or MEASURES[key.measure].kind == "setting":
        return True
    scope = claim.scope
    models = _list_values(scope.mentions, "model")
    if key.baseline:
        pair = {key.model, key.baseline}
        return set(models) == pair or (len(ledger.models) == 2 and set(models) <= pair)
    if len(models) > 1:
        is_subject_first = _order_models(scope)[0] == models[0]
        is_assigned = claim.stated_values.get("model") == key.model
        return is_assigned and (claim.is_model_certain or is_subject_first)
    if models:
        return models == [key.model]
    antecedents = _list_values(scope.inherited_mentions, "model") or list(ledger.models)
    needs_no_model = MEASURES[key.measure].kind in ("threshold", "coefficient")
    return scope.has_known_antecedent and (antecedents == [key.model] or needs_no_model)


def _matches_facet(link: Link, facet: str, ledger: Ledger) -> bool:
    """Return whether the entry has the facet's stated, else inherited, else default value."""
    claim, key = link.claim, link.entry.about
    value, scope = get_facet_value(key, facet), claim.scope
    is_fitted = MEASURES[key.measure].kind == "coefficient"
    if facet in ("dataset", VALIDATION_FACET) and value is None:
        return True
    if facet in claim.stated_values:
        return bool(value == claim.stated_values[facet])
    if stated_values := _list_values(scope.mentions, facet):
        return stated_values == [value]
    if facet == "dataset" and is_fitted:
        return True
    if facet == "reference" and (claim.thresholds or claim.heading_thresholds):
        return True
    is_inherited = facet in ("dataset", "group", VALIDATION_FACET)
    if is_inherited and (values := _list_values(scope.inherited_mentions, facet)):
        return values == [value] or (value is None and MEASURES[key.measure].kind == "threshold")
    return bool(value == get_default_value(facet, ledger))


def _find_threshold(key: StatisticKey, ledger: Ledger) -> float | None:
    """Return the threshold at which `key` is evaluated, or None if it has none."""
    if key.at is not None or not MEASURES[key.measure].at_threshold:
        return key.at
    threshold_key = key.with_fields(measure="threshold", part=None, group=None, baseline=None)
    entry = ledger.by_key.get(threshold_key)
    return entry.value if entry else None


def _matches_threshold(link: Link, ledger: Ledger) -> bool:
    """Return whether a fixed threshold is stated, and no other threshold could be meant."""
    claim, key = link.claim, link.entry.about
    if MEASURES[key.measure].kind in ("threshold", "setting"):
        return True
    if key.at is not None and not (claim.thresholds or claim.scope.label_numbers):
        return False
    threshold = _find_threshold(key, ledger)
    return threshold is None or all(
        numeral.matches_value(threshold * (100 if numeral.has_percent_sign else 1))
        for numeral in claim.thresholds
    )


def _matches_label_number(number: LabelNumber, key: StatisticKey, ledger: Ledger) -> bool:
    """Return whether a heading's number is the key's level, threshold or sample size."""
    suffix = number.suffix.lstrip()
    if CONFIDENCE_LEVEL_SUFFIX.match(suffix.removeprefix("%")):
        level = ledger.find_entry("confidence_percent", None)
        return level is not None and level.value == number.value
    value = number.value / (100 if suffix.startswith("%") else 1)
    threshold = _find_threshold(key, ledger)
    if threshold is not None and math.isclose(value, threshold, rel_tol=5e-3):
        return True
    entries = (
        ledger.by_key.get(StatisticKey(measure, key.dataset, group=key.group))
        for measure in ("n_test", "n_positive", "n_negative")
    )
    return any(entry and entry.value == value for entry in entries)


def _order_models(scope: Scope) -> list[Hashable]:
    """Return the scope's models: the subject of a comparison, then what it is compared with."""
    mentions = [item for item in scope.mentions if item.facet == "model" and item.is_name]
    if any(re.search(r"\bby (?:the )?$", mention.prefix) for mention in mentions[1:]):
        mentions.reverse()  # passive voice
    else:
        mentions.sort(key=lambda mention: bool(COMPARATOR_PREFIX.search(mention.prefix)))
    return list(dict.fromkeys(mention.value for mention in mentions))


def _matches_comparison(scope: Scope, estimates: Sequence[Link], ledger: Ledger) -> bool:
    """Return whether words such as "higher" and the typed signs agree with the ledger."""
    text = re.sub(r"−(?=\.?\d)", "", NEUTRAL_PHRASE.sub("", scope.text))
    for mention in scope.mentions:
        text = text.replace(mention.text, " ", 1) if " " in mention.text else text
    stems = set(map(stem_word, TOKEN.findall(text)))
    if all(link.entry.about.measure == "decision_threshold" for link in estimates):
        return True  # the label of a row of differences
    if stems & DIFFERENCE_WORDS and not any(link.entry.about.baseline for link in estimates):
        return False
    quality_signs = {QUALITY_SIGNS[stem] for stem in stems & QUALITY_SIGNS.keys()}
    signs = quality_signs | {DIRECTION_SIGNS[stem] for stem in stems & DIRECTION_SIGNS.keys()}
    models = _order_models(scope)
    for link in estimates:
        key = link.entry.about
        if key.part or not key.model or not (signs or key.baseline):
            continue
        if quality_signs and key.measure not in HIGHER_IS_BETTER:
            return False
        if not _matches_direction(link, models, signs, ledger):
            return False
    return not signs or any(
        link.entry.about.model and not link.entry.about.part for link in estimates
    )


def _matches_direction(
    link: Link, models: Sequence[Hashable], signs: set[int], ledger: Ledger
) -> bool:
    """Return whether the subject minus its comparator has the sign that the text states."""
    key, value = link.entry.about, link.entry.value or 0
    if not key.baseline:
        entries = [ledger.by_key.get(key.with_fields(model=model)) for model in models]
        values = [entry.value for entry in entries if entry and entry.value is not None]
        is_pair = len(values) == len(models) == 2
        return is_pair and signs == {1 if values[0] > values[1] else -1}
    if NON_DIFFERENCE_PREFIX.search(link.claim.numeral.passage.text, 0, link.claim.numeral.start):
        return False
    if not models:
        return not signs and not link.negated
    is_reversed = models[0] == key.baseline
    if not signs:
        return link.negated == is_reversed
    sign = 1 if (value > 0) != is_reversed else -1
    return signs == {sign} and (link.claim.numeral.value > 0 or sign < 0)
