"""Reject a scalar argument of the wrong type, by its name."""

from collections.abc import Callable
from typing import Literal, SupportsFloat, SupportsIndex

import numpy as np

from prledger.errors import InputError

type ScalarKind = Literal["a number", "an integer", "a string", "a function"]

_TYPE_CHECKS: dict[ScalarKind, Callable[[object], bool]] = {
    "a number": lambda value: isinstance(value, SupportsFloat) and not np.shape(np.asarray(value)),
    "an integer": lambda value: isinstance(value, SupportsIndex),
    "a string": lambda value: isinstance(value, str),
    "a function": callable,
}


def require_type(kind: ScalarKind, *, is_optional: bool = False, **arguments: object) -> None:
    """Raise InputError unless each of `arguments` is of `kind`, or is None and optional."""
    for name, value in arguments.items():
        if not (_TYPE_CHECKS[kind](value) or (is_optional and value is None)):
            raise InputError(f"`{name}` is of type {type(value).__name__}; it must be {kind}.")
