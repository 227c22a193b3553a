"""Load `config.yaml`, and report each invalid setting with its line."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from prledger.config.project import Config
from prledger.config.yaml_parser import KeyPath, format_key_path, parse_yaml
from prledger.errors import InputError, suggest_nearest
from prledger.io.files import decode_text, read_bytes
from prledger.io.shell import quote_argument
from prledger.io.validation_errors import InvalidValue, list_invalid_values

MAX_BYTES = 2**20
MAX_REPORTED_ERRORS = 10


def _list_allowed_keys(key_path: KeyPath) -> list[str]:
    """Return the keys that the schema allows in the section at `key_path`."""
    schema = Config.model_json_schema()
    section = schema
    for key in key_path:
        node = section.get("properties", {}).get(key) or section["additionalProperties"]
        section = next((option for option in node.get("anyOf", []) if "$ref" in option), node)
        if "$ref" in section:
            section = schema["$defs"][section["$ref"].split("/")[-1]]
    return list(section["properties"])


def _describe_cause(value: InvalidValue) -> str:
    if value.is_unknown_key:
        with suppress(LookupError):  # the section is a member of a union
            keys = _list_allowed_keys(value.key_path[:-1])
            hint = suggest_nearest(str(value.key_path[-1]), keys)
            return value.cause + (hint or f" The keys here are {', '.join(keys)}.")
    return value.cause


def _describe_location(key_path: KeyPath, source: str, line_numbers: Mapping[KeyPath, int]) -> str:
    """Return the file, the line of the nearest enclosing setting, and the dotted key."""
    prefixes = (key_path[:length] for length in range(len(key_path), 0, -1))
    line = next((f"line {line_numbers[key]}" for key in prefixes if key in line_numbers), "")
    return ", ".join(filter(None, [source, line, format_key_path(key_path)]))


def _merge_settings(base: Any, overrides: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(overrides, Mapping)):
        return overrides
    merged = {key: _merge_settings(base.get(key), value) for key, value in overrides.items()}
    return {**base, **merged}


def _enable_flow_table(config: Config) -> Config:
    """Set an unset `flow_table` if `config` can exclude subjects.

    The provenance and the bundle's config then record it. A stored publication that does not
    record it has no flow counts, so this is not a default of `Config`.
    """
    filter_columns = {name for dataset in config.datasets.values() for name in dataset.where or ()}
    can_exclude = config.missing == "drop" or filter_columns - {*config.columns.axes.values()}
    if config.flow_table is None and can_exclude and not (config.frozen or config.tasks):
        return config.model_copy(update={"flow_table": True})
    return config


def load_config(path: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read and validate a config.

    Parameters
    ----------
    path
        The YAML file.
    overrides
        Settings that take precedence over the file. If they include `models`, they are the whole
        config, and the file is not read.

    Raises
    ------
    InputError
        If the file is missing or a setting is invalid. Unknown keys are reported first.
    """
    settings = dict(overrides or {})
    line_numbers: dict[KeyPath, int] = {}
    if "models" not in settings:
        if not path.exists():
            command = f"prledger init {quote_argument(path.parent)}"
            raise InputError(f"There is no {path}.\nMake one with `{command}`.")
        text = decode_text(read_bytes(path, MAX_BYTES), path.name)[0]
        file_settings, line_numbers = parse_yaml(text, path.name)
        settings = _merge_settings(file_settings, settings)
    try:
        return _enable_flow_table(Config.model_validate(settings))
    except ValidationError as exception:
        messages = (
            f"{_describe_location(value.key_path, path.name, line_numbers)}: "
            + _describe_cause(value)
            for value in list_invalid_values(exception)[:MAX_REPORTED_ERRORS]
        )
        raise InputError("\n".join(messages)) from None
