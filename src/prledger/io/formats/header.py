"""Find a table's header row, and the requested columns in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from prledger.errors import InputError, format_examples, quote_value, suggest_nearest
from prledger.metrics.labels import normalize_label, normalize_text

HEADER_SEARCH_ROWS = 100


class MissingHeaderError(InputError):
    """Report that the columns of a file have no names."""


@dataclass(frozen=True)
class HeaderCandidate:
    """A row that might be the header.

    `origin` is the separator that split the row, or the name of its worksheet.
    """

    origin: str
    line_number: int
    cells: list[str]


def normalize_column_name(name: str) -> str:
    """Return the key by which names are matched, ignoring case, whitespace and underscores."""
    return re.sub(r"[\s_]+", "", normalize_text(name))


def count_matching_names(cells: Sequence[str], column_names: Iterable[str]) -> int:
    """Count the `column_names` that occur among `cells`, after normalisation."""
    keys = set(map(normalize_column_name, cells))
    return sum(normalize_column_name(name) in keys for name in column_names)


def _is_data_row(cells: Sequence[str], rows_below: Sequence[Sequence[str]]) -> bool:
    """Return whether `cells` has a number above every numeric column, and resembles no header."""
    numeric_cells: list[float] = []
    has_fractions_below = has_category_heading = False
    for index, cell in enumerate(cells):
        heading = normalize_label(cell)
        values = [normalize_label(row[index]) for row in rows_below if index < len(row)]
        numbers = [value for value in values if isinstance(value, float)]
        if isinstance(heading, float):
            numeric_cells.append(heading)
            has_fractions_below |= not all(number.is_integer() for number in numbers)
        elif heading is not None:
            if 2 * len(numbers) > len(values) - values.count(None):
                return False
            has_category_heading |= heading not in values and 2 * len(set(values)) <= len(values)
    is_range = len(numeric_cells) > 1 and numeric_cells == list(range(len(numeric_cells)))
    if is_range and has_fractions_below:  # pandas's default column names: 0, 1, 2
        return False
    if has_category_heading and all(number.is_integer() for number in numeric_cells):
        return False
    return bool(numeric_cells)


def _guess_header(candidates: Sequence[HeaderCandidate]) -> HeaderCandidate:
    """Choose the row that most resembles a header, when none has a requested name.

    A header has several cells, some of them text, and as many as the rows around it. This keeps
    a title that was split at its spaces from being chosen.
    """
    width_counts = Counter((row.origin, len(row.cells)) for row in candidates)

    def score_candidate(row: HeaderCandidate) -> tuple[bool, int]:
        width = len(row.cells)
        similar_count = width_counts[row.origin, width] + width_counts[row.origin, width + 1]
        filled_cells = [cell for cell in row.cells if cell.strip()]
        text_count = sum(isinstance(normalize_label(cell), str) for cell in filled_cells)
        is_tabular = len(filled_cells) > 1 and similar_count > 1
        return is_tabular, min(text_count, 2) * similar_count * min(len(filled_cells), 3)

    return max(candidates, key=score_candidate)


def _choose_header(
    candidates: Sequence[HeaderCandidate], column_names: Sequence[str]
) -> HeaderCandidate:
    """Choose the first row that has the most `column_names`."""
    best_row, best_count = None, 0
    for row in candidates if column_names else ():
        match_count = count_matching_names(row.cells, column_names)
        if match_count == len(column_names):
            return row
        if match_count > best_count:
            best_row, best_count = row, match_count
    return best_row or _guess_header(candidates)


def find_header(
    candidates: Sequence[HeaderCandidate], column_names: Sequence[str], file_name: str
) -> HeaderCandidate:
    """Return the header row. Reject a row of data in its position, since that row would be lost."""
    if not candidates:
        raise InputError(f"{file_name} is empty.")
    header = _choose_header(candidates, column_names)
    rows_below = [
        row.cells
        for row in candidates
        if row.origin == header.origin and row.line_number > header.line_number
    ]
    if rows_below and _is_data_row(header.cells, rows_below):
        raise MissingHeaderError(
            f"{file_name}, line {header.line_number}: there is no header, for "
            f"{format_examples(header.cells)} looks like data.\nAdd a first line that names the "
            "columns, such as y,score, or list them in the data set's `header`. If these are the "
            "names, start one of the numeric ones with a letter."
        )
    return header


def locate_columns(
    header: Sequence[str], column_names: Iterable[str], location: str
) -> dict[str, int]:
    """Map each of `column_names` that `header` has to its index.

    An exact match takes precedence over a normalised one. Two equal matches raise InputError.
    """
    indices_by_key = defaultdict[str, list[int]](list)
    for index, cell in enumerate(header):
        indices_by_key[normalize_column_name(cell)].append(index)
    column_indices = {}
    for name in column_names:
        loose_indices = indices_by_key[normalize_column_name(name)]
        exact_indices = [index for index in loose_indices if header[index].strip() == name.strip()]
        indices = exact_indices or loose_indices
        if len(indices) > 1:
            numbers = " and ".join(str(index + 1) for index in indices[:5])
            raise InputError(
                f"{location}: duplicate column name {quote_value(name)}, in columns {numbers}.\n"
                "Rename or remove all but one."
            )
        if indices:
            column_indices[name] = indices[0]
    return column_indices


def build_missing_column_error(name: str, header: Sequence[str], location: str) -> InputError:
    """Build the error for a column that `header` lacks, with the nearest name as a suggestion."""
    names = [cell.strip() for cell in header if cell.strip()]
    return InputError(
        f"{location}: there is no column {quote_value(name)}.{suggest_nearest(name, names)}\n"
        f"The columns are {format_examples(names, 30)}."
        + ("" if "".join(names).isascii() else " If they look garbled, set `encoding`.")
    )
