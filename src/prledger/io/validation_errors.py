"""Describe pydantic's validation errors in terms of the user's file or arguments."""

import re
from dataclasses import dataclass

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from prledger.errors import quote_value

MAX_LISTED_VALUES = 5
# pydantic adds these to a location, to name the member of a union that it tried.
UNION_MEMBER = re.compile(
    r"str|int|float|bool|none|constrained-\w+|\[key\]"
    r"|(list|dict|tuple|literal|union|nullable|function-\w+|json-or-python|lax-or-strict)\[.*\]"
)
# By the first word of an error type that means a value of the wrong type.
EXPECTED_TYPES = {
    "string": "text",
    "int": "a whole number",
    "float": "a valid number",
    "bool": "true or false",
    "list": "a list",
    "tuple": "a list",
    **dict.fromkeys(["dict", "model", "dataclass", "arguments"], "`key: value` entries here"),
}
# By error type. The fields are those of the error's context.
CAUSES = {
    "missing": "this key is required; add it",
    "extra_forbidden": "unknown key",
    "invalid_key": "a key must be text",
    "literal_error": "expected {expected}",
    "finite_number": "expected a finite number",
    "int_from_float": "expected a whole number",
    "greater_than": "expected a number greater than {gt}",
    "greater_than_equal": "expected a number greater than or equal to {ge}",
    "less_than": "expected a number less than {lt}",
    "less_than_equal": "expected a number less than or equal to {le}",
    "too_short": "the number of entries must be at least {min_length}, not {actual_length}",
    "too_long": "the number of entries must be at most {max_length}",
    "string_too_short": "expected text with a length of at least {min_length}",
    "string_too_long": "expected text with a length of at most {max_length}",
    "string_pattern_mismatch": "expected text that matches {pattern}",
    "json_invalid": "this is not valid JSON ({error})",
}


@dataclass(frozen=True)
class InvalidValue:
    """One invalid value: the keys and indices that lead to it, and the cause as a sentence."""

    key_path: tuple[str | int, ...]
    cause: str
    is_unknown_key: bool = False


def _get_expected_type(error: ErrorDetails) -> str | None:
    """Return the type that was expected, if `error` is about the type of a value."""
    words = error["type"].split("_")
    return EXPECTED_TYPES.get(words[0]) if words[-1] in ("type", "parsing") else None


def _describe_cause(errors: list[ErrorDetails]) -> str:
    """Describe the errors of one value, of which there are several if its type is a union."""
    error = next((error for error in errors if not _get_expected_type(error)), None)
    if error is None:
        error = errors[0]
        expected_types = dict.fromkeys(filter(None, map(_get_expected_type, errors)))
        cause = f"expected {' or '.join(expected_types)}"
    elif error["type"] == "missing" and isinstance(error["loc"][-1], int):
        cause = "this entry of the list is required; add it"
    elif error["type"] in CAUSES:
        cause = CAUSES[error["type"]].format_map(error.get("ctx", {}))
    else:
        cause = error["msg"].removeprefix("Value error, ").rstrip(".")
    quotes_input = cause.startswith("expected") and error["type"] != "value_error"
    if quotes_input and isinstance(error["input"], str | int | float):
        cause += f", not {quote_value(error['input'])}"
    return cause if cause.endswith("?") else f"{cause}."


def list_invalid_values(exception: ValidationError) -> list[InvalidValue]:
    """Return one entry for each invalid value in `exception`, with the unknown keys first."""
    errors_by_path: dict[tuple[str | int, ...], list[ErrorDetails]] = {}
    for error in exception.errors(include_url=False):
        key_path = tuple(key for key in error["loc"] if not UNION_MEMBER.fullmatch(str(key)))
        is_unknown_key = error["type"] == "extra_forbidden"
        errors_by_path.setdefault(error["loc"] if is_unknown_key else key_path, []).append(error)
    # A value with an invalid entry has the right type, whatever a union's other members report.
    parent_paths = {path[:length] for path in errors_by_path for length in range(len(path))}
    invalid_values = [
        InvalidValue(path, _describe_cause(errors), errors[0]["type"] == "extra_forbidden")
        for path, errors in errors_by_path.items()
        if path not in parent_paths or not all(map(_get_expected_type, errors))
    ]
    return sorted(invalid_values, key=lambda value: not value.is_unknown_key)


def format_error(error: Exception) -> str:
    """Return the message of `error`. For a ValidationError, it lists the first invalid values."""
    if not isinstance(error, ValidationError):
        return str(error)
    return " ".join(
        ": ".join(filter(None, [".".join(map(str, value.key_path)), value.cause]))
        for value in list_invalid_values(error)[:MAX_LISTED_VALUES]
    )
