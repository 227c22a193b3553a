"""The result of one step of `prledger update`."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class ChangeSet:
    """New file contents, and the messages about them.

    Attributes
    ----------
    contents
        The new content of each existing file that changes.
    summary
        What was changed.
    failures
        What the author must correct by hand. Any of these gives exit status 1.
    warnings
        What the author must review. Any of these gives exit status 3.
    """

    contents: dict[Path, bytes] = field(default_factory=dict)
    summary: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
