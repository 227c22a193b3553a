"""Find the variable that `WEIGHT BY` stored in an SPSS header, which pyreadstat does not report."""

import struct
from collections.abc import Sequence

LAYOUT_CODE_OFFSET, WEIGHT_INDEX_OFFSET, HEADER_BYTES = 64, 76, 176
VARIABLE_RECORD_BYTES = 32


def find_weight_variable(data: bytes, numeric_names: Sequence[str]) -> str | None:
    """Return the weight variable of a valid .sav file whose numeric variables are `numeric_names`.

    The header gives the number of the weight's variable record. A string takes a record for every
    eight bytes, so this counts only the numeric records up to that one.
    """
    byte_order = "<" if data[LAYOUT_CODE_OFFSET] else ">"
    (record_number,) = struct.unpack_from(f"{byte_order}i", data, WEIGHT_INDEX_OFFSET)
    offset, numeric_count, width = HEADER_BYTES, 0, None
    for _ in range(record_number):
        record_type, width, has_label, missing_count = struct.unpack_from(
            f"{byte_order}4i", data, offset
        )
        if record_type != 2:
            return None
        offset += VARIABLE_RECORD_BYTES
        if has_label:
            (label_bytes,) = struct.unpack_from(f"{byte_order}i", data, offset)
            offset += 4 + (label_bytes + 3) // 4 * 4
        offset += 8 * abs(missing_count)
        numeric_count += width == 0
    return numeric_names[numeric_count - 1] if width == 0 else None
