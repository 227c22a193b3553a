"""Read NumPy .npy files. Numbers keep their types."""

import io
from tokenize import TokenError

import numpy as np
import pyarrow as pa

from prledger.errors import InputError
from prledger.io.formats.header import MissingHeaderError, locate_columns
from prledger.io.formats.parquet import build_typed_table
from prledger.io.formats.request import ReadRequest
from prledger.io.table import SourceTable


def read_npy(data: bytes, request: ReadRequest) -> SourceTable:
    """Read an array of one or two dimensions, whose columns `request.header` names."""
    file_name, header = request.file_name, list(request.header or ())
    stream = io.BytesIO(data)
    try:
        array = np.load(stream, allow_pickle=False)
    except ValueError, EOFError, MemoryError, SyntaxError, TokenError:
        raise InputError(
            f"{file_name} is a damaged NumPy .npy file, or holds pickled objects, which are never "
            "loaded.\nSave an array of numbers, or save the table as CSV."
        ) from None
    if stream.tell() < len(data) and request.rejects_ambiguous_sources:
        raise InputError(
            f"{file_name} continues after its first array, of shape {array.shape}, as when np.save "
            "is called repeatedly on one open file. Such arrays could be batches, columns or "
            "repeats.\nJoin batches with np.concatenate or columns with np.column_stack, and save "
            "once. Save each repeat in a file of its own."
        )
    if array.ndim not in (1, 2) or array.dtype.kind not in "biufU" or array.dtype == np.longdouble:
        raise InputError(
            f"{file_name} holds {array.dtype} values in the shape {array.shape}.\n"
            "Save numbers with a row per subject and a column per score, and a file per repeat."
        )
    array = array[:, None] if array.ndim == 1 else array
    if not header or len(header) != array.shape[1]:
        raise MissingHeaderError(
            f"{file_name} is a NumPy .npy file of {len(array)} rows and {array.shape[1]} columns, "
            f"and `header` names {len(header)}.\nName each column, in order, in the data set's "
            "`header`, or save the table as CSV."
        )
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    column_indices = locate_columns(header, request.column_names, file_name)
    columns = {name: pa.array(array[:, index]) for name, index in column_indices.items()}
    return build_typed_table(file_name, header, [pa.table(columns)])
