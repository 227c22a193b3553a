"""Move the bold that marks a table's best values."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from prledger.errors import InputError
from prledger.manuscript.bold import Cell, Comparison, find_bold_comparisons, get_text_range
from prledger.manuscript.commands.inputs import CommandInputs
from prledger.manuscript.document import BoldChange, Edit, Manuscript, Passage, TextRange
from prledger.manuscript.resolution import NumberResolution
from prledger.manuscript.updating.change_set import ChangeSet


def move_bold(
    original: Manuscript,
    original_resolutions: Sequence[NumberResolution],
    edits: Sequence[Edit],
    inputs: CommandInputs,
    _: Sequence[NumberResolution],
) -> ChangeSet:
    """Return the changes that put the bold on the best values.

    `inputs` has the manuscript after `edits`. What the bold marks is inferred from `original`.
    """
    editor, change_set = inputs.manuscript.bold_editor, ChangeSet()
    counterparts = dict(zip(original.passages, inputs.manuscript.passages, strict=False))
    lengths = {(edit.passage, edit.start): len(edit.replacement) for edit in edits}
    accepted_changes: list[BoldChange] = []
    directions = inputs.reference_values.script_directions
    for comparison in find_bold_comparisons(original, original_resolutions, directions):
        if not (editor and _needs_move(comparison, lengths)):
            continue
        changes = list(_iter_changes(comparison, counterparts, lengths))
        try:
            change_set.contents = editor.apply_changes([*accepted_changes, *changes])
        except InputError as error:
            message = f"Move the bold by hand: {comparison.location}: {comparison}; {error}"
            change_set.failures.append(message)
        else:
            accepted_changes += changes
            change_set.summary.append(f"{comparison.location}: {comparison}. Moved the bold.")
    return change_set


def _needs_move(comparison: Comparison, edited_positions: Collection[tuple[Passage, int]]) -> bool:
    """Return whether the bold is wrong or misses a new tie, and every value will be current."""
    outdated_cells = [cell for cell in comparison.cells if cell.typed_value != cell.current_value]
    if any(cell.resolution.numeral.position not in edited_positions for cell in outdated_cells):
        return False
    best_cells = comparison.find_best_cells()
    has_new_tie = best_cells not in (
        comparison.bold_cells,
        comparison.find_best_cells(as_typed=True),
    )
    return has_new_tie or not comparison.is_best_bold()


def _iter_changes(
    comparison: Comparison,
    counterparts: Mapping[Passage, Passage],
    edited_lengths: Mapping[tuple[Passage, int], int],
) -> Iterator[BoldChange]:
    """Yield the changes of one comparison, as ranges of the updated passages `counterparts`."""

    def locate_cell(cell: Cell) -> TextRange:
        passage, start, end = get_text_range(cell.resolution.numeral)
        length = edited_lengths.get((passage, start), end - start)
        return TextRange(counterparts[passage], start, start + length)

    best_cells, template = comparison.find_best_cells(), locate_cell(comparison.bold_cells[0])
    for cell in comparison.cells:
        if cell.is_bold != (cell in best_cells):
            yield BoldChange(locate_cell(cell), None if cell.is_bold else template)
