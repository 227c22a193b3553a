"""Format a short, commented `config.yaml` for a user's files."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from prledger.config.placeholders import PLACEHOLDER
from prledger.config.validation import RESERVED_MODEL_KEYS
from prledger.errors import InputError
from prledger.scaffold.options import InitOptions
from prledger.scaffold.survey import Survey


class _SingleLineDumper(yaml.SafeDumper):
    """A dumper that quotes only with double quotes, inside which line breaks are escaped."""

    def choose_scalar_style(self) -> str:
        """Return the double-quoted style, unless the scalar needs no quotes."""
        return '"' if super().choose_scalar_style() else ""


def format_entry(key: str, value: object) -> str:
    """Format `key: value` as one line of YAML, with any collection in flow style."""
    flow_mapping: str = yaml.dump(
        {key: value},
        Dumper=_SingleLineDumper,
        default_flow_style=True,
        sort_keys=False,
        allow_unicode=True,
        width=sys.maxsize,
    )
    return flow_mapping.removeprefix("{").removesuffix("}\n")


def _drop_unset(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value}


def _unwrap_single(values: Sequence[str]) -> str | list[str]:
    """Return the only one of `values`, or else all as a list."""
    return values[0] if len(values) == 1 else list(values)


def _get_softmax_columns(options: InitOptions, column: str) -> list[str]:
    """Return the logits that `column` is normalised over. Several models have equally many."""
    logits = list(options.softmax_over)
    if column not in logits:
        return []
    class_count = len(logits) // len(set(logits) & set(options.score_columns))
    start = logits.index(column) // class_count * class_count
    return logits[start : start + class_count]


def _format_path(path: Path, project_directory: Path) -> str:
    """Return `path` relative to the project, so that both can move, or absolute if distant."""
    absolute_path = Path(os.path.abspath(path))  # noqa: PTH100 - unlike resolve, keeps symlinks
    base = project_directory.resolve()
    if len(base.parents) > 1 and absolute_path.is_relative_to(base.parent):
        return absolute_path.relative_to(base, walk_up=True).as_posix()
    return absolute_path.as_posix()


def _derive_model_key(label: str) -> str:
    """Convert a model's label to an identifier that is not reserved."""
    key = re.sub(r"\W+", "_", label).strip("_")[:90]
    if not key.isidentifier():
        key = "m_" + re.sub(r"[^A-Za-z0-9_]", "", key)
    return f"{key}_score" if key in RESERVED_MODEL_KEYS else key


def _build_models(options: InitOptions, model_names: list[str]) -> dict[str, dict[str, Any]]:
    """Define a model for each of `model_names` in the data, or else for each score column."""
    if model_names and len(options.score_columns) > 1:
        raise InputError("The data names its models, so give one --score for them all.")
    models: dict[str, dict[str, Any]] = {}
    for name in model_names or options.score_columns:
        column = options.score_columns[0] if model_names else name
        label = (PLACEHOLDER.sub("", name).strip("_-. ") or "model") if "{" in name else name
        if options.model and not any(map(str.isalpha, re.sub(r"e[-+]", "", name))):
            label = f"{options.model} {name}"  # a value of a tuning parameter
        key = _derive_model_key(label)
        while key.casefold() in map(str.casefold, models):
            key += "_"
        # With a file for each model, `datasets` maps the keys to the data.
        needs_source_name = key != name and len(options.predictions) == 1
        models[key] = _drop_unset(
            {
                "label": " ".join(label.split()),
                "name" if model_names else "column": name if needs_source_name else None,
                "direction": "lower" if column in options.lower else "higher",
                "probability": column in options.probability,
                "softmax_over": _get_softmax_columns(options, column),
                "transform": options.transform,
            }
        )
    return models


