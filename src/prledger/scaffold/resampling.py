"""Recognise the folds and repeats of a resampling, in columns and in the names of files."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from prledger.config.placeholders import REPEAT_PLACEHOLDER
from prledger.data.categories import MAX_LEVELS, Categorical
from prledger.data.imputations import IMPUTATION_PLACEHOLDER, is_imputation_name
from prledger.data.pooling import matches_name_pattern
from prledger.scaffold.columns import ID_WORDS, is_continuous
from prledger.scaffold.options import InitOptions
from prledger.scaffold.survey import CategoricalTable, Survey, is_determined_by

# The levels that caret and rsample write.
FOLD_AND_REPEAT_LEVEL = re.compile(r"fold\d+\.rep\d+", re.IGNORECASE)
REPEAT_LEVEL = re.compile(r"rep(eat)?[ _]?\d+", re.IGNORECASE)
SPLIT_LEVEL = re.compile(r"(fold|resample|bootstrap|slice)[ _]?\d+", re.IGNORECASE)
FOLD_WORDS = "k?fold|cv"
SPLIT_WORDS = f"{FOLD_WORDS}|resample|iteration|iter"
REPEAT_WORDS = "seed|run|rep|repeat|replicate|trial"


def _has_levels(column: Categorical, pattern: re.Pattern[str]) -> bool:
    return all(map(pattern.fullmatch, column.names))


def is_resampling_column(name: str, column: Categorical) -> bool:
    """Return whether a column's levels, or else its name, show that it numbers data splits."""
    patterns = FOLD_AND_REPEAT_LEVEL, REPEAT_LEVEL, SPLIT_LEVEL
    if any(_has_levels(column, pattern) for pattern in patterns):
        return True
    is_named = re.fullmatch(rf"(({SPLIT_WORDS})[\W_]?)+(id|index|number)?", name, re.IGNORECASE)
    return bool(is_named) and not is_continuous(column)


def find_subject_column(options: InitOptions, table: CategoricalTable) -> str | None:
    """Return the column that is named like an id, has the most levels, and fixes the outcome."""
    if len(options.id) == 1 and options.id[0] in table:
        return options.id[0]
    task_keys = [table[options.task]] if options.task in table else []
    names = [
        name
        for name, column in table.items()
        if matches_name_pattern(name, ID_WORDS)
        and name not in options.referenced_columns
        and len(column.names) > 2
        and not is_continuous(column)
        and not is_resampling_column(name, column)
        and (
            options.outcome not in table
            or is_determined_by(table[options.outcome], [column, *task_keys])
        )
    ]
    # A column without duplicates may only number the lines, so one with duplicates comes first.
    return max(
        names, key=lambda name: len(table[name].names) % len(table[name].codes), default=None
    )


def _assign_split_column(options: InitOptions, table: CategoricalTable, name: str) -> InitOptions:
    """Make the column a fold if it partitions the subjects, and otherwise a repeat."""
    subject_name = find_subject_column(options, table)
    column = table[name]
    if subject_name is None:
        is_fold = matches_name_pattern(f"{name} {column.names[0]}", FOLD_WORDS)
        return replace(options, fold=options.fold or name) if is_fold else options
    keys = [table[key] for key in (subject_name, *options.role_columns.values()) if key in table]
    if is_determined_by(column, keys):
        return replace(options, fold=options.fold or name)
    if options.repeat:
        return options
    first_subjects = table[subject_name].take_rows((column.codes == 0).nonzero()[0])
    has_all_subjects = len(first_subjects.names) == len(table[subject_name].names)
    repeat_splits = options.repeat_splits or (None if has_all_subjects else "separate")
    return replace(options, repeat=name, repeat_splits=repeat_splits)


def propose_imputation(options: InitOptions, table: CategoricalTable) -> InitOptions:
    """Give --imputation to an unused column that is named like one, or to numbered files.

    A column with two levels of different sizes only flags the imputed rows.
    """
    if options.imputation:
        return options
    if any(IMPUTATION_PLACEHOLDER.search(path.as_posix()) for path in options.predictions):
        return replace(options, imputation=REPEAT_PLACEHOLDER)
    for name, column in table.items():
        if is_imputation_name(name) and name not in options.referenced_columns:
            sizes = np.sort(np.bincount(column.codes[column.codes >= 0]))
            if len(sizes) > 1 and sizes[0] > 1 and (len(sizes) > 2 or sizes[0] == sizes[1]):
                return replace(options, imputation=name)
    return options


def propose_resampling(options: InitOptions, table: CategoricalTable) -> InitOptions:
    """Give --fold or --repeat to the unused columns of `table` that number data splits."""
    names = [
        name
        for name, column in table.items()
        if name not in options.referenced_columns
        and 1 < len(column.names) <= min(MAX_LEVELS, len(column.codes) / 2)
        and is_resampling_column(name, column)
    ]
    for name in sorted(names, key=lambda name: not _has_levels(table[name], REPEAT_LEVEL)):
        if _has_levels(table[name], FOLD_AND_REPEAT_LEVEL):
            options = replace(options, fold=options.fold or name, repeat=options.repeat or name)
        elif _has_levels(table[name], REPEAT_LEVEL):
            options = replace(options, repeat=options.repeat or name)
        else:
            options = _assign_split_column(options, table, name)
    return options


def _has_disjoint_subjects(options: InitOptions, survey: Survey) -> bool | None:
    """Return whether one model's files share no id, or None if they have no ids to compare."""
    models = [values.get("model") for values in survey.files.values()]
    tables = [
        table
        for table, model in zip(survey.prediction_tables, models, strict=True)
        if model == models[0]
    ]
    name = find_subject_column(options, tables[0])
    if name is None or not all(name in table for table in tables):
        return None
    ids = [subject for table in tables for subject in table[name].names]
    if len(set(ids)) == len(ids):
        return True
    outcomes = {
        (subject, outcome.names[code] if code >= 0 else None)
        for table in tables
        if (outcome := table.get(options.outcome or ""))
        for subject, code in zip(
            ([*table[name].names, ""][code] for code in table[name].codes),
            outcome.codes,
            strict=True,
        )
    }
    # An id that has several outcomes is a row number, which restarts in each file.
    return None if len(outcomes) > len({*ids, ""}) else False


def choose_file_placeholder(pattern: Path, options: InitOptions, survey: Survey) -> Path:
    """Replace {repeat} in `pattern` by {fold} if the numbered files partition the subjects.

    The ids decide, unless the word before the number means a repeat. Without ids, that word does.
    """
    text = pattern.as_posix()
    if "{fold}" in text or re.search(rf"({REPEAT_WORDS})[\W_]?\{{repeat}}", text, re.IGNORECASE):
        return pattern
    is_fold = _has_disjoint_subjects(options, survey)
    if is_fold is None:
        is_named_fold = re.search(rf"({FOLD_WORDS})[\W_]?\{{repeat}}", text, re.IGNORECASE)
        is_fold = bool(is_named_fold) and not options.labels
    return Path(text.replace("{repeat}", "{fold}")) if is_fold else pattern
