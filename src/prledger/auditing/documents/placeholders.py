"""Verify a phrase against the ledger: each number is what the text around it says it is.

The rules do not depend on any release's wording. They use the references to names in the phrase,
and the names of the measures in `ledger/measures.py`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from prledger.auditing.documents.horizon_names import resolve_horizon_names
from prledger.auditing.documents.validation_labels import iter_mislabelled_results
from prledger.auditing.results import Failure, Findings
from prledger.ledger.measures import MEASURES, StatisticKey
from prledger.ledger.phrases import NameReference, Part, Phrase, to_plain_text
from prledger.ledger.schema import Entry
from prledger.ledger.validation_labels import split_variant
from prledger.ledger.wording import MEASURE_NAME_PATTERN, find_measure_names
from prledger.metrics.registry import METRICS

F1_PATTERN = re.compile(r"\bF1\b")  # the name of a metric, whose digit is no result
# By measure, the registry key of its metric, if that metric has parameters.
PARAMETRISED_METRICS = {
    name: measure.metric
    for name, measure in MEASURES.items()
    if measure.metric and METRICS[measure.metric].parameters
}
DATASET_KINDS = ("title", "dataset")
SENTENCE_END = re.compile(r"\.(?: |$)")
# The text that must precede, and may only precede, each of these parts of an estimate.
PART_PREFIXES = {
    "p": re.compile(r"(?i)(?<!holm )\bp(?:.value)?[\s=]*$"),
    "p_holm": re.compile(r"(?i)\bholm p[\s=]*$"),
    "sd": re.compile(r"(?:±|\bsd)\s*$"),
    "se": re.compile(r"(?i)\b(?:SE|standard error)[\s=]*$"),
}
# By limit, the offset and the part of the entry that must accompany it.
OTHER_LIMITS = {"low": (1, "high"), "high": (-1, "low"), "min": (1, "max"), "max": (-1, "min")}
REFERENCE_LABEL = re.compile(r"\bReference threshold\b")  # as a table row's label begins
TRAILING_MINUS_SIGN = re.compile(r"(?:^|[\s(=])[-−]$")
CONFIDENCE_LEVEL_SUFFIX = re.compile(r"%\s*(?:CI\b|confidence)")


@dataclass(frozen=True)
class PhraseLocation:
    """Where a phrase appears.

    Attributes
    ----------
    file
        The file to name in a failure.
    dataset
        The data set of the phrase's numbers, unless the phrase names another.
    config_texts
        The texts that come from the config, which alone may contain digits.
    carries_dataset
        The phrase is a caption or a short paragraph, so a sentence that names no data set is of
        the one that was named last.
    """

    file: str
    dataset: str | None
    config_texts: Collection[str]
    carries_dataset: bool = False


def is_metric_parameter(part: Part) -> bool:
    """Return whether `part` is a metric's parameter, such as the FPR limit of a partial AUROC."""
    if not isinstance(part, Entry):
        return False
    return part.about.dataset is None and part.about.measure in PARAMETRISED_METRICS


def _names_only_parameter(measures: frozenset[str], part: Part) -> bool:
    """Return whether `part` is a parameter, and `measures` has no estimate of its metric."""
    if not isinstance(part, Entry) or not is_metric_parameter(part):
        return False
    metric = PARAMETRISED_METRICS[part.about.measure]
    return not any(
        MEASURES[name].metric == metric and MEASURES[name].kind != "setting" for name in measures
    )


def _identify_parametrised_metrics(keys: Mapping[int, StatisticKey]) -> dict[int, object]:
    """Map the index of each of `keys` that belongs to a metric with parameters to that metric."""
    return {
        index: (PARAMETRISED_METRICS[key.measure], key.metric_name)
        for index, key in keys.items()
        if key.measure in PARAMETRISED_METRICS
    }


def _split_sentences(phrase: Phrase) -> Iterator[Phrase]:
    """Yield each sentence, with strings at its even indices and references at its odd ones."""
    sentence: Phrase = [""]
    for part in phrase:
        if not isinstance(part, str):
            sentence += [part, ""]
            continue
        continuation, *openings = SENTENCE_END.split(part) if "." in part else (part,)
        sentence[-1] = f"{sentence[-1]}{continuation}"
        for opening in openings:
            yield sentence
            sentence = [opening]
    yield sentence


def _pair_models(sentence: Phrase, models: dict[int, str]) -> dict[int, tuple[str, str | None]]:
    """Map the index of each named model to that model and the baseline in "A minus B"."""
    baselines = {
        index: models[index + 2]
        for index in models
        if index + 2 in models and sentence[index + 1] == " minus "
    }
    return {
        index: (model, baselines.get(index))
        for index, model in models.items()
        if index - 2 not in baselines
    }


