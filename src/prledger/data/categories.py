"""Parse columns of labels, levels and ids."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prledger.errors import InputError, format_examples, quote_value
from prledger.io.table import SourceColumn
from prledger.io.text import is_printable
from prledger.metrics.arrays import BoolArray, IntArray
from prledger.metrics.labels import MISSING, NO_VALUE, normalize_text

MISSING_LEVEL = "(missing)"
POOLED_LEVEL = "(pooled)"
GENERATED_LEVELS = (POOLED_LEVEL, MISSING_LEVEL)
MAX_LEVELS = 200
MAX_NAME_LENGTH = 200
MAX_MISSING_MARKER_LENGTH = 8
LEVEL_SAMPLE_SIZE = 4096  # rows, which usually show that every level is in use
WORD_PATTERN = re.compile(r"\b[^\W\d_]{3,}\b")


@dataclass(frozen=True)
class Categorical:
    """A column of levels.

    Attributes
    ----------
    codes
        Each row's index into `names`, or -1 where the value is missing.
    names
        The name of each level.
    """

    codes: IntArray
    names: list[str]

    def take_rows(self, rows: IntArray | slice) -> Categorical:
        """Return the column of `rows`, with only the levels that they use."""
        column = Categorical(self.codes[rows], self.names)
        is_used = np.zeros(len(self.names) + 1, np.bool_)
        is_used[column.codes[:LEVEL_SAMPLE_SIZE]] = True
        if not is_used[:-1].all():
            is_used[column.codes] = True
        return column.reorder_levels(np.flatnonzero(is_used[:-1]).tolist())

    def reorder_levels(self, order: list[int]) -> Categorical:
        """Return the column with the levels whose codes `order` lists. Others become missing."""
        if order == list(range(len(self.names))):
            return self
        new_codes = np.full(len(self.names) + 1, -1, np.int32)
        new_codes[order] = np.arange(len(order))
        return Categorical(new_codes[self.codes], [self.names[code] for code in order])

    def rename_levels(self, names: list[str]) -> Categorical:
        """Return the column with one of `names` for each level. Levels given one name merge."""
        new_codes = {name: code for code, name in enumerate(dict.fromkeys(names))}
        if len(new_codes) == len(names):
            return Categorical(self.codes, names)
        lookup = np.array([*(new_codes[name] for name in names), -1], np.int32)
        return Categorical(lookup[self.codes], list(new_codes))

    def sort_levels(self) -> Categorical:
        """Return the column with its levels in natural order, in which 2 precedes 10."""
        sort_keys = [_build_natural_sort_key(name) for name in self.names]
        return self.reorder_levels(sorted(range(len(sort_keys)), key=sort_keys.__getitem__))


def _build_natural_sort_key(name: str) -> list[str | int]:
    """Split `name` into alternating text and integers."""
    parts = re.split(r"([0-9]{1,18})", normalize_text(name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def validate_level_count(column: Categorical, location: str) -> None:
    """Raise InputError if `column` has more than `MAX_LEVELS` levels."""
    if len(column.names) > MAX_LEVELS:
        raise InputError(
            f"{location} has {len(column.names)} levels, and the limit is {MAX_LEVELS}.\n"
            "Group its values into fewer categories."
        )


def find_unusable_names(names: Iterable[str]) -> list[str]:
    """Return the level names that are too long or not printable."""
    return [name for name in names if not is_printable(name) or len(name) > MAX_NAME_LENGTH]


def validate_level_names(column: Categorical, location: str) -> None:
    """Raise InputError if a level's name cannot be written to the outputs."""
    if names := find_unusable_names(column.names):
        raise InputError(f"{location}: {format_examples(names)} is too long or not printable.")


def _fold_word_case(match: re.Match[str]) -> str:
    """Case-fold a word, unless its mixed case suggests a code."""
    word = match[0]
    return word.casefold() if word.islower() or word.isupper() or word.istitle() else word


