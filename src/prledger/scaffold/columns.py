"""Guess which columns hold the outcome and the scores, from their names and values."""

import re
from dataclasses import replace

import numpy as np

from prledger.data.categories import Categorical
from prledger.data.pooling import ROLES, matches_name_pattern
from prledger.metrics.labels import normalize_label
from prledger.scaffold.class_scores import find_class_scores, match_classes
from prledger.scaffold.options import UNKNOWN_COLUMN, UNKNOWN_LABEL, InitOptions
from prledger.scaffold.patterns import collapse_repeat_columns, infer_task_patterns, match_pattern
from prledger.scaffold.survey import CategoricalTable, Survey

# Regular expressions for one word of a column's name.
OUTCOME_WORDS = (
    "y|labels?|outcome|status|class|target|truth|true|gold|diagnosis|event|obs|observed|actual"
)
SCORE_WORDS = r"p|scores?|points|pred\w*|prob\w*|risk|logits?|confidence|y?hat"
SURVIVAL_WORDS = "surv|survival"
TIME_WORDS = "time|futime|days?|months?|duration|followup|aval"
ID_WORDS = "id|ids|uid|uuid|idx|index|row|patient|subject|sample|molecule|smiles"
NON_SCORE_WORDS = (
    "chr|chrom|chromosome|pos|position|start|end|unnamed|seed|fold|epoch|step|year|date|"
    rf"age|weights?|wt\w*|{TIME_WORDS}|{ID_WORDS}"
)
ROLE_WORDS = "|".join(ROLES.values())

SAMPLED_LEVELS = 500
MAX_PROPOSED_SCORES = 8
MIN_GRID_LEVEL_SIZE = 20


def is_continuous(column: Categorical) -> bool:
    """Return whether a column's levels are mostly numbers, and not all of those are integers."""
    levels = [normalize_label(name) for name in column.names[:SAMPLED_LEVELS]]
    numbers = [level for level in levels if isinstance(level, float)]
    return len(numbers) > 0.7 * len(levels) and not all(number.is_integer() for number in numbers)


def _is_grid_parameter(column: Categorical) -> bool:
    """Return whether all levels have the same large number of rows, as a tuning grid's do."""
    sizes = np.bincount(column.codes + 1)[1:]
    return bool(sizes.min() == sizes.max() >= MIN_GRID_LEVEL_SIZE)


def _has_indicator_levels(levels: list[str]) -> bool:
    """Return whether each level means 0, 1 or -1, so that no positive label need be named."""
    return {normalize_label(level) for level in levels} <= {0.0, 1.0, -1.0}


def _find_score_columns(table: CategoricalTable) -> list[str]:
    """List the columns that could be scores, starting with those that are named like one.

    Integers are as often positions or ids, so an integer column qualifies only by its name.
    """
    named_scores = [
        name
        for name, column in table.items()
        if matches_name_pattern(name, SCORE_WORDS)
        and len(column.names) > 2
        and any(isinstance(normalize_label(level), float) for level in column.names[:10])
        and (is_continuous(column) or not matches_name_pattern(name, NON_SCORE_WORDS))
    ]
    continuous_columns = [
        name
        for name, column in table.items()
        if is_continuous(column)
        and not matches_name_pattern(name, NON_SCORE_WORDS)
        and not _is_grid_parameter(column)
    ]
    return list(dict.fromkeys([*named_scores, *continuous_columns]))


def list_score_columns(options: InitOptions, survey: Survey) -> list[str]:
    """List the columns that could be scores, except the weight and the time."""
    names = _find_score_columns(survey.prediction_tables[0]) or _find_score_columns(
        survey.label_table
    )
    return [name for name in names if name not in (options.weight, options.time)]


def _rank_outcome_name(name: str) -> tuple[bool, bool]:
    """Return a sort key that puts names like an outcome's first, and like a score's last."""
    return matches_name_pattern(name, SCORE_WORDS), not matches_name_pattern(name, OUTCOME_WORDS)


def _list_outcome_candidates(options: InitOptions, survey: Survey) -> list[str]:
    """List the discrete, non-constant columns that no option names, the likeliest first."""
    names = [
        name
        for name, column in (survey.label_table or survey.columns).items()
        if not is_continuous(column)
        and name not in options.referenced_columns
        and len(column.names) > 1
    ]
    return sorted(names, key=_rank_outcome_name)