def _find_mismatches(
    named_subjects: Mapping[int, Any], actual_subjects: Mapping[int, Any], default: Any
) -> list[int]:
    """Return the indices of the numbers whose actual subject is not the one named for them.

    Both mappings are by index in the sentence. A sentence names its subjects either before each
    number or after each, and the reading with fewer mismatches is taken. If it names none, every
    number must have the subject `default`.
    """
    if not named_subjects or not actual_subjects:
        return [index for index, subject in actual_subjects.items() if subject != default]

    def list_mismatches(direction: int) -> list[int]:
        """Compare with the nearest name before (`direction` 1) or after (-1) each number."""
        name_indices = sorted(named_subjects, key=lambda index: -direction * index)
        mismatches = []
        for index, subject in actual_subjects.items():
            nearest = next((i for i in name_indices if direction * i < direction * index), None)
            if nearest is None or named_subjects[nearest] != subject:
                mismatches.append(index)
        return mismatches

    forward_mismatches = list_mismatches(1)
    return forward_mismatches and min(forward_mismatches, list_mismatches(-1), key=len)


@lru_cache(4096)
def _find_measure_names_except_sd(text: str) -> list[frozenset[str]]:
    """Find the names of measures in `text`, ignoring a final "sd", which names a part."""
    return find_measure_names(PART_PREFIXES["sd"].sub("", text))


@lru_cache(4096)
def _has_wrong_part_prefix(part: str | None, preceding_text: str) -> bool:
    return any(
        (part == name) != bool(prefix.search(preceding_text))
        for name, prefix in PART_PREFIXES.items()
    )


def _find_wrong_measure(
    entry: Entry, preceding_measures: frozenset[str], following_text: str
) -> str | None:
    """Return what the text presents `entry` as, if that is not its measure."""
    if entry.display == "1" and not MEASURE_NAME_PATTERN.match(following_text.lstrip()):
        following_text = re.sub(r"^ \w+", r"\g<0>s", following_text)  # "1 positive" is a count
    is_level = entry.about.measure == "confidence_percent"
    if is_level != bool(CONFIDENCE_LEVEL_SUFFIX.match(following_text)):
        return "an estimate" if is_level else "the confidence level"
    named_measures = preceding_measures
    if MEASURE_NAME_PATTERN.match(following_text.lstrip()):
        named_measures |= find_measure_names(following_text)[0]
    # `iter_mislabelled_results` verifies the variant, which may be named apart from the metric.
    names = {entry.about.measure, split_variant(entry.about.measure)[0]}
    if is_level or not named_measures or not names.isdisjoint(named_measures):
        return None
    return " or ".join(sorted(named_measures))


def _iter_mislabelled_entries(sentence: Phrase) -> Iterator[tuple[Entry, str]]:
    """Yield each number that the text presents as another measure, part or sign.

    A number takes the name right after it, or the last one before it, however far back. The name
    of a metric's parameter applies to that parameter alone.
    """
    last_measures: frozenset[str] = frozenset()
    wording = " ".join(part for part in sentence if isinstance(part, str))
    for index in range(1, len(sentence), 2):
        part = sentence[index]
        preceding_text, following_text = str(sentence[index - 1]), str(sentence[index + 1])
        names = [last_measures, *_find_measure_names_except_sd(preceding_text)]
        preceding_measures = names[-1]
        is_skipped = names[1:] and _names_only_parameter(preceding_measures, part)
        last_measures = names[-2] if is_skipped else names[-1]
        if not isinstance(part, Entry):
            continue
        if part.about.part == "min" and index + 3 < len(sentence):  # a range's noun follows its end
            following_text = str(sentence[index + 3])
        if wrong_measure := _find_wrong_measure(part, preceding_measures, following_text):
            yield part, wrong_measure
        if _has_wrong_part_prefix(part.about.part, preceding_text):
            yield part, "another part of the result"
        if part.about.reference and "reference" not in to_plain_text(sentence).casefold():
            yield part, "the operating point"
        is_result = part.about.dataset and part.about.measure not in ("n_repeats", "n_imputations")
        if is_result and not part.about.reference and REFERENCE_LABEL.search(wording):
            yield part, "the reference threshold"
        if TRAILING_MINUS_SIGN.search(preceding_text):
            yield part, "a negative number"