def normalize_level(name: str, letter_case: str | None = "ignore") -> str:
    """Return a key that all spellings of a level share. Spacing and a final ".0" never matter.

    If `letter_case` is None, case is ignored only in words, as in "Male" and "male". In a code,
    such as the genotypes "Aa" and "aa", it may carry the meaning.
    """
    if letter_case == "ignore":
        key = normalize_text(name)
    else:
        key = " ".join(unicodedata.normalize("NFKC", name).split())
    if letter_case is None:
        key = WORD_PATTERN.sub(_fold_word_case, key)
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", key) if key.endswith("0") else key


def _reject_case_variants(column: SourceColumn, levels: Categorical) -> None:
    """Raise InputError if two levels differ only in letter case."""
    names_by_key: dict[str, str] = {}
    for code, name in enumerate(levels.names):
        first_name = names_by_key.setdefault(normalize_level(name), name)
        if first_name != name:
            raise InputError(
                f"{column.describe_location(int(np.argmax(levels.codes == code)))}: "
                f"{quote_value(name)} and {quote_value(first_name)} differ only in letter case.\n"
                "Set `letter_case: matters` if they are different, or `letter_case: ignore` if not."
            )


def _get_missing_markers(column: SourceColumn) -> frozenset[str]:
    """Return the texts that mean missing. In a format with nulls, "NA" is a value."""
    return NO_VALUE if column.table.has_nulls else MISSING


def find_blank_rows(column: SourceColumn) -> BoolArray:
    """Mark the rows that are empty or hold a missing-value marker."""
    text = pc.utf8_lower(pc.utf8_trim_whitespace(column.to_text()))
    is_marker = pc.is_in(text, pa.array(_get_missing_markers(column)))
    is_blank: BoolArray = is_marker.to_numpy(zero_copy_only=False)
    return is_blank


def parse_categorical(column: SourceColumn, letter_case: str | None = "ignore") -> Categorical:
    """Return the levels by first appearance, each named by its label or commonest spelling."""
    encoded = pc.dictionary_encode(column.to_text()).combine_chunks()
    spelling_index, spellings = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
    if labels := column.labels:
        spellings = [labels.get(code, code) for code in spellings]
    missing_markers = _get_missing_markers(column)
    spellings_by_key: dict[str, list[int]] = {}
    for index, spelling in enumerate(spellings):
        is_long = len(spelling.strip()) > MAX_MISSING_MARKER_LENGTH
        if is_long or normalize_text(spelling) not in missing_markers:
            spellings_by_key.setdefault(normalize_level(spelling, letter_case), []).append(index)
    is_one_to_one = len(spellings_by_key) == len(spellings)
    counts = [0] * len(spellings) if is_one_to_one else np.bincount(spelling_index).tolist()
    level_codes, names = np.full(len(spellings), -1, dtype=np.int32), []
    for code, indices in enumerate(spellings_by_key.values()):
        for index in indices:
            level_codes[index] = code
        _, commonest_spelling = max([(counts[index], spellings[index]) for index in indices])
        names.append(" ".join(commonest_spelling.split()))
    levels = Categorical(spelling_index if is_one_to_one else level_codes[spelling_index], names)
    if letter_case is None and len({key.casefold() for key in spellings_by_key}) < len(names):
        _reject_case_variants(column, levels)
    return levels


def parse_id_text(column: SourceColumn) -> pa.ChunkedArray:
    """Return ids as text, so that 007 is not 7, with null for a blank."""
    ids = pc.utf8_trim_whitespace(column.to_text())
    if not pc.all(pc.string_is_ascii(ids)).as_py():
        ids = pc.utf8_normalize(ids, "NFC")
    blanks = [""] if column.table.has_nulls else ["", "NA", "nan", "NaN", "#N/A"]
    return pc.if_else(pc.is_in(ids, pa.array(blanks)), None, ids)


def join_id_parts(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Combine the columns of an id into one text that no other combination shares."""
    if len(parts) == 1:
        return parts[0]
    escaped_parts = (pc.replace_substring(part, "|", "||") for part in parts)
    return pc.binary_join_element_wise(*escaped_parts, " | ")
