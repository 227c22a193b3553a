"""Write large numeric tables as CSV, with every float in a form that parses back exactly."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from prledger.io.files import format_csv
from prledger.metrics.arrays import FloatArray

BLOCK_ROWS = 2**17
MAX_BUFFERED_BLOCKS = 8  # bounds the formatted text that is held in memory


def _has_many_duplicates(values: FloatArray) -> bool:
    """Return whether `values` is large, and a sample of it is mostly duplicates."""
    sample = values[:: max(1, len(values) // 50_000)]
    return len(values) > BLOCK_ROWS and len(np.unique(sample)) < len(sample) / 3


def format_floats(values: FloatArray, decimals: int | None) -> Any:
    """Prepare a column for `write_csv`, with exactly `decimals` decimals if that is given.

    Duplicate values are dictionary-encoded, so that each is formatted only once.
    """
    if decimals is None and not _has_many_duplicates(values):
        return values
    encoded = pa.array(values).dictionary_encode()
    if decimals is None:
        strings = encoded.dictionary.cast(pa.string())
    else:
        strings = pa.array(f"{value:.{decimals}f}" for value in encoded.dictionary.to_pylist())
    return pa.DictionaryArray.from_arrays(encoded.indices, strings)


def _format_block(quoting_style: str, block: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(
        include_header=False, batch_size=16384, quoting_style=quoting_style
    )
    pyarrow.csv.write_csv(block, sink, options)
    return sink.getvalue()


def iter_formatted_blocks(table: pa.Table, quoting_style: str) -> Iterator[pa.Buffer]:
    """Yield the rows of `table` as CSV in pyarrow's `quoting_style`, formatted by two threads."""
    with ThreadPoolExecutor(2) as executor:
        blocks = (table.slice(start, BLOCK_ROWS) for start in range(0, len(table), BLOCK_ROWS))
        format_block = partial(_format_block, quoting_style)
        yield from executor.map(format_block, blocks, buffersize=MAX_BUFFERED_BLOCKS)


def write_csv(path: Path, header: Sequence[str], parts: Iterable[Sequence[Any]]) -> None:
    """Write the rows of each part, a list of columns, under one header.

    Values are never quoted, so none may contain a comma, a quote or a line break.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as stream:
        stream.write(format_csv([header]).encode())
        for columns in parts:
            table = pa.table(list(columns), names=list(map(str, range(len(header)))))
            stream.writelines(iter_formatted_blocks(table, "none"))
    pa.default_memory_pool().release_unused()