def _build_dataset(options: InitOptions, model_keys: list[str]) -> str | dict[str, Any]:
    """Return the entry under `datasets`, which is a bare path if it needs no other setting."""
    paths = [_format_path(path, options.directory) for path in options.predictions]
    settings = _drop_unset(
        {
            "labels": options.labels and _format_path(options.labels, options.directory),
            "header": options.header_names,
            "join": options.join,
            "where": {name: _unwrap_single(values) for name, values in options.conditions.items()},
            "sheet": options.sheet,
            "encoding": options.encoding,
            "decimal": options.decimal,
        }
    )
    if len(paths) > 1:
        return {"file": dict(zip(model_keys, paths, strict=True)), **settings}
    return {"file": paths[0], **settings} if settings else paths[0]


def _build_columns(options: InitOptions, *, has_model_names: bool) -> dict[str, Any]:
    return _drop_unset(
        {
            "outcome": options.outcome,
            "score": options.score_columns[0] if has_model_names else None,
            **options.role_columns,
            "id": _unwrap_single(options.id),
            "fold": options.fold,
            "cluster": _unwrap_single(options.cluster),
            "subgroups": options.subgroup,
            "weight": options.weight,
            "time": options.time,
            "pooled": options.pool,
        }
    )


def _parse_number(text: str) -> int | float | str:
    """Convert a plain decimal to a number. Any other text is left for the config to validate."""
    digits = text.removeprefix("-")
    if digits.isdecimal():
        return int(text)
    return float(text) if digits.replace(".", "", 1).isdecimal() else text


def _format_outcome_lines(options: InitOptions, tasks: list[str]) -> list[str]:
    """Format the settings that define the outcome, and the handling of missing values."""
    lines = []
    if options.horizon:
        horizon = format_entry("horizon", _parse_number(options.horizon))
        lines.append(f"{horizon}  # in the unit of the time")
    if tasks:
        lines.append(format_entry("tasks", tasks))
    positive, missing = "# positive: LABEL", "# missing: rank_last"
    if options.positive:
        positive = format_entry("positive", _unwrap_single(options.positive))
    if options.missing:
        missing = format_entry("missing", options.missing)
    lines.append(f"{positive}  # needed unless the labels are 0/1, -1/1 or true/false")
    settings = {
        "negative": options.negative,
        "competing_events": options.competing_event,
        "one_vs_rest": options.one_vs_rest or options.has_class_tasks,
        "repeat_splits": options.repeat_splits,
        "stored_weight": options.stored_weight,
        "letter_case": options.letter_case,
        "missing_codes": list(map(_parse_number, options.missing_code)),
    }
    lines += [format_entry(key, value) for key, value in _drop_unset(settings).items()]
    lines.append(
        f"{missing}  # rank_last puts unscored rows below all others; "
        "drop leaves incomplete rows out"
    )
    return lines


def _choose_panels(options: InitOptions, survey: Survey) -> list[str]:
    if survey.list_role_values(options, "task"):
        return ["pr", "roc"]
    if options.probability:
        return ["pr", "roc", "calibration", "decision", "scores"]
    return ["pr", "roc", "scores"]


def format_config(options: InitOptions, survey: Survey) -> str:
    """Return the text of the config for complete `options`."""
    model_names = survey.list_role_values(options, "model")
    models = _build_models(options, model_names)
    columns = _build_columns(options, has_model_names=bool(model_names))
    lines = [
        "version: 1",
        "title: Test set  # shown above the figure",
        "",
        "datasets:  # paths are relative to this file; add validation or other sets by name",
        f"  {format_entry('test', _build_dataset(options, list(models)))}",
        f"{format_entry('columns', columns)}  "
        "# may also name id, cluster, weight, subgroups and fold",
        *_format_outcome_lines(options, survey.list_role_values(options, "task")),
        "",
        "models:  # direction says which end means positive; add probability: true for risks",
        *(f"  {format_entry(key, settings)}" for key, settings in models.items()),
    ]
    if len(models) > 2:
        lines.append(f"# compare_to: {next(iter(models))}  # compare with this model alone")
    if options.rows:
        bundle = format_entry("bundle", {"rows": options.rows == "true"})
        lines += ["", f"{bundle}  # true publishes every row; false is for a public release"]
    lines += [
        "",
        format_entry("figures", _choose_panels(options, survey)),
        "# operating_point: {rule: min_precision, value: 0.6}  # chosen on datasets.validation",
    ]
    return "\n".join(lines) + "\n"
