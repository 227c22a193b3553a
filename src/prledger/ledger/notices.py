"""The registry of warnings that a reader needs before trusting a run's results.

Each rule is a function of the ledger, so the audit can require the same warnings in the report.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from prledger.config.settings import Settings
from prledger.ledger import notice_rules as rules
from prledger.ledger.measures import StatisticKey
from prledger.ledger.notice_rules import NoticeContext, Occurrence
from prledger.ledger.phrases import (
    NameReference,
    Phrase,
    build_dataset_phrase,
    build_model_phrase,
    build_value_phrase,
    concatenate_phrases,
)
from prledger.ledger.schema import Entry, Ledger
from prledger.ledger.terminology import capitalize_first, capitalize_phrase
from prledger.ledger.validation_labels import classify_result


@dataclass(frozen=True)
class NoticeRule:
    """One kind of warning. Its occurrences in a run are merged into one notice.

    Attributes
    ----------
    find_occurrences
        Yields each occurrence, with its values.
    headline, advice
        The notice's first and last sentences. They may use `{terms.recall}` and the like.
    first_version
        The first version of the bundle whose report cites the entry of each occurrence.
    max_occurrences
        How many occurrences the notice lists, or None for all.
    """

    find_occurrences: Callable[[NoticeContext], Iterator[Occurrence]]
    headline: str
    advice: str = ""
    first_version: int = 3
    max_occurrences: int | None = 5


NOTICE_RULES: dict[str, NoticeRule] = {
    "below_chance": NoticeRule(
        rules.find_below_chance,
        "A model ranks below chance.",
        "Check `direction` and `positive`; nothing was flipped.",
        first_version=2,
    ),
    "apparent_calibration": NoticeRule(
        rules.find_apparent_calibration,
        "Some risks look as if they were fitted to these same {terms.rows}, which overstates "
        "performance.",
        "Held-out {terms.rows} are rarely calibrated so exactly.",
    ),
    "dropped_rows": NoticeRule(
        rules.find_dropped_rows, "Rows were dropped.", first_version=2, max_occurrences=None
    ),
    "unscored_rows": NoticeRule(
        rules.find_unscored_rows,
        "Unscored {terms.rows} are ranked last, which can put a good model below chance.",
        first_version=2,
    ),
    "withheld_rows": NoticeRule(
        rules.find_withheld_rows,
        "Some results are withheld from this public release, with any mean that reveals them.",
        "Each class needs five {terms.rows}, and further results are withheld to prevent "
        "subtraction.",
    ),
    "withheld_sizes": NoticeRule(
        rules.find_withheld_sizes, "Some sizes are withheld, since they would reveal a small count."
    ),
    "excluded_task": NoticeRule(
        rules.find_one_class_tasks, "A task without both classes is left out of the macro means."
    ),
    "undefined_estimate": NoticeRule(rules.find_undefined_estimates, "Some results are missing."),
    "unequal_imputations": NoticeRule(
        partial(rules.find_unequal_repeats, is_imputed=True),
        "Some imputations have more rows than others.",
    ),
    "unequal_repeats": NoticeRule(
        rules.find_unequal_repeats, "Some repeats have more rows than others."
    ),
    "few_positives": NoticeRule(
        rules.find_few_positives,
        "Estimates are rough with fewer than ten {terms.positives}.",
        first_version=2,
    ),
    "few_subgroup_positives": NoticeRule(
        rules.find_few_subgroup_positives,
        "A subgroup's estimates are rough with fewer than ten {terms.positives}.",
    ),
    "few_clusters": NoticeRule(
        rules.find_few_clusters,
        "Intervals are approximate with fewer than thirty clusters.",
        first_version=2,
    ),
    "one_class_replicates": NoticeRule(
        rules.find_one_class_replicates, "Bootstrap replicates were left out.", first_version=2
    ),
    "failed_resamples": NoticeRule(
        rules.find_failed_resamples,
        "Some resamples of the internal validation were left out, as a model could not be fitted.",
        "They are the least favourable ones, so validated values may be too high. Remove a "
        "feature, or merge its rare levels.",
    ),
    "missing_interval": NoticeRule(rules.find_missing_intervals, "An estimate has no interval."),
    "few_distinct_scores": NoticeRule(
        rules.find_few_distinct_scores,
        "A model has no more than two distinct scores.",
        "Supply the scores rather than predicted classes.",
    ),
    "empty_selection": NoticeRule(
        rules.find_empty_selections,
        "At a threshold, no {terms.row} is selected.",
        "Is the threshold on the scale of the scores?",
    ),
    "missed_budget": NoticeRule(
        rules.find_missed_budgets, "A selection differs from its budget.", first_version=2
    ),
    "unmet_requirement": NoticeRule(
        rules.find_unmet_requirements, "The operating point's requirement does not hold."
    ),
    "contradicted_risks": NoticeRule(
        rules.find_contradicted_risks,
        "The outcome contradicted some risks of zero or one.",
        "So the calibration intercept and slope are undefined; see `calibration_clip`.",
        first_version=2,
    ),
    "subgroup_calibration": NoticeRule(
        rules.find_subgroup_miscalibration,
        "Calibration differs between subgroups by more than chance explains.",
    ),
}


def _describe_location(ledger: Ledger, key: StatisticKey, named_dataset: str | None) -> Phrase:
    """Return the lower-case opening of a sentence about `key`: "for A in the test set, task T, ".

    It omits the data set if that is `named_dataset`, and may then be empty.
    """
    scopes: list[Phrase] = []
    if key.dataset != named_dataset:
        scopes.append(build_dataset_phrase(ledger, str(key.dataset)))
    if key.task is not None:
        scopes.append(["task ", NameReference.from_ledger(ledger, "task", key.task)])
    if key.group:
        scopes.append(["subgroup “", NameReference.from_ledger(ledger, "level", key.group), "”"])
    phrase: Phrase = []
    if key.model:
        phrase = ["for ", *build_model_phrase(ledger, key.model), " " if scopes else ", "]
    phrase += ["in "] if scopes else []
    return phrase + [part for scope in scopes for part in (*scope, ", ")]


def _describe_result_kind(values: Phrase) -> Phrase:
    """Say whether `values` are apparent or validated, if they are results on the training set."""
    for part in values:
        if isinstance(part, Entry) and (kind := classify_result(part.about)):
            return [f"in {kind} values, "]
    return []


def _build_notice(context: NoticeContext, rule: NoticeRule) -> Phrase:
    """Return the notice of `rule`, or an empty phrase if it has no occurrence."""
    occurrences = list(rule.find_occurrences(context))
    if not occurrences:
        return []
    phrase: Phrase = [capitalize_first(rule.headline.format(terms=context.terms))]
    named_dataset = context.ledger.sole_dataset
    for entry, values in occurrences[: rule.max_occurrences]:
        location = _describe_location(context.ledger, entry.about, named_dataset)
        named_dataset = entry.about.dataset
        clause = capitalize_phrase([*location, *_describe_result_kind(values), *values])
        for part in [" ", *clause, "."]:
            phrase += (
                build_value_phrase(context.ledger, part) if isinstance(part, Entry) else [part]
            )
    if len(occurrences) > (rule.max_occurrences or len(occurrences)):
        phrase.append(" The ledger has more such cases.")
    advice = rule.advice.format(terms=context.terms)
    return concatenate_phrases(phrase, [f" {advice}"] if advice else [])


def iter_notices(ledger: Ledger, settings: Settings) -> Iterator[Phrase]:
    """Yield one notice for each kind of warning that `ledger` calls for."""
    context = NoticeContext(ledger, settings)
    yield from filter(None, (_build_notice(context, rule) for rule in NOTICE_RULES.values()))
    if panels := settings.withheld_panels:
        names = ", ".join(f"`{name}`" for name in panels)
        yield [f"This public release leaves out the panels that would show single rows: {names}."]


def iter_required_citations(
    ledger: Ledger, settings: Settings, version: int
) -> Iterator[tuple[str, str]]:
    """Yield each rule's name with the id of each entry that a report of `version` must cite."""
    context = NoticeContext(ledger, settings)
    for name, rule in NOTICE_RULES.items():
        if rule.first_version <= version:
            for entry, _ in islice(rule.find_occurrences(context), rule.max_occurrences):
                if version >= 3 or entry.value is not None:  # version 2 cited no withheld entry
                    yield name, entry.id
