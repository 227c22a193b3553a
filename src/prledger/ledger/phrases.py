"""Text with placeholders: a number or a name stays a ledger reference until it is rendered."""

import string
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any, Literal

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from prledger.ledger.articles import DATASET_HEAD_NOUNS, MODEL_HEAD_NOUNS, choose_article
from prledger.ledger.display import UNDEFINED
from prledger.ledger.rounding import MAX_ROUNDED_DECIMALS, RoundedEntry, round_entry
from prledger.ledger.schema import Entry, Ledger
from prledger.ledger.terminology import DEFAULT_TERMINOLOGY, Terminology, capitalize_first
from prledger.ledger.validation_labels import add_variant

TERM_FIELD_PREFIX = "terms."


def _format_default_name(dataset: str) -> str:
    return f"{dataset.replace('_', ' ')} set"


@dataclass(frozen=True)
class NameReference:
    """A model's label, a data set's title or short name, a task, a level, an id or a file.

    A `dataset` is the title, in lower case if it is the default; see `build_dataset_phrase`.
    A `word` is the config's name for a column or a class. A `link` is a path within `outputs/`.
    A `script` is the name of a measure that a script wrote. A `term` is one of a fitted model.
    """

    kind: Literal[
        "model", "title", "dataset", "task", "level", "id", "file", "word", "link", "script", "term"
    ]
    key: Any
    display: str

    @classmethod
    def from_ledger(cls, ledger: Ledger, kind: str, key: Any) -> NameReference:
        """Look up the display of a name. Raises LookupError if the ledger does not have `key`."""
        match kind:
            case "model":
                return cls("model", key, ledger.models[key])
            case "title":
                return cls("title", key, ledger.datasets[key])
            case "dataset" if key == "training" or key in ledger.datasets:
                default_name = _format_default_name(key)
                title = ledger.datasets.get(key, default_name)
                is_default = title.lower() == default_name.lower()
                return cls("dataset", key, default_name if is_default else title)
            case "task" if key in ledger.tasks:
                return cls("task", key, ledger.get_task_label(key))
            case "level" if tuple(key) in ledger.groups:
                column, level = key
                return cls("level", tuple(key), f"{ledger.get_subgroup_label(column)}: {level}")
            case "id":
                return cls("id", key, ledger.by_id[key].id)
            case "script" if key in ledger.script_measures:
                return cls("script", key, capitalize_first(key.replace("_", " ")))
            case "term":
                return cls("term", key, ledger.model_terms[key])
            case "link":
                return cls("link", key, key.rpartition("/")[2])
            case "file" | "word":
                return cls(kind, key, key)
        raise LookupError(f"the {kind} {key}")


def _serialize_part(part: str | Entry | NameReference) -> Any:
    if isinstance(part, str):
        return part
    if isinstance(part, RoundedEntry):
        return {"rounded": [part.id, part.decimals]}
    return {"number": part.id} if isinstance(part, Entry) else {part.kind: part.key}


def _parse_part(serialized: Any, info: ValidationInfo) -> str | Entry | NameReference:
    """Resolve a part of `pages.json` in the ledger that is the validation context."""
    if isinstance(serialized, str):
        return serialized
    ledger = info.context
    assert isinstance(ledger, Ledger)
    ((kind, key),) = serialized.items()
    if kind == "rounded":
        entry_id, decimals = key
        return round_entry(ledger.by_id[entry_id], range(MAX_ROUNDED_DECIMALS + 1)[decimals])
    return ledger.by_id[key] if kind == "number" else NameReference.from_ledger(ledger, kind, key)


Part = Annotated[
    str | Entry | NameReference, PlainValidator(_parse_part), PlainSerializer(_serialize_part)
]
Phrase = list[Part]


def to_plain_text(phrase: Iterable[Part]) -> str:
    """Return the text of a phrase, with each number as the ledger displays it."""
    return "".join(part if isinstance(part, str) else part.display for part in phrase)


def typeset_part(part: Part) -> str:
    """Return the text of a part, with a true minus sign in place of a number's hyphen."""
    if isinstance(part, Entry):
        return part.display.replace("-", "−")
    return part if isinstance(part, str) else part.display


def typeset_phrase(phrase: Iterable[Part]) -> str:
    """Return the text of a phrase, with true minus signs in its numbers."""
    return "".join(map(typeset_part, phrase))


def concatenate_phrases(*phrases: Iterable[Part]) -> Phrase:
    """Concatenate `phrases`, merging adjacent strings and dropping empty ones."""
    parts: Phrase = []
    for part in chain.from_iterable(phrases):
        if isinstance(part, str) and parts and isinstance(parts[-1], str):
            parts[-1] += part
        elif part:
            parts.append(part)
    return parts


