"""Map phrases to facet values, and find their mentions in text."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import fields

from prledger.errors import InputError, quote_value, suggest_nearest
from prledger.ledger.measures import MEASURES, StatisticKey
from prledger.ledger.schema import Ledger
from prledger.ledger.validation_labels import split_variant
from prledger.manuscript.linker.cohort import CohortMatcher
from prledger.manuscript.linker.horizon_names import HorizonScanner
from prledger.manuscript.linker.mentions import HINT_STRENGTH, RECOGNIZED_STRENGTH, Mention
from prledger.manuscript.linker.metric_names import (
    METRIC_FACET,
    MetricNameScanner,
    ends_with_parameter,
    is_metric_parameter,
)
from prledger.manuscript.linker.phrases import (
    AVERAGE_SYNONYMS,
    DATASET_NOUNS,
    DATASET_SYNONYMS,
    LEVEL_SYNONYMS,
    MEASURE_HINTS,
    MODEL_NOUNS,
    NEUTRAL_WORDS,
    RELATED_MEASURES,
    TOKEN,
    UNKNOWN_MEASURE,
    Support,
    split_phrases,
    stem_token,
    stem_word,
    tokenize_phrase,
)
from prledger.manuscript.linker.script_names import ScriptNames
from prledger.manuscript.linker.validation import (
    VALIDATION_FACET,
    iter_implied_datasets,
    list_validation_phrases,
)
from prledger.metrics.registry import METRICS

FACETS = [
    field.name
    for field in fields(StatisticKey)
    if field.name not in ("part", "baseline", "at", "cohort", "all_pairs")
]
FACETS.append(VALIDATION_FACET)
# A subgroup level that is too common a word to be a mention without its column's name.
GENERIC_LEVEL = re.compile(r"(?i)\d+|.|yes|no|true|false")


def _list_qualifier_names(
    ledger: Ledger, facet: str, values: Iterable[Hashable]
) -> list[tuple[Hashable, str, str]]:
    """Return each of `values` with its column and level: by the data's names, and as displayed.

    A name from the data is omitted if it is the display name of another value.
    """
    data_names, display_names = {}, {}
    for value in values:
        column, level = value if isinstance(value, tuple) else (facet, str(value))
        data_names[column, level] = value
        if facet == "task":
            level = ledger.get_task_label(level)
        elif facet == "group":
            column = ledger.get_subgroup_label(column)
        display_names[column, level] = value
    return [(value, *name) for name, value in (data_names | display_names).items()]


def list_term_phrases(term: str, label: str | None, column_labels: Mapping[str, str]) -> list[str]:
    """Return the phrases for a model's term. `label` is None unless the term is a level.

    `column_labels` has the display names of the columns of `cohort_table`.
    """
    if label is None:
        return [term, column_labels.get(term, term)]
    phrases, column = [], term.partition("=")[0]
    names = [term.partition("=")[::2], label.partition(": ")[::2]]
    names.append((column_labels.get(column, column), names[1][1]))
    for feature, level in names:
        phrases += [f"{feature}{separator}{level}" for separator in (" ", ": ", " = ", ", ")]
        phrases += [f"{level} {feature}", *LEVEL_SYNONYMS.get(level.casefold(), [])]
        phrases += [] if GENERIC_LEVEL.fullmatch(level) else [level]
        phrases += [feature]  # ambiguous, and so dropped, if the feature has several terms
    return phrases


class Vocabulary:
    """The phrases that name the facet values of one ledger.

    A later definition of a phrase replaces an earlier one, so `custom_names`, which is the config's
    `vocabulary`, has the highest precedence.

    Attributes
    ----------
    count_words
        The stems of the words that make a nearby integer a count.
    """

    def __init__(
        self,
        ledger: Ledger,
        custom_names: Mapping[str, Sequence[str]],
        positive_label: str | None,
        time_unit: str | None = None,
        column_labels: Mapping[str, str] | None = None,
    ) -> None:
        self._meanings: dict[tuple[str, ...], tuple[str, Support]] = {}
        self._add_label_fragments("dataset", ledger.datasets)
        self._add_label_fragments("model", ledger.models)
        self._add_measures(ledger, positive_label)
        self._add_configured_metrics(ledger)
        for facet in FACETS:
            if facet not in ("measure", "dataset", "model", VALIDATION_FACET, METRIC_FACET):
                self._add_qualifiers(ledger, facet)
        self._add_model_terms(ledger, column_labels or {})
        self._add_datasets(ledger.datasets)
        self._add_validation_variants(ledger)
        self._add_nested_models(ledger)
        self._add_labels("model", ledger.models, MODEL_NOUNS)
        self._script_names = ScriptNames(ledger)
        self._add_script_measures()
        self._add_custom_names(ledger, custom_names)
        self.cohort_matcher = CohortMatcher(ledger, column_labels or {})
        self._scans: dict[str, tuple[list[Mention], list[int]]] = {}
        self._metric_scanner = MetricNameScanner(ledger)
        self._horizon_scanner = HorizonScanner(ledger, time_unit)
        self._prefixes = {
            stems[:length] for stems in self._meanings for length in range(1, len(stems) + 1)
        }
        self.count_words = {"had"} | {
            stems[-1]
            for stems, (facet, support) in self._meanings.items()
            if facet != "model" and UNKNOWN_MEASURE not in support
            if stems[-1] not in NEUTRAL_WORDS
        }

    def find_mentions(self, text: str) -> list[Mention]:
        """Return the mentions in `text`, preferring the longest phrase at each position."""
        return self.scan_text(text)[0]

    def scan_text(self, text: str) -> tuple[list[Mention], list[int]]:
        """Return the mentions in `text`, and the offsets of its unrecognised words."""
        if text not in self._scans:  # headings recur in every cell and paragraph
            self._scans[text] = self._scan_tokens(text)
        mentions, unrecognized_offsets = self._scans[text]
        return list(mentions), list(unrecognized_offsets)

    def is_quantity_value(self, text: str, offset: int) -> bool:
        """Return whether the number at `offset` may be of a script's measure or a cohort column."""
        if self.cohort_matcher.is_column_value(text, offset):
            return True
        names = self._script_names
        return bool(names) and names.is_value(text, self.find_mentions(text), offset)

    def _scan_tokens(self, text: str) -> tuple[list[Mention], list[int]]:
        tokens = [token for token in TOKEN.finditer(text) if stem_word(token[0]) != "the"]
        for offsets in self._metric_scanner.find_leading_values(text):
            tokens = [token for token in tokens if token.start() not in offsets]
        stems = tuple([stem_token(token[0]) for token in tokens])
        mentions, unrecognized_offsets, index = [], [], 0
        while index < len(stems):
            offset, may_start_phrase = tokens[index].start(), (stems[index],) in self._prefixes
            end_index = self._find_phrase_end(stems, index) if may_start_phrase else None
            if end_index:
                meaning = self._meanings[stems[index:end_index]]
                if end_index > index + 1 and ends_with_parameter(meaning[1], stems[end_index - 1]):
                    end_index -= 1  # the last word of "precision at top" is a mention of its own
                end, prefix = tokens[end_index - 1].end(), text[max(0, offset - 40) : offset]
                mentions.append(Mention(offset, end, *meaning, text[offset:end], prefix))
                is_recognized = mentions[-1].strength >= RECOGNIZED_STRENGTH
            else:
                is_recognized = stems[index] in NEUTRAL_WORDS
            if not is_recognized:
                unrecognized_offsets.append(offset)
            index = end_index or index + 1
        mentions, name_offsets = self._horizon_scanner.merge_mentions(text, mentions)
        unrecognized_offsets = [item for item in unrecognized_offsets if item not in name_offsets]
        if words := list(
            self._script_names.find_word_mentions(text, mentions, unrecognized_offsets)
        ):
            word_offsets = {mention.start for mention in words}
            mentions = [mention for mention in mentions if mention.start not in word_offsets]
            mentions = sorted(mentions + words, key=lambda mention: mention.start)
            unrecognized_offsets = [
                item for item in unrecognized_offsets if item not in word_offsets
            ]
        if dataset_mentions := list(iter_implied_datasets(mentions)):
            mentions = sorted(mentions + dataset_mentions, key=lambda mention: mention.start)
        return mentions + self._metric_scanner.find_mentions(text), unrecognized_offsets

    def _find_phrase_end(self, stems: tuple[str, ...], start_index: int) -> int | None:
        """Return the end index of the longest phrase that begins at `start_index`, if any."""
        longest_end = None
        for end_index in range(start_index + 1, len(stems) + 1):
            prefix = stems[start_index:end_index]
            if prefix not in self._prefixes:
                break
            if prefix in self._meanings:
                longest_end = end_index
        return longest_end

    def _add_phrases(self, phrases: Iterable[str], facet: str, support: Support) -> None:
        """Define phrases, except those that are a single neutral word."""
        for stems in map(tokenize_phrase, phrases):
            if len(stems) > 1 or not NEUTRAL_WORDS.issuperset(stems):
                self._meanings[stems] = facet, support

    def _add_label_fragments(self, facet: str, labels: Mapping[str, str]) -> None:
        """Define each word of a label, and the label's initials, as hints."""
        values_by_fragment = defaultdict(list)
        generic_nouns = MODEL_NOUNS + DATASET_NOUNS
        for value, label in labels.items():
            stems = [stem for stem in tokenize_phrase(label) if stem not in generic_nouns]
            for fragment in {*stems, "".join(stem[0] for stem in stems)}:
                values_by_fragment[fragment].append(value)
        for fragment, values in values_by_fragment.items():
            if len(fragment) > 1:
                support: Support = dict.fromkeys(values, HINT_STRENGTH / len(values))
                self._add_phrases([fragment], facet, support)

    def _add_measures(self, ledger: Ledger, positive_label: str | None) -> None:
        """Define the measures' hints and names."""
        for phrases, support in MEASURE_HINTS:
            self._add_phrases(phrases, "measure", support)
        if positive_label and positive_label[0].isalpha():
            self._add_phrases([positive_label], "measure", {"n_positive": 0.8})
        # A name that two measures share, such as "repeats", goes to the one that the ledger has.
        recorded_measures = {key.measure for key in ledger.by_key}
        for name in sorted(MEASURES, key=recorded_measures.__contains__):
            is_absent_ratio = name == "or" and (name, None) not in ledger.measures
            if is_metric_parameter(name) or split_variant(name)[1] or is_absent_ratio:
                continue
            name_support: Support = {name: 1}
            name_support.update(dict.fromkeys(RELATED_MEASURES.get(name, []), 0.2))
            self._add_phrases(MEASURES[name].manuscript_names, "measure", name_support)
        self._add_phrases(
            ["threshold probability"], "measure", {"threshold": 1, "decision_threshold": 1}
        )
        self._add_phrases(["F score", "F measure"], "measure", {"f1": 1, "fscore": 1})
        self._add_phrases(["AUC", "area under the curve"], "measure", {"auroc": 1, "ap": 0.1})
        if ledger.tasks:
            for average, phrases in AVERAGE_SYNONYMS.items():
                mean_support: Support = {f"ap_{average}": 0.5, f"auroc_{average}": 0.5}
                self._add_phrases(phrases, "measure", mean_support)

    def _add_configured_metrics(self, ledger: Ledger) -> None:
        """Define the config's names for the ledger's metrics, and the names of their parameters."""
        parameter_support: dict[str, Support] = defaultdict(dict)
        for measure, metric_name in dict.fromkeys(
            (key.measure, key.metric_name) for key in ledger.by_key
        ):
            if is_metric_parameter(measure):
                for phrase in MEASURES[measure].manuscript_names:
                    parameter_support[phrase][measure] = 1
            elif metric_name and measure in METRICS:
                is_defined = tokenize_phrase(metric_name) in self._meanings
                self._add_phrases([] if is_defined else [metric_name], "measure", {measure: 1})
        for phrase, support in parameter_support.items():
            self._add_phrases([phrase], "measure", support)

    def _add_script_measures(self) -> None:
        """Define the scripts' phrases. One that already names something keeps that meaning too."""
        for phrase, support in self._script_names.phrases.items():
            facet, known_support = self._meanings.get(tokenize_phrase(phrase), ("measure", {}))
            is_name = max(known_support.values(), default=0) >= RECOGNIZED_STRENGTH
            if not is_name or UNKNOWN_MEASURE in known_support:
                self._add_phrases([phrase], "measure", support)
            elif facet == "measure":
                self._add_phrases([phrase], "measure", known_support | dict.fromkeys(support, 1))

    def _add_qualifiers(self, ledger: Ledger, facet: str) -> None:
        """Define names for the ledger's values of a further facet, such as a subgroup or a term."""
        values = dict.fromkeys(filter(None, (getattr(key, facet) for key in ledger.by_key)))
        names = _list_qualifier_names(ledger, facet, values)
        level_counts = Counter(level for level, _ in {(level, value) for value, _, level in names})
        for value, column, level in names:
            phrases = [f"{column}{separator}{level}" for separator in (" ", ": ", " = ", " is ")]
            is_distinctive = level_counts[level] == 1 and not GENERIC_LEVEL.fullmatch(level)
            if value is True:
                phrases = [facet]
            elif is_distinctive and tokenize_phrase(level) not in self._meanings:
                phrases.append(level)
            self._add_phrases(phrases + LEVEL_SYNONYMS.get(level.casefold(), []), facet, {value: 1})

    def _add_model_terms(self, ledger: Ledger, column_labels: Mapping[str, str]) -> None:
        """Define the terms that have odds ratios by their labels, and by their levels alone.

        A phrase that already names something else, such as a subgroup, keeps that meaning.
        """
        terms_by_phrase: dict[str, set[str]] = defaultdict(set)
        for term in {key.term for key in ledger.by_key if key.measure == "or" and key.term}:
            for phrase in list_term_phrases(term, ledger.term_labels.get(term), column_labels):
                terms_by_phrase[phrase].add(term)
        for phrase, terms in sorted(terms_by_phrase.items()):
            facet, support = self._meanings.get(tokenize_phrase(phrase), ("term", {}))
            is_name = max(support.values(), default=0) >= RECOGNIZED_STRENGTH
            if len(terms) == 1 and (facet == "term" or not is_name or UNKNOWN_MEASURE in support):
                self._add_phrases([phrase], "term", dict.fromkeys(terms, 1))

    def _add_datasets(self, titles: Mapping[str, str]) -> None:
        """Define the data sets' synonyms, keys and titles."""
        for dataset, synonyms in DATASET_SYNONYMS.items():
            exists = dataset in titles or dataset == "training"
            support: Support = {dataset: 1} if exists else {"test": 0.8}
            self._add_phrases(synonyms, "dataset", dict.fromkeys(support, HINT_STRENGTH))
            phrases = [f"{synonym} {noun}" for synonym in synonyms for noun in DATASET_NOUNS]
            self._add_phrases(phrases, "dataset", support)
        self._add_phrases(["test"], "dataset", {"test": HINT_STRENGTH})
        self._add_phrases(["test ("], "dataset", {"test": 1})
        self._add_phrases(["cross validation"], "dataset", {"training": 0.3})
        self._add_labels("dataset", titles, DATASET_NOUNS)
        for title in titles.values():  # as generated text names it, with either kind of quotes
            support = {dataset: 1 for dataset in titles if titles[dataset] == title}
            self._add_phrases([f"data set “{title}”", f'data set "{title}"'], "dataset", support)
        # Clinical papers often use these two phrases for the test set.
        for phrase in ("validation cohort", "external validation"):
            datasets = [name for name in ("external", "validation") if name in phrase]
            existing_datasets = [name for name in datasets if name in titles]
            support = dict.fromkeys(existing_datasets[:1], 0.9)
            self._add_phrases([phrase], "dataset", support | {"test": 0.7})

    def _add_validation_variants(self, ledger: Ledger) -> None:
        """Define "apparent", "optimism-corrected" and the like, if the ledger has such results."""
        if "training" in ledger.datasets:
            has_folds = ledger.find_entry("n_validation_folds", "training") is not None
            for variant, phrases in list_validation_phrases(is_cross_validated=has_folds).items():
                self._add_phrases(phrases, VALIDATION_FACET, {variant: 1})

    def _add_nested_models(self, ledger: Ledger) -> None:
        """Define phrases such as "full model", if one of two models extends the other's terms."""
        terms: dict[str, set[str]] = defaultdict(set)
        for key in ledger.by_key:
            if key.model and key.term:
                terms[key.model].add(key.term)
        if not len(terms) == len(ledger.models) == 2:
            return
        smaller, larger = sorted(terms, key=lambda model: len(terms[model]))
        if not terms[smaller] < terms[larger]:
            return
        smaller_phrases = split_phrases("smaller model, simpler model, reduced model")
        larger_phrases = split_phrases("larger model, full model")
        for term in terms[larger] - terms[smaller]:
            smaller_phrases.append(f"model without {term}")
            larger_phrases += [f"adding {term}", f"model with {term}"]
        self._add_phrases(smaller_phrases, "model", {smaller: 1})
        self._add_phrases(larger_phrases, "model", {larger: 1})

    def _add_labels(self, facet: str, labels: Mapping[str, str], nouns: list[str]) -> None:
        """Define each key and label, alone and followed by each of `nouns`."""
        for value, label in labels.items():
            for name in (value, re.sub(rf"(?i)\s+({'|'.join(nouns)})s?$", "", label)):
                existing_facet, _ = self._meanings.get(tokenize_phrase(name), ("", {}))
                if existing_facet != "measure" and name != "test":
                    self._add_phrases([name], facet, {value: 1})
                phrases = [f"{facet} {name}", *(f"{name} {noun}" for noun in nouns)]
                self._add_phrases(phrases, facet, {value: 1})
        for label in labels.values():
            support: Support = {value: 1 for value in labels if labels[value] == label}
            self._add_phrases([label], facet, support)

    def _add_custom_names(self, ledger: Ledger, custom_names: Mapping[str, Sequence[str]]) -> None:
        """Define the config's `vocabulary`. Raise InputError for an unknown key."""
        values_by_facet = {
            "measure": [name for name, measure in MEASURES.items() if measure.manuscript_names]
            + list(ledger.script_measures),
            "dataset": [*ledger.datasets, "training"],
            "model": list(ledger.models),
        }
        facets = {value: facet for facet, values in values_by_facet.items() for value in values}
        for value, phrases in custom_names.items():
            if value not in facets:
                raise InputError(
                    f"config.yaml, vocabulary: {quote_value(value)} is no model, data set or "
                    f"measure.{suggest_nearest(value, list(facets))}"
                )
            self._add_phrases(phrases, facets[value], {value: 1})