def _iter_misattributed_entries(
    sentence: Phrase, default_dataset: str | None
) -> Iterator[tuple[Entry, str]]:
    """Yield each number that the sentence gives to another model, data set, task or group."""
    entries: dict[int, Entry] = {}
    names: dict[str, dict[int, Any]] = defaultdict(dict)
    for index in range(1, len(sentence), 2):
        part = sentence[index]
        if isinstance(part, Entry):
            entries[index] = part
        elif isinstance(part, NameReference):
            names["dataset" if part.kind in DATASET_KINDS else part.kind][index] = part.key
    keys = {index: entry.about for index, entry in entries.items()}
    results = {index: key for index, key in keys.items() if key.dataset}
    settings = {index: key for index, key in keys.items() if not key.dataset}

    def get_fields(name: str) -> dict[int, Any]:
        return {index: getattr(key, name) for index, key in results.items()}

    named_models = _pair_models(sentence, names["model"])
    # A setting that all models share is stated once, with no model named.
    actual_models = {
        index: (key.model, key.baseline)
        for index, key in keys.items()
        if key.model and (key.dataset or named_models)
    }
    named_thresholds = {index: key.at for index, key in settings.items() if key.at}
    first_term_index = min(names["term"], default=0)
    actual_terms = {  # an equation starts with its intercept, which it does not name
        index: key.term
        for index, key in keys.items()
        if key.measure in ("coef", "or") and (key.term != "intercept" or index > first_term_index)
    }
    named_metrics, actual_metrics = map(_identify_parametrised_metrics, (settings, results))
    for named_subjects, actual_subjects, default, description in (
        (named_thresholds, get_fields("at"), None, "another threshold"),
        (named_metrics, actual_metrics, None, "a metric with other parameters, or none"),
        (named_models, actual_models, None, "another model, or none"),
        (names["dataset"], get_fields("dataset"), default_dataset, "another data set, or none"),
        (names["term"], actual_terms, None, "another predictor, or none"),
        (names["task"], get_fields("task"), None, "another task, or none"),
        ({}, {index: key.repeat for index, key in keys.items()}, None, "all repeats"),
        (names["level"], get_fields("group"), None, "other rows"),
    ):
        for index in _find_mismatches(named_subjects, actual_subjects, default):
            yield entries[index], description


def verify_no_typed_digits(location: PhraseLocation, phrase: Phrase) -> Findings:
    """Verify that every digit in `phrase` comes from the ledger or from the config."""
    for part in phrase:
        is_generated_text = isinstance(part, str) and part not in location.config_texts
        if is_generated_text and any(map(str.isnumeric, F1_PATTERN.sub("", str(part)))):
            yield Failure(location.file, None, "a ledger entry for each number", f'"{part}"')


def _update_current_dataset(dataset: str | None, sentence: Phrase) -> str | None:
    """Return the data set that `sentence` names, `dataset` if it names none, or None if several."""
    named_datasets = {
        part.key
        for part in sentence
        if isinstance(part, NameReference) and part.kind in DATASET_KINDS
    }
    if not named_datasets:
        return dataset
    return str(named_datasets.pop()) if len(named_datasets) == 1 else None


def verify_attribution(location: PhraseLocation, phrase: Phrase) -> Findings:
    """Verify that each sentence of `phrase` presents each of its numbers as what it is."""
    dataset = location.dataset
    for sentence in _split_sentences(resolve_horizon_names(phrase)):
        if len(sentence) == 1:
            continue
        if location.carries_dataset:
            dataset = _update_current_dataset(dataset, sentence)
        for entry, description in (
            *_iter_misattributed_entries(sentence, dataset),
            *_iter_mislabelled_entries(sentence),
            *iter_mislabelled_results(sentence),
        ):
            actual = f'it shown for {description}, in "{to_plain_text(sentence).strip()}"'
            yield Failure(location.file, entry.id, "it shown for what it is", actual)


def verify_limit_pairs(location: PhraseLocation, parts: Sequence[Part]) -> Findings:
    """Verify that each lower limit of an interval or range is followed by its upper limit."""
    entries = [part for part in parts if isinstance(part, Entry)]
    for index, entry in enumerate(entries):
        if entry.about.part not in OTHER_LIMITS:
            continue
        offset, other_part = OTHER_LIMITS[entry.about.part]
        neighbour = entries[index + offset] if 0 <= index + offset < len(entries) else None
        if neighbour is None or neighbour.about != entry.about.with_fields(part=other_part):
            yield Failure(location.file, entry.id, "it beside its own other limit", "it alone")


def verify_phrase(location: PhraseLocation, phrase: Phrase) -> Findings:
    """Verify the digits, the attribution and the confidence limits of `phrase`."""
    yield from verify_no_typed_digits(location, phrase)
    yield from verify_attribution(location, phrase)
    yield from verify_limit_pairs(location, phrase)
