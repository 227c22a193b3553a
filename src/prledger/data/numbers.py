"""Parse columns of numbers exactly, so that no tie is created or broken."""

import re
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prledger.config.model import Model
from prledger.io.table import SourceColumn
from prledger.metrics.arrays import FloatArray, IntArray, convert_to_float64
from prledger.metrics.labels import MISSING, normalize_label

NUMBER_PATTERN = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
DECIMAL_COMMA_PATTERN = r"^[+-]?(0?,\d+|\d{4,},\d+|\d+,(\d\d?|\d{4,})|\d+,\d+e.*)$"
DATE_PATTERN = r"^\s*(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d)([ T].*)?$"


def find_true_rows(mask: pa.ChunkedArray) -> IntArray:
    """Return the indices at which `mask` is true. Null counts as false."""
    return np.flatnonzero(pc.fill_null(mask, False).to_numpy(zero_copy_only=False))


def _match_pattern(text: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(text, pattern)


def _has_match(text: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(_match_pattern(text, pattern)).as_py())


def _build_grouped_pattern(separator: str, decimal_mark: str) -> str:
    """Return a pattern for numbers with thousands separators. Both arguments are patterns."""
    return rf"^[+-]?[1-9]\d{{0,2}}({separator}\d{{3}})+({decimal_mark}\d*)?$"


def _normalize_text(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Undo what typing and spreadsheets do to numbers, and turn missing values into nulls."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "\N{MINUS SIGN}", "-")
    text = pc.ascii_lower(pc.utf8_trim_whitespace(text))
    text = pc.if_else(pc.is_in(text, pa.array([*MISSING, "-", "none"])), None, text)
    if pc.all(pc.is_in(text.drop_null(), pa.array(["true", "false"]))).as_py():
        return pc.if_else(pc.equal(text, "true"), "1", "0")
    if pc.all(pc.ends_with(text, "%")).as_py():
        text = pc.replace_substring_regex(text, " ?%$", "e-2")
    if _has_match(text, "[ ']"):
        is_grouped = _match_pattern(text, _build_grouped_pattern("[ ']", "[.,]"))
        text = pc.if_else(is_grouped, pc.replace_substring_regex(text, "[ ']", ""), text)
    return text


def _detect_decimal_mark(column: SourceColumn, text: pa.ChunkedArray) -> str:
    """Infer the decimal mark from the column's values, or raise InputError if it is ambiguous."""
    text_with_commas = text.filter(pc.match_substring(text, ","))
    if not len(text_with_commas):
        return "."
    for mark, separator in ((".", ","), (",", r"\.")):
        is_grouped = _match_pattern(text, _build_grouped_pattern(separator, re.escape(mark)))
        if _has_match(text.filter(is_grouped), f"{separator}.*[.,]"):
            return mark
    if _has_match(text_with_commas, DECIMAL_COMMA_PATTERN):
        return ","
    ambiguous_rows = find_true_rows(_match_pattern(text, _build_grouped_pattern(",", ",")))
    if len(ambiguous_rows):
        raise column.build_error(
            ambiguous_rows,
            "is ambiguous: the comma could be a decimal mark or a thousands separator",
            'Set `decimal: ","` or `decimal: "."` in the config.',
        )
    return "."


def _normalize_separators(
    column: SourceColumn, text: pa.ChunkedArray, decimal: str | None
) -> pa.ChunkedArray:
    """Remove thousands separators, and make the decimal mark a point."""
    mark = decimal or _detect_decimal_mark(column, text)
    separator = "," if mark == "." else "."
    has_separator = pc.match_substring(text, separator)
    if pc.any(has_separator).as_py():
        pattern = _build_grouped_pattern(re.escape(separator), re.escape(mark))
        is_grouped = _match_pattern(text, pattern)
        allows_grouping = decimal or _has_match(text.filter(is_grouped), r"[.,].*[.,]")
        is_invalid = pc.and_not(has_separator, is_grouped) if allows_grouping else has_separator
        if len(rows := find_true_rows(is_invalid)):
            raise column.build_error(
                rows,
                f'is not a number, with "{mark}" as this column\'s decimal mark',
                "Use one decimal mark throughout, and set `decimal` if thousands are grouped.",
            )
        text = pc.replace_substring(text, separator, "")
    return pc.replace_substring(text, ",", ".") if mark == "," else text


def _reject_ambiguous_points(column: SourceColumn) -> None:
    """Raise InputError if "1.234" may mean 1234, in a file with decimal commas or semicolons."""
    grouped_pattern = _build_grouped_pattern(r"\.", r"\.")
    sample = pc.utf8_trim_whitespace(column.values[:100])
    if not pc.all(_match_pattern(sample, rf"^[^.]*$|{grouped_pattern}")).as_py():
        return  # the usual case, decided without scanning the column
    text = pc.utf8_trim_whitespace(column.values)
    rows = find_true_rows(_match_pattern(text, grouped_pattern))
    if not 0 < len(rows) == len(find_true_rows(_match_pattern(text, r"\d[.,]|[.,]\d"))):
        return
    has_small_integers = _has_match(text, r"^[+-]?[1-9]\d\d?$")
    has_ungrouped_thousands = _has_match(text, r"^[+-]?\d{4,}$")
    looks_grouped = has_small_integers and not has_ungrouped_thousands
    if (column.table.separator == ";" and looks_grouped) or column.table.has_decimal_commas():
        raise column.build_error(
            rows,
            "is ambiguous: the point could be a decimal mark or a thousands separator",
            'Set `decimal: "."` or `decimal: ","` in the config.',
        )


def _reject_rounding_ties(
    column: SourceColumn, source_values: pa.ChunkedArray, numbers: FloatArray
) -> None:
    """Raise InputError if distinct values, such as 0 and 1e-400, become one 64-bit float."""
    is_suspect = (numbers == 0) | (numbers >= 2**53) | (numbers <= -(2**53))
    rows = np.flatnonzero(is_suspect)
    if not len(rows) or pa.types.is_floating(source_values.type):
        return
    exact_values: dict[float, Decimal] = {0.0: Decimal(0)}
    suspect_values = source_values.filter(is_suspect)
    for value in pc.unique(suspect_values).to_pylist():
        exact_value = Decimal(re.sub(r"(e[+-]?)\d{9,}", r"\g<1>99999999", str(value)))
        if exact_values.setdefault(float(value), exact_value) != exact_value:
            raise column.build_error(
                rows[find_true_rows(pc.equal(suspect_values, value))],
                "would tie with a different value when stored as a 64-bit float",
                "Supply logarithms or ranks instead.",
            )


def _require_finite(column: SourceColumn, numbers: FloatArray) -> None:
    if np.isinf(numbers).any():
        remedy = "Replace non-finite values with finite ones that rank the same."
        raise column.build_error(np.flatnonzero(np.isinf(numbers)), "is not finite", remedy)


def is_categorical(column: SourceColumn) -> bool:
    """Return whether a feature column holds levels: labelled codes, or no number or date at all.

    A single number makes it numeric, so that a typo cannot turn a measurement into categories.
    """
    if column.labels and set(column.to_text().unique().to_pylist()) <= {"", *column.labels}:
        labels = map(normalize_label, column.labels.values())
        return not all(isinstance(label, float) for label in labels)
    if not pa.types.is_string(column.values.type):
        return False
    distinct_texts = pa.chunked_array([pc.unique(column.values)])
    candidates = pc.replace_substring(_normalize_text(distinct_texts), ",", ".")
    return not (_has_match(candidates, NUMBER_PATTERN) or _has_match(distinct_texts, DATE_PATTERN))


def _parse_text(column: SourceColumn, decimal: str | None, extra_remedy: str) -> FloatArray:
    """Parse a column of text."""
    text = column.values
    try:
        parsed = None if decimal == "," else pc.cast(text, pa.float64())
    except pa.ArrowInvalid:
        parsed = None
    if parsed is None:
        if len(rows := find_true_rows(_match_pattern(text, DATE_PATTERN))):
            remedy = "Supply a number instead, such as the days since a fixed date."
            raise column.build_error(rows, "is a date", remedy)
        text = _normalize_separators(column, _normalize_text(text), decimal)
        if len(rows := find_true_rows(pc.invert(_match_pattern(text, NUMBER_PATTERN)))):
            remedy = "Fix them, or empty them and set `missing: drop` to leave those rows out."
            raise column.build_error(rows, "is not a number", remedy + extra_remedy)
        parsed = pc.cast(pc.replace_substring_regex(text, r"^\+", ""), pa.float64())
    if decimal is None and column.table.separator:
        _reject_ambiguous_points(column)
    numbers: FloatArray = parsed.to_numpy(zero_copy_only=False)
    _require_finite(column, numbers)
    _reject_rounding_ties(column, text, numbers)
    return numbers


def _convert_typed_values(column: SourceColumn, values: pa.ChunkedArray) -> FloatArray:
    """Convert the values of `column` that the file stores as numbers."""
    numbers = convert_to_float64(values.to_numpy(zero_copy_only=False))
    _require_finite(column, numbers)
    _reject_rounding_ties(column, values, numbers)
    return numbers


def parse_numbers(column: SourceColumn, decimal: str | None, extra_remedy: str = "") -> FloatArray:
    """Return the values as floats, with NaN for a missing one. `decimal` applies only to text.

    `extra_remedy` is appended to the error message for text that is not a number.
    """
    if not pa.types.is_string(column.values.type):
        return _convert_typed_values(column, column.values)
    typed_cells = column.table.numeric_cells.get(column.name)
    if typed_cells is None:
        return _parse_text(column, decimal, extra_remedy)
    numbers = _convert_typed_values(column, typed_cells)
    text_column = replace(column, values=pc.if_else(typed_cells.is_null(), column.values, None))
    percent_rows = find_true_rows(_match_pattern(text_column.values, r"%\s*$"))
    if len(percent_rows) and (np.abs(numbers) > 1).any():
        raise column.build_error(
            percent_rows,
            "is a percentage among numbers that are not fractions",
            "Write all of the column's values on one scale.",
        )
    return np.where(np.isnan(numbers), _parse_text(text_column, decimal, extra_remedy), numbers)


def _convert_percentages(numbers: FloatArray) -> FloatArray:
    """Divide by 100 in decimal, since 7.3 / 100 in binary need not be the float nearest 0.073."""
    text = pa.array(numbers, from_pandas=True).cast(pa.string())
    mantissa = pc.replace_substring_regex(text, "e.*", "")
    exponent = pc.replace_substring_regex(text, r"^[^e]*(e\+?)?", "")
    exponent = pc.subtract(pc.if_else(pc.equal(exponent, ""), "0", exponent).cast(pa.int32()), 2)
    scaled_text = pc.binary_join_element_wise(mantissa, exponent.cast(pa.string()), "e")
    fractions: FloatArray = scaled_text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return fractions


def _has_percent_signs(column: SourceColumn) -> bool:
    return pa.types.is_string(column.values.type) and _has_match(column.values, r"[%\x{ff05}]")


def convert_scores(
    model: Model, column: SourceColumn, numbers: FloatArray, rows: IntArray
) -> FloatArray:
    """Put risks on the scale 0 to 1, and check their range. `numbers` are `rows` of `column`."""
    if model.percent and not _has_percent_signs(column):  # with signs, they are fractions already
        numbers = _convert_percentages(numbers)
    if not model.is_risk:
        return numbers
    invalid_rows = np.sort(rows[(numbers < 0) | (numbers > 1)])
    if not len(invalid_rows):
        return numbers
    if model.percent:
        raise column.build_error(
            invalid_rows,
            "is not a percentage from 0 to 100",
            "Correct it, or remove `percent` and `probability` from the model.",
        )
    raise column.build_error(
        invalid_rows,
        "is not a probability",
        "Supply risks from 0 to 1, set `percent: true` on the model if they run from 0 to 100, or "
        "remove `probability: true`.",
    )
