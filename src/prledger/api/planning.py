"""Convert the options of `evaluate` to a config and its plan."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from prledger.config.combinations import Constraint, iter_violations, list_used_features
from prledger.config.datasets import Columns, Dataset
from prledger.config.project import Config
from prledger.config.settings import Settings
from prledger.errors import InputError, format_examples, quote_value
from prledger.io.validation_errors import list_invalid_values
from prledger.metrics.arrays import Direction, get_direction_sign
from prledger.plan import Plan, build_plan

# The role in `columns` of each parameter that has one.
COLUMN_ROLES = {
    name: name for name in ("task", "repeat", "imputation", "fold", "cluster", "time")
} | {"sample_weight": "weight"}
# The remedies for a constraint on each feature, where the config's remedy names no argument.
ARGUMENT_REMEDIES = {
    "risks": "Pass probability=True to `evaluate` if the scores are risks, or name those models.",
    "only_risks": "Pass probability=True to `evaluate` if all scores are risks.",
    "operating_point": 'Pass one, such as operating_point={"rule": "fixed", "value": 0.5}.',
    "validation": (
        "A threshold chosen on the test data biases the result. Call `choose_threshold` on other "
        'data, and pass operating_point={"rule": "fixed", "value": decision.threshold}.'
    ),
    "subgroups": "Pass subgroups= to `evaluate`.",
    "folds": "Pass fold= to `evaluate`.",
    "tasks": "Pass task=, or arrays with a column per task, to `evaluate`.",
}


def describe_violation(constraint: Constraint) -> str:
    """Return the cause of a broken constraint, with a remedy in terms of `evaluate`."""
    if constraint.relation == "needs" and constraint.other in ARGUMENT_REMEDIES:
        constraint = replace(constraint, remedy=ARGUMENT_REMEDIES[constraint.other])
    return constraint.describe_violation()


def validate_section[SectionType: BaseModel](
    section: type[SectionType], values: Mapping[str, Any]
) -> SectionType:
    """Validate arguments as a config section. An InputError names the first invalid argument."""
    try:
        return section.model_validate(values)
    except ValidationError as exception:
        value = list_invalid_values(exception)[0]
        location = ".".join(map(str, value.key_path)).removeprefix("intervals.")
        raise InputError(": ".join(filter(None, [location, value.cause]))) from None


def _list_names(names: object, parameter: str, expected: str) -> list[str]:
    """Return one name or several as a list. `expected` describes the valid values."""
    items = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not all(isinstance(item, str) for item in items):
        raise InputError(f"{parameter} is {quote_value(names)}; it must be {expected}.")
    return list(map(str, items))


def build_metric_settings(metrics: object) -> dict[str, Any]:
    """Return the `metrics` section for a list of names or a mapping."""
    if isinstance(metrics, Mapping):
        return dict(metrics)
    expected = 'a list of names, or a mapping such as {"partial_auroc": {"max_fpr": 0.1}}'
    return dict.fromkeys(_list_names(metrics, "metrics", expected))


def build_model_settings(
    directions: Mapping[str, Direction], probability: object
) -> dict[str, dict[str, Any]]:
    """Return the `models` section for the arguments of `evaluate`."""
    for direction in directions.values():
        get_direction_sign(direction)  # validates it
    if probability is None or isinstance(probability, bool | np.bool_):
        risk_models = list(directions) if probability else []
    elif isinstance(probability, Mapping):
        raise InputError("probability is a mapping; it must be True, False or a list of models.")
    else:
        risk_models = _list_names(probability, "probability", "True, False or a list of models")
    if unknown_models := [model for model in risk_models if model not in directions]:
        raise InputError(
            f"probability names {format_examples(unknown_models)}; the models are "
            f"{format_examples(directions)}."
        )
    return {
        model: {"direction": direction, "probability": model in risk_models}
        for model, direction in directions.items()
    }


def build_array_plan(settings: dict[str, Any], parameters: list[str], subgroups: list[str]) -> Plan:
    """Plan the analysis of arrays as that of a test set with a column for each of `parameters`."""
    compare_to = settings["compare_to"]
    if compare_to is not None and str(compare_to) not in settings["models"]:
        raise InputError(
            f"compare_to is {quote_value(compare_to)}; the models are "
            f"{format_examples(settings['models'])}."
        )
    if settings["time_unit"] is not None and settings["horizon"] is None:
        raise InputError("time_unit= needs time= and horizon=.")
    validated = validate_section(Settings, settings)
    roles = {role: role for name, role in COLUMN_ROLES.items() if name in parameters}
    columns = validate_section(Columns, {"outcome": "y", "subgroups": subgroups} | roles)
    # The checks of file names and model keys do not apply to arrays, so they are skipped.
    datasets = {"test": Dataset(file="arrays")}
    config = Config.model_construct(**dict(validated), columns=columns, datasets=datasets)
    for constraint in iter_violations(list_used_features(config)):
        raise InputError(f"evaluate, {constraint.setting}: {describe_violation(constraint)}")
    return build_plan(config, "evaluate")
