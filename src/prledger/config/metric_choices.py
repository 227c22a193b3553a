"""The entries of `metrics`."""

from typing import Annotated

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
)

from prledger.config.section import Section
from prledger.errors import format_examples, quote_value, suggest_nearest
from prledger.metrics.formula_metrics import COUNT_NAMES, METRIC_ALIASES
from prledger.metrics.parameters import split_parameter
from prledger.metrics.registry import METRICS


def _parse_parameter(value: object) -> float | str:
    """Return a number as a float, and any other value as text without spaces, such as "1%"."""
    text = "".join(str(value).split())
    try:
        return float(text)
    except ValueError:
        return text


class MetricChoice(Section):
    """One entry of `metrics`. Any key other than `metric` is a parameter, such as max_fpr."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Annotated[float | str, BeforeValidator(_parse_parameter)]] = (
        Field(init=False)
    )

    metric: str | None = None
    """The metric to compute. Defaults to the key."""


def _validate_metric_choice(name: str, choice: MetricChoice) -> None:
    """Raise ValueError unless `choice` names a registered metric and exactly its parameters."""
    measure, values = choice.metric or name, choice.model_extra or {}
    if not name.isidentifier() or len(name) > 100:
        raise ValueError("the key is not an identifier. Use letters, digits and underscores")
    if measure in COUNT_NAMES:
        raise ValueError(
            f"{measure} is a count, which has no interval. Remove it: with an `operating_point`, "
            "the ledger has it anyway"
        )
    if measure not in METRICS:
        hint = suggest_nearest(measure, METRICS) or f" The metrics are {', '.join(METRICS)}."
        raise ValueError(f"{quote_value(measure)} is not a metric.{hint}")
    parameters = METRICS[measure].parameters
    if unknown := [key for key in values if key not in parameters]:
        expected = ", ".join(f"`{key}`" for key in parameters) or "no parameters"
        raise ValueError(f"{measure} takes {expected}, not {format_examples(unknown)}")
    for key, parameter in parameters.items():
        if key not in values or not parameter.is_valid(values[key]):
            raise ValueError(f"{measure} needs `{key}`: {parameter.describe_valid_values()}")


def _resolve_alias(name: str, choice: MetricChoice) -> MetricChoice:
    """Return `choice` with the registry's key in place of an alias, such as sensitivity."""
    measure = METRIC_ALIASES.get(choice.metric or name)
    return choice.model_copy(update={"metric": measure}) if measure else choice


def validate_metric_choices(choices: dict[str, MetricChoice]) -> dict[str, MetricChoice]:
    """Validate each entry of `metrics`, and reject two that compute the same numbers."""
    choices = {name: _resolve_alias(name, choice) for name, choice in choices.items()}
    names: dict[object, str] = {}
    for name, choice in choices.items():
        try:
            _validate_metric_choice(name, choice)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        values = (choice.model_extra or {}).items()
        definition = choice.metric or name, frozenset(split_parameter(*item) for item in values)
        if names.setdefault(definition, name) != name:
            raise ValueError(f"{name} is the same as {names[definition]}; remove one of them")
    return choices