def strip_leading_space(phrase: Phrase) -> Phrase:
    """Return `phrase` without the space that separates its first sentence from an earlier one."""
    if phrase and isinstance(phrase[0], str):
        return concatenate_phrases([phrase[0].lstrip()], phrase[1:])
    return phrase


def join_phrases(phrases: Iterable[Phrase]) -> Phrase:
    """Join phrases into a list of the form "a, b and c"."""
    items = list(phrases)
    joined: Phrase = []
    for index, item in enumerate(items):
        if index:
            joined.append(" and " if index == len(items) - 1 else ", ")
        joined += item
    return joined


def build_dataset_phrase(ledger: Ledger, dataset: str) -> Phrase:
    """Return the noun phrase of `dataset`: "the Oslo cohort", or "the data set “Oslo”".

    A title that does not end in a noun for a data set can be a proper noun, or be in another
    language. It is therefore quoted after a fixed noun, with which the article agrees.
    """
    name = NameReference.from_ledger(ledger, "dataset", dataset)
    is_default = name.display == _format_default_name(dataset)
    article = "the " if is_default else choose_article(name.display, DATASET_HEAD_NOUNS)
    if article is None:
        return ["the data set “", name, "”"]
    return concatenate_phrases([article, name])


def build_model_phrase(ledger: Ledger, model: str) -> Phrase:
    """Return the mid-sentence noun phrase of `model`: "the Clinical model", or "XGBoost"."""
    label = NameReference.from_ledger(ledger, "model", model)
    return concatenate_phrases([choose_article(label.display, MODEL_HEAD_NOUNS) or "", label])


def build_value_phrase(ledger: Ledger, entry: Entry) -> Phrase:
    """Return `entry` or, for a mean of counts that differ, their range, as in "500–900"."""
    lowest, highest = ledger.find_part(entry, "min"), ledger.find_part(entry, "max")
    if entry.value is None or lowest is None or highest is None:
        return [entry]
    return [lowest, "–", highest]


def build_limits_phrase(ledger: Ledger, entry: Entry) -> Phrase:
    """Join the two limits by a dash, or by "to" where a dash would run into a minus sign."""
    low, high = ledger.find_part(entry, "low"), ledger.find_part(entry, "high")
    if not low or not high or low.value is None:
        return [low.display if low else UNDEFINED]
    is_signed = entry.about.baseline or low.display.startswith("-")
    return [low, " to " if is_signed else "–", high]


def build_interval_phrase(ledger: Ledger, entry: Entry) -> Phrase:
    """Return the confidence level and the limits of `entry`, as in "95% CI 0.1–0.2"."""
    level = ledger.get_entry("confidence_percent", None)
    return [level, "% CI ", *build_limits_phrase(ledger, entry)]


def fill_template(
    ledger: Ledger,
    template: str,
    dataset: str,
    model: str | None = None,
    task: str | None = None,
    terms: Terminology = DEFAULT_TERMINOLOGY,
    variant: str = "",
) -> Phrase:
    """Replace the fields of `template` by ledger references and terms.

    The fields are:

    - `{title}`, `{set}`, `{label}` and `{task}`: the name of the data set, model or task;
    - `{dataset}`: the data set as a noun phrase with its article, for use in a sentence;
    - `{level}`: the confidence level, in percent;
    - `{ap}` and `{ap_ci}`: a measure and its interval, where `{n}` stands for `{n_test}`;
    - `{n_tasks:tasks}`: a count and then its noun, which is singular after "1";
    - `{terms.recall}`: an attribute of `terms`, with the horizon if the term depends on it.

    A metric's field gives its `variant`, such as "_validated".
    """
    names = {
        "title": ("title", dataset),
        "set": ("dataset", dataset),
        "label": ("model", model),
        "task": ("task", task),
    }

    def resolve_field(field: str, noun: str | None) -> Phrase:
        if field in names:
            return [NameReference.from_ledger(ledger, *names[field])]
        if field == "dataset":
            return build_dataset_phrase(ledger, dataset)
        if field == "level":
            return [ledger.get_entry("confidence_percent", None)]
        if field.startswith(TERM_FIELD_PREFIX):
            return terms.build_term(field.removeprefix(TERM_FIELD_PREFIX))
        measure = "n_test" if field == "n" else field.removesuffix("_ci")
        entry = ledger.get_entry(add_variant(measure, variant), dataset, model=model, task=task)
        if field.endswith("_ci"):
            return build_interval_phrase(ledger, entry)
        phrase = build_value_phrase(ledger, entry)
        return [*phrase, f" {terms.inflect_noun(noun, to_plain_text(phrase))}"] if noun else phrase

    segments: list[Phrase] = [
        [literal, *(resolve_field(field, noun) if field else [])]
        for literal, field, noun, _ in string.Formatter().parse(template)
    ]
    return concatenate_phrases(*segments)
