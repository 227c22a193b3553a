"""Read a data frame that R's `saveRDS` wrote. No R code is evaluated."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rdata.conversion import convert_char
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectType, parse_data

from prledger.errors import InputError
from prledger.io.formats.header import locate_columns
from prledger.io.formats.parquet import build_typed_table
from prledger.io.formats.request import ReadRequest
from prledger.io.formats.value_labels import attach_value_labels
from prledger.io.table import SourceTable

NUMERIC_TYPES = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL)
INTEGER64_NA = -(2**63)
SECONDS_PER_UNIT = {"Date": 86_400, "POSIXct": 1}


def _expand_deferred_strings(state: RObject) -> tuple[Any, Any]:
    """Expand a lazy `as.character(numbers)`. rdata alone would turn NA into text."""
    numbers = state.value[0]
    is_missing = np.isnan(np.ma.filled(numbers.value.astype(np.float64), np.nan))
    filled_numbers = replace(numbers, value=np.where(is_missing, 0, numbers.value))
    filled_state = replace(state, value=(filled_numbers, state.value[1]))
    info, strings = DEFAULT_ALTREP_MAP[b"deferred_string"](filled_state)
    for index in np.flatnonzero(is_missing):
        strings[index].value = None
    return info, strings


def _get_attributes(vector: RObject) -> dict[str, RObject]:
    """Return the attributes of `vector` by name."""
    attributes = {}
    node = vector.attributes
    while node is not None and node.tag is not None:
        symbol = node.tag.referenced_object or node.tag
        attributes[symbol.value.value.decode()], node = node.value
    return attributes


def _decode_strings(vector: RObject | None, encoding: str) -> list[Any]:
    """Return a character vector, with None for NA. `encoding` applies to unmarked strings."""
    strings = [] if vector is None else vector.value
    return [convert_char(string, default_encoding=encoding) for string in strings]


def _convert_storage(vector: RObject, encoding: str) -> pa.Array:
    """Convert an atomic vector without regard to its class. NA and NaN become null."""
    if vector.info.type == RObjectType.STR:
        return pa.array(_decode_strings(vector, encoding), pa.string())
    values = np.ma.getdata(vector.value)
    is_missing = np.isnan(values) if values.dtype.kind == "f" else np.ma.getmaskarray(vector.value)
    return pa.array(values, mask=is_missing)


def _mask_declared_missing(
    values: pa.Array, attributes: dict[str, RObject], encoding: str
) -> pa.Array:
    """Set to null the values that haven records as missing in SPSS."""
    if "na_values" in attributes:
        codes = _convert_storage(attributes["na_values"], encoding).cast(values.type)
        values = pc.if_else(pc.is_in(values, codes), None, values)
    if "na_range" in attributes:
        low, high = attributes["na_range"].value.tolist()
        is_code = pc.and_(pc.greater_equal(values, low), pc.less_equal(values, high))
        values = pc.if_else(is_code, None, values)
    return values


def _convert_column(vector: RObject, row_count: int, encoding: str) -> pa.Array:
    """Convert a column by its class. A list or a matrix gets a nested type, which is rejected."""
    is_atomic = vector.info.type in (*NUMERIC_TYPES, RObjectType.STR)
    if not is_atomic or len(vector.value) != row_count:
        return pa.nulls(row_count, pa.list_(pa.null()))
    attributes = _get_attributes(vector)
    classes = _decode_strings(attributes.get("class"), encoding)
    if "integer64" in classes:  # bit64 stores the bits of an integer in a double
        integers = vector.value.view(np.int64)
        return pa.array(integers, mask=integers == INTEGER64_NA)
    values = _convert_storage(vector, encoding)
    if "factor" in classes:
        return _convert_storage(attributes["levels"], encoding).take(pc.subtract(values, 1))
    if "difftime" in classes:
        return pa.nulls(row_count, pa.duration("s"))  # rejected, since its unit varies
    for class_name in SECONDS_PER_UNIT.keys() & classes:
        microseconds = pc.multiply(values, SECONDS_PER_UNIT[class_name] * 1e6)
        return microseconds.cast(pa.int64(), safe=False).cast(pa.timestamp("us"))
    return _mask_declared_missing(values, attributes, encoding)


def _get_value_labels(vector: RObject, encoding: str) -> dict[Any, str]:
    """Return the label of each code of a column that haven imported."""
    codes = _get_attributes(vector).get("labels")
    if codes is None or "names" not in (attributes := _get_attributes(codes)):
        return {}
    labels = _decode_strings(attributes["names"], encoding)
    pairs = zip(_convert_storage(codes, encoding).to_pylist(), labels, strict=True)
    return {code: label for code, label in pairs if code is not None and label}


def _count_rows(row_names: RObject) -> int:
    """Return the length of `row_names`, which R abbreviates as c(NA, -n) if they are 1 to n."""
    is_compact = row_names.info.type == RObjectType.INT and np.ma.is_masked(row_names.value)
    return abs(int(row_names.value[1])) if is_compact else len(row_names.value)


def _convert_frame(frame: RObject, request: ReadRequest, encoding: str) -> SourceTable:
    """Convert the requested columns of a data frame, tibble or data.table."""
    file_name, attributes = request.file_name, _get_attributes(frame)
    if "data.frame" not in _decode_strings(attributes.get("class"), encoding):
        raise InputError(
            f"{file_name} is an RDS file that holds no data frame.\n"
            "Save the predictions alone, as in saveRDS(as.data.frame(predictions), path)."
        )
    header = [name or "" for name in _decode_strings(attributes["names"], encoding)]
    column_indices = locate_columns(header, request.column_names, file_name)
    vectors = {name: frame.value[index] for name, index in column_indices.items()}
    row_count = _count_rows(attributes["row.names"])
    columns = {name: _convert_column(vectors[name], row_count, encoding) for name in vectors}
    table = build_typed_table(file_name, header, [pa.table(columns)])
    labels = {name: _get_value_labels(vector, encoding) for name, vector in vectors.items()}
    return attach_value_labels(table, labels)


def read_rds(data: bytes, request: ReadRequest) -> SourceTable:
    """Read a decompressed RDS file. Factors become their levels, and NA becomes null."""
    constructors = {**DEFAULT_ALTREP_MAP, b"deferred_string": _expand_deferred_strings}
    try:
        parsed = parse_data(data, extension=".rds", altrep_constructor_dict=constructors)
        encoding = request.encoding or parsed.extra.encoding or "utf_8"
        return _convert_frame(parsed.object, request, encoding)
    except InputError, MemoryError:
        raise
    except Exception as error:  # rdata raises many exception types on a damaged file
        remedy = (
            "Set `encoding`." if isinstance(error, UnicodeError) else "Save it again, or as CSV."
        )
        raise InputError(
            f"{request.file_name} is not a readable RDS file ({error!r}).\n{remedy}"
        ) from None
