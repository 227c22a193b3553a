"""Read the `--supplied` CSV file, which lists results from other software."""

import math
from pathlib import Path

from prledger.errors import InputError, format_examples, quote_value
from prledger.io.files import decode_text, read_bytes
from prledger.ledger.measures import StatisticKey
from prledger.ledger.schema import Entry, EntrySource, Ledger
from prledger.manuscript.links import NOT_OURS, UNDECIDED, UNVERIFIED
lazy from prledger.io.formats.delimited import read_delimited

MAX_FILE_BYTES = 2**24
RESERVED_IDS = (UNDECIDED, NOT_OURS, UNVERIFIED)
COLUMN_NAMES = ["id", "value"]
SUPPLIED_DESCRIPTION = "Supplied by the authors, and not audited."


def is_supplied(entry: Entry) -> bool:
    """Return whether an entry comes from a supplied file and not from the ledger."""
    return entry.description == SUPPLIED_DESCRIPTION


def read_supplied_entries(path: Path, ledger: Ledger) -> dict[str, Entry]:
    """Return the file's entries by id. An id must be unique, and absent from `ledger`."""
    text = decode_text(read_bytes(path, MAX_FILE_BYTES), path.name)[0]
    table = read_delimited(text, path.name, COLUMN_NAMES)
    if not len(table.header) == len(table.columns) == len(COLUMN_NAMES):
        raise InputError(f"{path.name}: the first line must be the header id,value.")
    entries: dict[str, Entry] = {}
    rows = zip(*(table.columns[name].to_pylist() for name in COLUMN_NAMES), strict=True)
    for row_index, row in enumerate(rows):
        entry_id, display = ((cell or "").strip() for cell in row)
        if not _is_finite_number(display):
            raise InputError(
                f"{path.name}, line {table.get_line_number(row_index)}: "
                f"{format_examples([entry_id, display])} is not an id and a number.\n"
                "Write the number with a decimal point, as in age_mean,63.2."
            )
        if entry_id in entries or entry_id in ledger.by_id or entry_id in RESERVED_IDS:
            raise InputError(
                f"{path.name}, line {table.get_line_number(row_index)}: "
                f"the id {quote_value(entry_id)} is taken.\nRename it."
            )
        entries[entry_id] = Entry(
            id=entry_id,
            value=float(display),
            display=display,
            source=EntrySource("csv", f"{path.name}#{entry_id}"),
            description=SUPPLIED_DESCRIPTION,
            check="source",
            # A coefficient can be any real number, and needs no data set or model.
            about=StatisticKey("coef", None, term=entry_id),
        )
    return entries


def _is_finite_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
