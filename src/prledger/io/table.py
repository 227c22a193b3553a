"""The requested columns of a user's file, before parsing, with the location of each value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from prledger.errors import InputError, quote_value
from prledger.io.limits import MAX_ROWS

MAX_BYTES = 16 * 2**30
MAX_EXPANSION_RATIO = 250  # of a compressed file that expands beyond MIN_EXPANSION_LIMIT
MIN_EXPANSION_LIMIT = 2**28


@dataclass(frozen=True)
class SourceTable:
    """The requested columns of one file, as its reader returns them.

    Attributes
    ----------
    name
        The file's name, as messages give it.
    header
        Every column name in the file, requested or not.
    columns
        The values of each requested column that the file has, by its requested name.
    get_line_number
        Maps a row index to its line or row number in the file. This may rescan the file.
    unit
        What messages call that number: "line" or "row".
    separator
        The delimiter, if the file is delimited text.
    notes
        Remarks for the run's summary.
    numeric_cells
        For a text column, the cells that the file stores as numbers. The others are null.
    labels
        For a column with value labels, the label of each code, with the code as text.
    has_nulls
        Whether the format has a native null, in which case "NA" is an ordinary value.
    has_decimal_commas
        Returns whether any field of the file is a number with a comma.
    weight_column
        The column by which the file itself says that its rows are weighted.
    get_file_name
        If the table joins several files, maps a row index to the name of its file.
    """

    name: str
    header: list[str]
    columns: dict[str, pa.ChunkedArray]
    get_line_number: Callable[[int], int]
    unit: str = "line"
    separator: str | None = None
    notes: tuple[str, ...] = ()
    numeric_cells: dict[str, pa.ChunkedArray] = field(default_factory=dict)
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    has_nulls: bool = False
    has_decimal_commas: Callable[[], bool] = lambda: False
    weight_column: str | None = None
    get_file_name: Callable[[int], str] | None = None

    def __post_init__(self) -> None:
        """Reject a table that has no rows, or too many."""
        row_counts = {len(column) for column in self.columns.values()}
        if 0 in row_counts:
            raise InputError(f"{self.name} has a header but no data rows.")
        validate_row_count(max(row_counts, default=0), self.name)

    def take_rows(self, row_indices: Any) -> SourceTable:
        """Return the given rows, which keep their line numbers."""
        get_original_line_number, get_file_name = self.get_line_number, self.get_file_name
        return replace(
            self,
            columns={name: values.take(row_indices) for name, values in self.columns.items()},
            numeric_cells={
                name: values.take(row_indices) for name, values in self.numeric_cells.items()
            },
            get_line_number=lambda index: get_original_line_number(int(row_indices[index])),
            get_file_name=get_file_name and (lambda index: get_file_name(int(row_indices[index]))),
        )

    def get_column(self, name: str) -> SourceColumn:
        """Return a column, or raise InputError if it holds lists, records or durations."""
        column = SourceColumn(self, name, self.columns[name])
        if pa.types.is_nested(column.values.type):
            raise InputError(
                f"{column.describe_location()} holds lists or records, not single values.\n"
                "Save the one that you need, such as the positive class's score, as its own column."
            )
        if pa.types.is_duration(column.values.type):
            raise InputError(
                f"{column.describe_location()} holds durations.\nSave them as a number of days."
            )
        return column


@dataclass(frozen=True)
class SourceColumn:
    """One column of a `SourceTable`."""

    table: SourceTable
    name: str
    values: pa.ChunkedArray

    @property
    def labels(self) -> dict[str, str]:
        """The value label of each code, if the file defines any."""
        return self.table.labels.get(self.name, {})

    def to_text(self) -> pa.ChunkedArray:
        """Convert the values to strings: 1021.0 becomes "1021", and a null or NaN becomes ""."""
        values = self.values
        if not pa.types.is_floating(values.type):
            return pc.fill_null(values.cast(pa.string()), "")
        doubles = values.cast(pa.float64())
        is_integer = pc.and_(
            pc.equal(pc.floor(doubles), doubles), pc.less(pc.abs(doubles), 2.0**63)
        )
        integer_text = pc.if_else(is_integer, doubles, None).cast(pa.int64()).cast(pa.string())
        text = pc.coalesce(integer_text, values.cast(pa.string()))
        return pc.fill_null(pc.if_else(pc.is_nan(doubles), None, text), "")

    def describe_location(self, row_index: int | None = None) -> str:
        """Name the file, the line of `row_index` if that is given, and this column."""
        parts = [self.table.name]
        if row_index is not None:
            if self.table.get_file_name:
                parts = [self.table.get_file_name(row_index)]
            parts.append(f"{self.table.unit} {self.table.get_line_number(row_index)}")
        return ", ".join([*parts, f"column {quote_value(self.name)}"])

    def build_error(self, row_indices: Any, cause: str, remedy: str) -> InputError:
        """Build an error that quotes the first invalid row's value, followed by `cause`."""
        first_index = int(row_indices[0])
        value = self.values[first_index].as_py()
        subject = "an empty cell" if value is None or not str(value).strip() else quote_value(value)
        count = f" ({len(row_indices)} such {self.table.unit}s)" if len(row_indices) > 1 else ""
        location = self.describe_location(first_index)
        return InputError(f"{location}: {subject} {cause}{count}.\n{remedy}")


def get_expansion_limit(compressed_data: bytes) -> int:
    """Return the number of bytes to which `compressed_data` may decompress."""
    return min(MAX_BYTES, max(MIN_EXPANSION_LIMIT, MAX_EXPANSION_RATIO * len(compressed_data)))


def validate_row_count(row_count: int, file_name: str) -> None:
    """Raise InputError if `row_count` exceeds `MAX_ROWS`."""
    if row_count > MAX_ROWS:
        raise InputError(f"{file_name} has more than the limit of {MAX_ROWS:,} rows.")


def build_text_column(cells: Sequence[str | None]) -> pa.ChunkedArray:
    """Convert `cells` to an Arrow column of strings."""
    return pa.chunked_array([cells], pa.string())
