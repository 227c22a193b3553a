"""Verify a table in `pages.json`: each cell against its labels, and the cells in bold."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeGuard

from prledger.auditing.documents.horizon_names import is_horizon
from prledger.auditing.documents.placeholders import (
    PhraseLocation,
    is_metric_parameter,
    verify_attribution,
    verify_limit_pairs,
    verify_no_typed_digits,
)
from prledger.auditing.results import Failure, Findings
from prledger.documents.pages import AVERAGE_LABELS, Row
from prledger.ledger.measures import MEASURES, SCRIPT_MEASURE, StatisticKey
from prledger.ledger.phrases import NameReference, Part, Phrase
from prledger.ledger.ranking import get_best_direction
from prledger.ledger.schema import Entry, Ledger


def _is_result(part: Part) -> TypeGuard[Entry]:
    """Return whether `part` is a number, other than a setting in a label."""
    is_number = isinstance(part, Entry) and part.about.measure != "decision_threshold"
    return is_number and not is_metric_parameter(part) and not is_horizon(part)


def _verify_cell(location: PhraseLocation, sentence: Phrase) -> Findings:
    """Verify a cell after its labels. Under the label of an average, "AP" means that average."""
    for suffix, label in AVERAGE_LABELS.items():
        if label not in sentence:
            continue
        sentence = [part for part in sentence if part != label]
        for index, part in enumerate(sentence):
            if _is_result(part):
                if not part.about.measure.endswith(suffix):
                    yield Failure(location.file, part.id, f"a {label.lower()}", "another number")
                key = part.about.with_fields(measure=part.about.measure.removesuffix(suffix))
                sentence[index] = replace(part, about=key)
    yield from verify_attribution(location, sentence)


def verify_table_row(
    location: PhraseLocation, header: Sequence[Phrase], cells: Sequence[Phrase]
) -> Findings:
    """Verify each cell as a sentence of its row's labels, its column's heading and itself."""
    has_results = [any(map(_is_result, cell)) for cell in cells]
    row_labels: Phrase = list(header[0])
    for cell, has_result in zip(cells, has_results, strict=True):
        if not has_result:
            row_labels += [" ", *cell]
    for heading, cell, has_result in zip(header, cells, has_results, strict=True):
        if has_result:
            yield from _verify_cell(location, [*row_labels, " ", *heading, " ", *cell])
    parts = [part for cell in cells for part in cell]
    yield from verify_no_typed_digits(location, parts)
    yield from verify_limit_pairs(location, parts)
    first_id = next((part.id for part in parts if _is_result(part)), None)
    for part in parts:
        if isinstance(part, NameReference) and part.kind == "id" and part.key != first_id:
            yield Failure(location.file, part.key, "its own number beside it", first_id)


def _find_best_display(quantity: StatisticKey, entries: Iterable[Entry | None]) -> str | None:
    """Return the display of the best of the models' `entries` for `quantity`, if one is best."""
    sign = {"max": 1, "min": -1, None: 0}[get_best_direction(quantity.measure)]
    displays = {
        sign * entry.value: entry.display for entry in entries if entry and entry.value is not None
    }
    return displays[max(displays)] if sign and displays else None


def _is_same_number(display: str, other: str | None) -> bool:
    """Return whether two displays are one number, as "0.50" and "0.500" are."""
    with suppress(ValueError):
        return float(display.removesuffix("%")) == float((other or "").removesuffix("%"))
    return False


def verify_bold_cells(ledger: Ledger, location: PhraseLocation, rows: Sequence[Row]) -> Findings:
    """Verify that, where a table marks a quantity's best model, it marks exactly the best ones."""
    if not any(row.best for row in rows):
        return
    cells_by_quantity: dict[StatisticKey, list[tuple[Entry, bool]]] = defaultdict(list)
    for row in rows:
        entries = {
            index: cell[0] for index, cell in enumerate(row.cells) if cell and _is_result(cell[0])
        }
        if not entries.keys() >= set(row.best):
            yield Failure(location.file, None, "only estimates in bold", "another cell")
        for index, entry in entries.items():
            cells_by_quantity[entry.about.with_fields(model=None)].append(
                (entry, index in row.best)
            )
    for quantity, cells in cells_by_quantity.items():
        # The direction of a measure that only a newer release defines is unknown here.
        if quantity.measure not in MEASURES or not any(is_bold for _, is_bold in cells):
            continue
        if quantity.measure == SCRIPT_MEASURE and rows[0].layout:
            continue  # the config has its direction, and `verify_declared_tables` checks its bold
        rivals = [ledger.by_key.get(quantity.with_fields(model=model)) for model in ledger.models]
        if rows[0].layout:  # a declared table has its own models and decimals
            rivals = [entry for entry, _ in cells]
        best_display = _find_best_display(quantity, rivals)
        for entry, is_bold in cells:
            if is_bold != _is_same_number(entry.display, best_display):
                expected = f"the best value, {best_display}, in bold"
                yield Failure(location.file, entry.id, expected, "another")
