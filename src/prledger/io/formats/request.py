"""The arguments that every format's reader takes."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ReadRequest:
    """What to read from one file.

    Attributes
    ----------
    file_name
        The file's name, for messages.
    column_names
        The columns to read. Those that the file lacks are left out of the result.
    sheet
        The worksheet, if the user chose one.
    encoding
        The text encoding, if the user chose one.
    header
        The names of all columns, which replace any header in a text file.
    rejects_ambiguous_sources
        False in the audit of an earlier release's outputs, to read the file as that release did.
    """

    file_name: str
    column_names: Sequence[str]
    sheet: str | None = None
    encoding: str | None = None
    header: Sequence[str] | None = None
    rejects_ambiguous_sources: bool = True
