"""The names that a script's measure may have."""

import re

from prledger.config.project import Config
from prledger.errors import quote_value
from prledger.ledger.measure_types import VARIANTS
from prledger.ledger.measures import MEASURES, PARTS, RANGE_PARTS

MEASURE_PATTERN = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,99}")
# These synonyms of AUROC also name the concordance of a survival model, which is not built in.
CONCORDANCE_PATTERN = re.compile(r"(?i)c[ -](index|statistic)|concordance.*")


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name).strip("_").casefold()


def _build_alternation(names: set[str]) -> str:
    return "|".join(sorted(re.escape(_normalize_name(name)) for name in names))


class MeasureNameValidator:
    """Rejects a measure whose id would read as that of a number that prledger computes."""

    def __init__(self, config: Config) -> None:
        metric_names = {metric.name for metric in config.list_metrics()}
        metric_names.update(
            name
            for measure in MEASURES.values()
            if measure.is_result
            for name in measure.output_names
            if not CONCORDANCE_PATTERN.fullmatch(name)
        )
        metrics = f"(?:{_build_alternation(metric_names)})(?:{'|'.join(VARIANTS)})?"
        models = _build_alternation(set(config.models))
        self._built_in_pattern = re.compile(
            f"(?:(?:{models})_(?:minus_(?:{models})_)?)?(?:reference_)?"
            f"(?P<measure>{_build_alternation(set(MEASURES))}|{metrics})"
            f"(?:_(?:{'|'.join(PARTS | RANGE_PARTS)}))?"
        )

    def validate_name(self, measure: str, model: str | None) -> None:
        """Raise ValueError if `measure` is malformed, or built in with or without `model`."""
        if not MEASURE_PATTERN.fullmatch(measure):
            raise ValueError(
                f"the measure {quote_value(measure)} cannot be part of an id.\nStart it with a "
                "letter, and use at most 100 letters, digits, underscores and hyphens."
            )
        for name in (measure, f"{model}_{measure}") if model else (measure,):
            if match := self._built_in_pattern.fullmatch(_normalize_name(name)):
                raise ValueError(
                    f"{quote_value(name)} reads as the built-in measure "
                    f"{quote_value(match['measure'])}, which only prledger may compute.\n"
                    f"Remove the row, or rename the measure, as in script_{measure}."
                )
