"""The results of the checks that `prledger check` runs beside the status of each number."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """One problem. A `severity` of "review" is listed, and does not affect the verdict."""

    location: str
    message: str
    severity: Literal["failed", "incomplete", "review"]

    def __str__(self) -> str:
        """Format the location and the message."""
        return f"{self.location}: {self.message}"


@dataclass(frozen=True)
class Findings:
    """The result of one check. `coverage` maps a plural noun to its checked and total counts."""

    problems: list[Finding] = field(default_factory=list)
    coverage: dict[str, tuple[int, int]] = field(default_factory=dict)
