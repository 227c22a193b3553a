"""Normalise labels and identify the positive one, by the same rules for files and arrays."""

import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from prledger.errors import InputError, format_examples, quote_value, suggest_nearest

# The empty string, and Stata's and SAS's missing values. None of these is ever a level's name.
NO_VALUE = frozenset({"", ".", *(f".{letter}" for letter in string.ascii_lowercase + "_")})
# Every normalised text that means a missing label or number.
MISSING = NO_VALUE | frozenset(
    {"na", "n/a", "nan", "null", "<na>", "nat", "?"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
# A name such as CNSR, OS_CNSR, is_censored or censor_flag, as lower-case words.
CENSORING_NAME = re.compile(
    r"(.* )?(\w*cnsr|cens|\w*censor(ed|ing|ship)?) ?(fl|flag|ind|indicator|status)?"
    r"( (os|pfs|dfs|rfs|efs|dss))?"
)

LabelClass = float | str


class ExtraLabelError(InputError):
    """There are more than two classes. `index` locates the extra one among the distinct labels."""

    def __init__(self, message: str, index: int) -> None:
        super().__init__(message)
        self.index = index


def normalize_text(text: str) -> str:
    """Remove differences of letter case, whitespace and Unicode form from `text`."""
    normalized_text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    return " ".join(normalized_text.split()).casefold()


def normalize_label(label: object) -> float | str | None:
    """Return the canonical form of `label`: 1.0 for 1, "1.0" and "TRUE", and None if missing."""
    text = "" if label is None else normalize_text(str(label))
    if text in MISSING:
        return None
    if text in ("true", "false"):
        return float(text == "true")
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return text
    return number if math.isfinite(number) and "_" not in text else text


def get_label_class(label: object) -> LabelClass:
    """Return the key that all spellings of `label` share. "" and "NA" have different keys."""
    value = normalize_label(label)
    return normalize_text(str(label)) if value is None else value


def list_labels(setting: object) -> list[object]:
    """Convert a `positive` argument, which is None, one label or several, to a list."""
    if isinstance(setting, list | tuple | set | frozenset):
        return list(setting)
    return [] if setting is None else [setting]


def split_name(name: str) -> list[str]:
    """Return the lower-case words of a snake-case or camel-case column name."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def reject_censoring_flag(column_name: str) -> None:
    """Raise InputError if an outcome with no `positive` is named as a censoring flag."""
    if CENSORING_NAME.fullmatch(" ".join(split_name(column_name))):
        raise InputError(
            f"{quote_value(column_name)} is the name of a censoring flag, in which 1 usually means "
            "that there was no event.\nSet `positive` to the label of the event: 0 if 1 means "
            "censored, as in CDISC's CNSR, and otherwise 1."
        )


def _reject_unlisted_labels(labels: Sequence[object], listed_labels: Collection[object]) -> None:
    """Raise ExtraLabelError at the first of `labels` that is not among `listed_labels`."""
    listed_classes = set(map(get_label_class, listed_labels))
    for index, label in enumerate(labels):
        if get_label_class(label) not in listed_classes:
            raise ExtraLabelError(
                f"{quote_value(label)} is in neither `positive` nor `negative`; the labels are "
                f"{format_examples(labels)}.\nAdd it to one of them, or to `missing_codes`.",
                index,
            )


def _reject_extra_labels(
    labels: Sequence[object], row_counts: Sequence[int], positive_classes: Collection[LabelClass]
) -> None:
    """Raise ExtraLabelError if there are over two classes, and several are not positive."""
    classes = list(map(get_label_class, labels))
    other_sizes = Counter[LabelClass]()
    for label_class, row_count in zip(classes, row_counts, strict=True):
        if label_class not in positive_classes:
            other_sizes[label_class] += row_count
    if len(set(classes)) <= 2 or len(other_sizes) <= 1:
        return
    rarest_index = classes.index(min(other_sizes, key=other_sizes.__getitem__))
    other_labels = "every other label"
    if len(other_sizes) < len(set(classes)):
        names = [labels[classes.index(label_class)] for label_class in other_sizes]
        other_labels += f" ({format_examples(names)})"
    raise ExtraLabelError(
        f"{quote_value(labels[rarest_index])} is a third label value; "
        f"the labels are {format_examples(labels)}.\n"
        "Correct it, or in the config list each label under `positive`, `negative` or "
        f"`missing_codes`. With `positive`, `one_vs_rest: true` counts {other_labels} as negative.",
        rarest_index,
    )


def _require_positive_labels(labels: Sequence[object], positive_labels: Sequence[object]) -> None:
    """Raise InputError unless each of `positive_labels` occurs, or the default coding applies."""
    classes = set(map(get_label_class, labels))
    if not positive_labels and not (classes <= {0.0, 1.0} or classes <= {-1.0, 1.0}):
        raise InputError(
            f"the labels are {format_examples(labels)}, so the positive label must be named.\n"
            "Set `positive` to the one that a high score predicts."
        )
    for label in positive_labels:
        if get_label_class(label) not in classes and len(classes) > 1:
            hint = suggest_nearest(str(label), map(str, labels))
            raise InputError(
                f"the positive label {quote_value(label)} is not among the labels "
                f"{format_examples(labels)}.{hint}\nSet `positive` to one of them."
            )


def identify_positive_labels(
    labels: Sequence[object],
    row_counts: Sequence[int],
    positive: object,
    *,
    negative: Collection[object] | None = None,
    one_vs_rest: bool = False,
    allow_single_class: bool = False,
) -> list[bool]:
    """Return whether each of the distinct `labels` is positive.

    `positive` is None, one label or several. With `negative`, every label must be in one of the
    two, and a listed label need not occur. `row_counts` gives each label's frequency, so that an
    error can name the rarest extra label.
    """
    positive_labels = list_labels(positive)
    positive_classes = set(map(get_label_class, positive_labels or [1]))
    if negative is not None:
        _reject_unlisted_labels(labels, [*positive_labels, *negative])
    else:
        if not one_vs_rest:
            _reject_extra_labels(labels, row_counts, positive_classes)
        _require_positive_labels(labels, positive_labels)
    is_positive = [get_label_class(label) in positive_classes for label in labels]
    if len(set(is_positive)) < 2 and not allow_single_class:
        raise InputError(
            f"there is only one class ({format_examples(labels)}).\n"
            "Precision and recall need both positive and negative rows."
        )
    return is_positive
