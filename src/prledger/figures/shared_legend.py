"""Merge the legends of several panels into one, which has each entry once and no values."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from prledger.figures.context import RenderContext
from prledger.figures.legend_entries import MUTED_PART
from prledger.figures.scene import Mark, Scene
from prledger.ledger.phrases import Phrase, to_plain_text


def _identify_entry(mark: Mark) -> Hashable:
    """Return a key that is equal for legend entries of one model, or of one text and pattern."""
    if mark.model or mark.part == MUTED_PART:
        return mark.model
    return to_plain_text(mark.legend), mark.pen.dashes


def merge_legends(
    scenes: Sequence[Scene], context: RenderContext, letters: str = ""
) -> list[Scene]:
    """Return `scenes` with each legend entry in one of them only.

    A model's curve is preferred to a forest plot's marker, because it shows the dashes too. With
    `letters`, an entry that is not a model's names the panels that it applies to. Beside
    curves, a forest plot's grey models have only the entry that all grey models share.
    """
    has_muted_entry = any(mark.part == MUTED_PART for scene in scenes for mark in scene.marks)
    unlisted_models = context.muted_models if has_muted_entry else []
    occurrences: dict[Hashable, list[tuple[int, Mark]]] = {}
    for index, scene in sorted(enumerate(scenes), key=lambda pair: bool(pair[1].row_height)):
        for mark in scene.marks:
            if mark.legend:
                occurrences.setdefault(_identify_entry(mark), []).append((index, mark))

    def build_legend(index: int, mark: Mark) -> Phrase:
        if not mark.legend or mark.model in unlisted_models:
            return []
        matches = occurrences[_identify_entry(mark)]
        # Tasks list a guide line last, after any model that an earlier task lacks.
        owner_index, owner = matches[0 if letters or mark.model else -1]
        if owner_index != index or owner is not mark:
            return []
        if mark.model:
            return [context.get_label(mark.model)]
        if not letters or mark.part == MUTED_PART:
            return mark.legend
        panel_letters = sorted({letters[other_index] for other_index, _ in matches})
        return [*mark.legend, f" ({', '.join(panel_letters)})"]

    return [
        replace(scene, marks=[replace(m, legend=build_legend(index, m)) for m in scene.marks])
        for index, scene in enumerate(scenes)
    ]
