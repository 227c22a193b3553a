"""Decide whether the setting `header` replaces the first line of a text table, or precedes it."""

from collections.abc import Sequence

from prledger.errors import InputError, format_examples
from prledger.io.formats.header import normalize_column_name
from prledger.metrics.labels import normalize_label

type Rows = Sequence[Sequence[str]]


def _has_configured_names(cells: Sequence[str], names: Sequence[str], location: str) -> bool:
    """Return whether `cells` has one of `names`. Raise InputError if it is in another column."""
    name_keys = [None if name.isdecimal() else normalize_column_name(name) for name in names]
    cell_keys = [normalize_column_name(cell.lstrip("#")) for cell in cells]
    pairs = zip(cell_keys, name_keys, strict=True)
    if any(cell_key in name_keys and cell_key != name_key for cell_key, name_key in pairs):
        raise InputError(
            f"{location}: the file's own header is {format_examples(cells)}, and `header` lists "
            "those names in another order.\nRemove `header`, or list the names in the file's order."
        )
    return any(key in name_keys for key in cell_keys)


def _is_text_header(cells: Sequence[str], columns: Rows) -> bool:
    """Return whether `cells` has no number and no value of its column, but heads some numbers."""
    heads_numbers = False
    for cell, column in zip(cells, columns, strict=True):
        heading, values = normalize_label(cell), list(map(normalize_label, column))
        if heading is None:
            continue
        if isinstance(heading, float) or heading in values:
            return False
        number_count = sum(isinstance(value, float) for value in values)
        heads_numbers |= 2 * number_count > len(values) - values.count(None)
    return heads_numbers


def _is_default_header(cells: Sequence[str], columns: Rows, location: str) -> bool:
    """Return whether `cells` is pandas's 0, 1, 2. Raise InputError if it could equally be data."""
    numbered_cells = list(cells if cells[0] else cells[1:])  # the index has an empty name
    if numbered_cells != list(map(str, range(len(numbered_cells)))):
        return False
    is_unlike_column = any(
        cell and column and not any(value.strip().lstrip("-").isdecimal() for value in column)
        for cell, column in zip(cells, columns, strict=True)
    )
    if is_unlike_column == (len(cells) > 2):
        return is_unlike_column
    raise InputError(
        f"{location}: {format_examples(cells)} could be a row of data, or pandas's default "
        "header.\nIf it is a header, delete the line. If it is data, write its 0 as 0.0."
    )


def is_own_header(
    cells: Sequence[str], rows_below: Rows, names: Sequence[str], location: str
) -> bool:
    """Return whether `cells`, a file's first row, is a header that `names` replaces."""
    full_rows = [row for row in rows_below if len(row) == len(cells)]
    columns = [[row[index] for row in full_rows] for index in range(len(cells))]
    return (
        _has_configured_names(cells, names, location)
        or _is_text_header(cells, columns)
        or _is_default_header(cells, columns, location)
    )
