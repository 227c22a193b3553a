"""Recognise columns that are one model's probabilities, or logits, of each class."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from prledger.data.categories import Categorical
from prledger.data.pooling import matches_name_pattern
from prledger.metrics.arrays import FloatArray
from prledger.metrics.labels import normalize_label
from prledger.scaffold.options import UNKNOWN_COLUMN, InitOptions
from prledger.scaffold.survey import CategoricalTable, Survey

SAMPLED_ROWS = 500
MAX_PAIRED_COLUMNS = 200
SUM_TOLERANCE = 0.011  # two probabilities, each rounded to two decimals
MAX_LOGIT_CORRELATION = -0.5
# Spellings of the negative and of the positive class.
CLASS_SYNONYMS = (
    ("0", "-1", "no", "n", "false", "neg", "negative"),
    ("1", "yes", "y", "true", "pos", "positive"),
)


@dataclass(frozen=True)
class ClassScores:
    """The two columns in which one model scores the two classes."""

    columns: tuple[str, str]
    are_logits: bool


def _sample_numbers(column: Categorical) -> FloatArray:
    """Return evenly spaced rows of `column`, with NaN for each value that is not a number."""
    codes = column.codes[:: max(1, len(column.codes) // SAMPLED_ROWS)]
    labels = (normalize_label(column.names[code]) if code >= 0 else None for code in codes)
    return np.array([label if isinstance(label, float) else np.nan for label in labels])


def _list_spellings(label: str) -> Sequence[str]:
    value = normalize_label(label)
    text = f"{value:g}" if isinstance(value, float) else label.casefold()
    return next((synonyms for synonyms in CLASS_SYNONYMS if text in synonyms), [text])


def _split_tokens(text: str) -> list[str]:
    """Split `text` into case-folded words and numbers. R's make.names changes all else."""
    spaced_text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return re.findall(r"[^\W\d_]+|\d+", spaced_text.casefold())


def _contains_label(column_name: str, label: str) -> bool:
    name = f" {' '.join(_split_tokens(column_name))} "
    spellings = [label, *_list_spellings(label)]
    return any(
        f" {' '.join(_split_tokens(spelling))} " in name
        for spelling in spellings
        if spelling != "-1"  # without its sign, it would match the class 1
    )


def match_classes(columns: Sequence[str], labels: Sequence[str]) -> dict[str, str]:
    """Map each of two `labels` to the column that is named after it, or return {} if unclear."""
    if len(labels) != 2:
        return {}
    assignments = [
        dict(zip(labels, order, strict=True))
        for order in (columns, columns[::-1])
        if all(map(_contains_label, order, labels, strict=True))
    ]
    return assignments[0] if len(assignments) == 1 else {}


def _has_same_stem(first_name: str, second_name: str) -> bool:
    """Return whether two names differ in exactly one token, as logit_0 and logit_1 do."""
    first, second = _split_tokens(first_name), _split_tokens(second_name)
    return len(first) == len(second) and sum(map(str.__ne__, first, second, strict=True)) == 1


def _classify_pair(
    names: tuple[str, str], samples: dict[str, FloatArray], labels: Sequence[str]
) -> ClassScores | None:
    """Return the pair if it sums to 1, or if it is named after `labels` and behaves as logits."""
    values = np.stack([samples[name] for name in names])
    values = values[:, ~np.isnan(values).any(axis=0)]
    if values.shape[1] < 3 or not np.ptp(values, axis=1).all():
        return None
    if values.min() >= 0 and (abs(values.sum(axis=0) - 1) <= SUM_TOLERANCE).all():
        return ClassScores(names, are_logits=False)
    if values.min() >= 0 or not (_has_same_stem(*names) and match_classes(names, labels)):
        return None
    is_named_logit = matches_name_pattern(names[0], "logits?")
    if is_named_logit or np.min(np.corrcoef(values)) < MAX_LOGIT_CORRELATION:
        return ClassScores(names, are_logits=True)
    return None


def find_class_scores(
    table: CategoricalTable, names: Sequence[str], labels: Sequence[str] = ()
) -> list[ClassScores]:
    """List the disjoint pairs among `names` that score two classes. Logits need the `labels`."""
    samples = {name: _sample_numbers(table[name]) for name in names[:MAX_PAIRED_COLUMNS]}
    pairs, paired_names = [], set[str]()
    for pair_names in combinations(samples, 2):
        if paired_names.isdisjoint(pair_names) and (
            pair := _classify_pair(pair_names, samples, labels)
        ):
            pairs.append(pair)
            paired_names.update(pair_names)
    return pairs


def _find_positive_column(pair: ClassScores, labels: Sequence[str], positive: str) -> str | None:
    columns = match_classes(pair.columns, labels)
    key = normalize_label(positive)
    return next((name for label, name in columns.items() if normalize_label(label) == key), None)


def select_positive_scores(
    options: InitOptions, survey: Survey, pairs: Sequence[ClassScores]
) -> InitOptions:
    """Replace the columns of each pair that `options` uses by the positive class's column.

    A column that is given alone stays unless its name shows that it scores the negative class.
    """
    labels = survey.list_levels(options.outcome or "")
    for pair in pairs:
        used_names = [name for name in pair.columns if name in options.score_columns]
        column = _find_positive_column(pair, labels, next(iter(options.positive), "1"))
        is_declared = options.transform or set(pair.columns) & {
            *options.lower,
            *options.softmax_over,
        }
        is_single_score = len(used_names) == 1 and column in (None, *used_names)
        if not used_names or is_declared or is_single_score:
            continue
        options = replace(
            options,
            score=[name for name in options.score if name not in pair.columns],
            probability=[
                *(name for name in options.probability if name not in pair.columns),
                column or UNKNOWN_COLUMN,
            ],
            softmax_over=[*options.softmax_over, *(pair.columns if pair.are_logits else ())],
        )
    return options