def _detect_multiclass(
    survey: Survey, candidates: list[str], score_columns: list[str]
) -> tuple[str, list[str]] | None:
    """Find a column of over two classes that each have a score. Return it and their patterns.

    A negative number among the classes needs no score, since it is a code such as -100.
    """
    for name in candidates:
        labels = survey.list_levels(name)
        for classes in (labels, [label for label in labels if not re.match(r"-\d", label)]):
            if len(classes) > 2 and (patterns := infer_task_patterns(classes, score_columns)):
                return name, patterns
    return None


def _detect_multilabel(
    outcome: str | None, indicator_columns: list[str], score_columns: list[str]
) -> tuple[str, list[str]] | None:
    """Find a pattern of indicator columns that each have a score. Return both patterns."""
    prefixed = [re.sub(r"(?<=[\W_]).+", "{task}", name, count=1) for name in indicator_columns]
    suffixed = [re.sub(r".+(?=[\W_])", "{task}", name, count=1) for name in indicator_columns]
    for pattern in [outcome] if outcome else dict.fromkeys(["{task}", *prefixed, *suffixed]):
        tasks = [
            values["task"]
            for values in match_pattern(pattern, indicator_columns).values()
            if "task" in values and any(values["task"] in name for name in score_columns)
        ]
        if len(tasks) > 1 and (score_patterns := infer_task_patterns(tasks, score_columns)):
            return pattern, score_patterns
    return None


def _choose_binary_outcome(
    table: CategoricalTable, candidates: list[str], score_columns: list[str]
) -> str:
    """Choose the likeliest outcome: a candidate with two levels, or one that is named like it."""
    pairs = find_class_scores(table, score_columns)
    binary_columns = [
        name
        for name in candidates
        if not matches_name_pattern(name, f"{ROLE_WORDS}|fold|train|split")
        and not {"train", "training"} & set(map(str.lower, table[name].names))
        and (
            len(table[name].names) == 2
            or (len(table[name].names) == 3 and _rank_outcome_name(name) == (False, False))
        )
    ]
    return min(
        binary_columns,
        key=lambda name: (
            matches_name_pattern(name, SCORE_WORDS),
            not any(match_classes(pair.columns, table[name].names) for pair in pairs),
            _rank_outcome_name(name),
            len(table[name].names),
            matches_name_pattern(name, "sex|gender"),
            not _has_indicator_levels(table[name].names),
        ),
        default=UNKNOWN_COLUMN,
    )


def _propose_scores(options: InitOptions, survey: Survey, patterns: list[str]) -> InitOptions:
    """Give the score columns or `patterns` to `options`, which has its outcome."""
    labels = survey.list_levels(options.outcome or "")
    columns = [name for name in patterns if name in survey.columns]
    pairs = find_class_scores(survey.columns, columns, labels)
    if paired_names := [name for pair in pairs for name in pair.columns]:
        # Beside a model's class scores, a continuous column is a feature unless named otherwise.
        named_scores = [name for name in columns if matches_name_pattern(name, SCORE_WORDS)]
        return replace(options, score=list(dict.fromkeys([*paired_names, *named_scores])))
    scores = collapse_repeat_columns(patterns)[:MAX_PROPOSED_SCORES]
    if scores and all(matches_name_pattern(name, SURVIVAL_WORDS) for name in scores):
        return replace(options, probability=scores, transform=options.transform or "complement")
    return replace(options, score=scores or [UNKNOWN_COLUMN])


def propose_outcome_and_scores(options: InitOptions, survey: Survey) -> InitOptions:
    """Fill in whichever of --outcome, --positive and --score `options` lacks."""
    if options.outcome and options.score_columns:
        return options
    table = survey.columns
    score_columns = list_score_columns(options, survey)
    candidates = _list_outcome_candidates(options, survey)
    indicator_columns = [name for name in candidates if _has_indicator_levels(table[name].names)]
    outcome, positive, score_patterns = options.outcome, options.positive, score_columns
    multiclass = _detect_multiclass(survey, [outcome] if outcome else candidates, score_columns)
    if multiclass and (not positive or options.has_class_tasks):
        outcome, score_patterns = multiclass
        positive = ["{task}"]
    if multilabel := _detect_multilabel(outcome, indicator_columns, score_columns):
        outcome, score_patterns = multilabel
    outcome = outcome or _choose_binary_outcome(table, candidates, score_columns)
    if not positive and not _has_indicator_levels(survey.list_levels(outcome)):
        positive = [UNKNOWN_LABEL]
    options = replace(options, outcome=outcome, positive=positive)
    return options if options.score_columns else _propose_scores(options, survey, score_patterns)
