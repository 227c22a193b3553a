"""Settings that list names from the data, or map each of them to the name that outputs show."""

from typing import Annotated

from pydantic import AfterValidator, Field

from prledger.config.section import Listed, Name, Words
from prledger.errors import quote_value

DisplayName = Annotated[Words, Field(pattern=r"\S")]


def get_display_names(names: list[str] | dict[str, str]) -> dict[str, str]:
    """Return the display names by the data's name. A list has none."""
    return dict(names) if isinstance(names, dict) else {}


def _reject_shared_display_names(display_names: dict[str, str]) -> dict[str, str]:
    """Raise ValueError if two keys of `display_names` have the same display name."""
    first_names: dict[str, str] = {}
    for name, display_name in display_names.items():
        first_name = first_names.setdefault(display_name, name)
        if first_name != name:
            raise ValueError(
                f"{quote_value(first_name)} and {quote_value(name)} both have the display name "
                f"{quote_value(display_name)}; give each its own"
            )
    return display_names


# Either form iterates over the data's names, in order.
NamesWithDisplay = Annotated[
    list[Name] | Annotated[dict[Name, DisplayName], AfterValidator(_reject_shared_display_names)],
    Listed,
]
