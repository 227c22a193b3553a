"""The parameters that a metric of the registry can declare."""

import math
import re
from dataclasses import dataclass

type ParameterValue = float | str  # a string is a percentage, such as "1%"

PERCENT_SUFFIX = "_percent"  # of the ledger name of a parameter that is given as a percentage


@dataclass(frozen=True)
class Parameter:
    """A required parameter of a metric: a number in (`low`, `high`].

    Attributes
    ----------
    description
        Its description in the ledger.
    name
        What rendered outputs call it.
    relation
        The symbol between its name and its value in a label, if any.
    counts_rows
        It is a whole number of rows, or else a percentage of the rows.
    synonyms
        What else a manuscript may call it.
    """

    description: str
    name: str
    relation: str
    low: float
    high: float
    counts_rows: bool = False
    synonyms: tuple[str, ...] = ()

    def describe_valid_values(self) -> str:
        """Return the values that it accepts, for messages and the manual."""
        if self.counts_rows:
            return "a whole number of rows, such as 100, or a percentage up to 100%, such as 1%"
        return f"a number above {self.low:g} and at most {self.high:g}"

    def is_valid(self, value: ParameterValue) -> bool:
        """Return whether it accepts `value`."""
        if isinstance(value, str):
            match = re.fullmatch(r"([0-9]*\.?[0-9]{1,9})%", value)
            return self.counts_rows and match is not None and 0 < float(match[1]) <= 100
        return self.low < value <= self.high and (not self.counts_rows or value.is_integer())


TOP_PARAMETER = Parameter(
    "number of highest-ranked rows", "top", "", 0, math.inf, counts_rows=True, synonyms=("@",)
)


def split_parameter(key: str, value: ParameterValue) -> tuple[str, float, str]:
    """Return a parameter's name in the ledger, its number, and its unit, which is "%" or empty."""
    if isinstance(value, str):
        return key + PERCENT_SUFFIX, float(value.removesuffix("%")), "%"
    return key, value, ""
