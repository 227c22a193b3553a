"""The base class and the field types that every config section uses."""

from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
)

from prledger.errors import quote_value
from prledger.io.text import is_printable


class Section(BaseModel):
    """The base of every config section: immutable, and with no unknown keys."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


def normalize_single_line(text: str) -> str:
    """Collapse the white space in `text`. Raises ValueError for a control character."""
    line = " ".join(text.split())
    if not is_printable(line):
        raise ValueError(f"{quote_value(text)} holds a control character")
    return line


Words = Annotated[str, Field(max_length=300), AfterValidator(normalize_single_line)]
Name = Annotated[str, Field(min_length=1, max_length=300)]
Listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Proportion = Annotated[float, Field(gt=0, lt=1)]
