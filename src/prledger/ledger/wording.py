"""Recognise the names of measures in text, and results typed where a placeholder belongs."""

import re
import string
from collections.abc import Iterator
from functools import cache, lru_cache

from prledger.config.display_names import get_display_names
from prledger.config.project import Config
from prledger.errors import InputError, quote_value
from prledger.ledger.measures import MEASURES

LEGEND_MEASURES = frozenset({"ap", "auroc"})  # those that `figure.legend` has fields for


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).casefold()


def _build_alternation(names: list[str]) -> str:
    """Return a regex for any of `names`, which prefers the longest and ignores the separators."""
    longest_first = sorted(set(map(_normalize_name, names)), key=lambda name: (-len(name), name))
    return "|".join(name.replace(" ", r"[\s_-]+") for name in longest_first)


_OUTPUT_NAMES = [name for measure in MEASURES.values() for name in measure.output_names]
MEASURE_NAME_PATTERN = re.compile(rf"(?i)\b(?:{_build_alternation(_OUTPUT_NAMES)})\b")


@cache
def _find_measures(normalized_name: str) -> frozenset[str]:
    """Return the measures that have `normalized_name` among their names in the outputs."""
    return frozenset(
        key
        for key, measure in MEASURES.items()
        if normalized_name in map(_normalize_name, measure.output_names)
    )


@lru_cache(maxsize=4096)
def find_measure_names(text: str) -> list[frozenset[str]]:
    """Return, for each name of a measure in `text` in order, the measures that it can mean."""
    return [_find_measures(_normalize_name(name)) for name in MEASURE_NAME_PATTERN.findall(text)]


_METRIC = _build_alternation(
    [name for measure in MEASURES.values() if measure.is_result for name in measure.output_names]
    + ["accuracy", "F1", "F1 score", "F score", "mAP", "p", "p value", "CI"]
)
_COUNTED_NOUN = (
    "patients|subjects|participants|individuals|samples|rows|cases|controls|events|positives|"
    "negatives|deaths"
)
# What a model has a number of. Seeds and folds are absent, since the data determines those counts.
_HYPERPARAMETER_NOUN = (
    "(?:trees?|estimators?|learners?|neighbou?rs?|layers?|heads?|(?:hidden[ _])units?|neurons?|"
    "epochs?|iter(?:ations?)?|rounds?|components?|features?|predictors?|variables?|"
    r"parameters?|leaves|knots?|topics?|shots?)\b"
)
_NO_HYPERPARAMETER = (
    rf"(?!(?:,\d+)*[\s-]*(?:(?:boosting|decision|nearest|hidden) )?{_HYPERPARAMETER_NOUN})"
)
_CONNECTOR = r"(?:\s|[=:≈~<>≤≥(\[]|\b(?:of|was|is|at|about)\b)*"
_NUMBER_START = r"(?<![\w.,–-])"  # not the tail of a name such as GPT-3.5, or of a range of years
_FRACTION = r"(?:\d*[.,·]\d+|\d+\s*%)"
RESULT_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:{_METRIC})(?:\b{_CONNECTOR}[-−]?|(?=0\.)){_FRACTION}",  # AUC 0.97
        rf"\b(?:{_METRIC})\s*[=≈]\s*\d+",  # AP = 1
        rf"{_NUMBER_START}{_FRACTION}\s+(?!CI\b)(?:{_METRIC})\b",  # 97% accuracy
        rf"\b(?:n_(?!{_HYPERPARAMETER_NOUN})\w+|{_COUNTED_NOUN})\s*[=≈]\s*\d+",  # n_test = 3000
        rf"\bn\s*[=≈:]\s*\d++{_NO_HYPERPARAMETER}",  # n = 3000, but not n = 500 trees
        rf"{_NUMBER_START}\d[\d, ]*\d\s+(?:{_COUNTED_NOUN})\b",  # 3,000 patients
        r"(?:[(\[]|\0[\s:,=]*)0?\.\d\d+(?=\s*(?:[)\],;±–]|$))",  # Ours (0.912)
    )
]


@lru_cache(4096)
def find_stated_result(text: str) -> str | None:
    """Return the first result that `text` states. A NUL character stands for a placeholder."""
    for pattern in RESULT_PATTERNS:
        if match := pattern.search(text):
            return match[0].strip("\0 :,([")
    return None


def _collect_config_texts(config: Config) -> dict[str, str]:
    """Return the user's texts that reach a rendered output, by their path in the config."""
    texts = {"title": config.title}
    texts |= {f"models.{key}.label": model.label for key, model in config.models.items()}
    texts |= {f"datasets.{key}.title": dataset.title for key, dataset in config.datasets.items()}
    for setting, names in (
        ("tasks", config.tasks),
        ("columns.subgroups", config.columns.subgroups),
        ("cohort_table.columns", config.cohort_table.columns if config.cohort_table else []),
    ):
        texts |= {f"{setting}.{name}": text for name, text in get_display_names(names).items()}
    for key in ("title", "legend", "x_label", "y_label", "note"):
        texts[f"figure.{key}"] = getattr(config.figure, key)
    return {setting: text for setting, text in texts.items() if text}


def iter_wording_errors(config: Config) -> Iterator[tuple[str, str]]:
    """Yield the setting and the cause wherever the config's text could make an output untrue."""
    level = round(100 * config.intervals.level, 10)
    for setting, text in _collect_config_texts(config).items():
        if setting in ("figure.title", "figure.legend"):
            segments = string.Formatter().parse(text)
            text = "".join(literal + ("\0" if field else "") for literal, field, *_ in segments)
        if result := find_stated_result(text):
            yield setting, f"{quote_value(result)} states a result, which no audit could check"
        for percent in re.findall(r"(?i)(\d+(?:\.\d+)?)\s*% ?(?:CI\b|confidence)", text):
            if float(percent) != level:
                cause = f"it says {percent}%, but intervals.level is {config.intervals.level}"
                yield setting, cause
    for cause in _iter_mislabelled_fields(config.figure.legend):
        yield "figure.legend", cause


def _iter_mislabelled_fields(legend: str) -> Iterator[str]:
    """Describe each field of the `legend` template that follows the name of another measure."""
    segments = list(string.Formatter().parse(legend))
    following_literals = [literal for literal, *_ in segments[1:]] + [""]
    for (literal, field, *_), following in zip(segments, following_literals, strict=True):
        measure = (field or "").removesuffix("_ci")
        preceding_measures = frozenset().union(*find_measure_names(literal)) & LEGEND_MEASURES
        is_named_after = (
            MEASURE_NAME_PATTERN.match(following.lstrip())
            and measure in find_measure_names(following)[0]
        )
        is_mislabelled = preceding_measures and measure not in preceding_measures
        if measure in LEGEND_MEASURES and is_mislabelled and not is_named_after:
            yield f"{quote_value(literal.strip())} names another measure than {{{field}}}"


def reject_typed_results(config: Config) -> None:
    """Raise InputError if any text in `config` states a result or mislabels a number."""
    errors = [f"config.yaml, {setting}: {cause}." for setting, cause in iter_wording_errors(config)]
    if errors:
        raise InputError(
            "\n".join(errors) + "\nLet prledger fill the numbers in: figure.title takes {n}, "
            "{n_positive} and {prevalence}, and figure.legend takes {ap}, {ap_ci}, {auroc} and "
            "{auroc_ci}. Give a model's setting by name, as in Lasso (penalty 0.01)."
        )
