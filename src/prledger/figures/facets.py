"""Figures of several panels under one title and over one legend: one per task, or per kind."""

from dataclasses import replace

from prledger.figures.context import RenderContext
from prledger.figures.legend_entries import add_legend_samples, add_value_key
from prledger.figures.scene import Mark, Scene
from prledger.figures.sentences import list_new_sentences
from prledger.figures.shared_axes import choose_column_count, share_task_axes, thin_x_ticks
from prledger.figures.shared_legend import merge_legends
from prledger.figures.shared_rows import share_row_labels
from prledger.figures.traces import Panel
from prledger.figures.value_axis import thin_ticks
from prledger.ledger.phrases import Phrase, strip_leading_space, to_plain_text

TASK_TITLE_TEMPLATE = "{task} (n = {n}; {n_positive:positives})"
MAX_NARROW_TICK_CHARACTERS = {"rows": 16, "curves": 28}  # of an x axis in a third of a page


def build_task_facets(panel: Panel, context: RenderContext) -> list[Scene]:
    """Return one scene per task. A task with one class has no curve, and so no scene.

    The panels share their axis labels, and only the last has the note. Each panel has its
    own sizes and values.
    """
    task_contexts = [
        task_context.omit_absent_models()
        for task_context in context.split_by_task()
        if any(task_context.get_value("ap", model) is not None for model in context.models)
    ]
    scenes = []
    for index, task_context in enumerate(task_contexts):
        scene = add_value_key(panel, task_context, panel.build_scene(task_context))
        scene = add_legend_samples(panel, task_context, scene)
        is_last = index == len(task_contexts) - 1
        scenes.append(
            replace(
                scene,
                task=task_context.task,
                shared=True,
                banner=context.build_title() if index == 0 else [],
                title=task_context.fill_template(TASK_TITLE_TEMPLATE),
                note=scene.note if is_last else [],
            )
        )
    return merge_legends(share_task_axes(scenes, context.settings.figure), context)


def add_coverage_to_legend(scene: Scene, context: RenderContext) -> Scene:
    """Return `scene` with each model's coverage in its legend entry, if any row is unscored."""
    if not context.has_partial_coverage:
        return scene

    def build_legend(mark: Mark) -> Phrase:
        coverage = (
            context.find_entry("coverage", mark.model) if mark.legend and mark.model else None
        )
        return [*mark.legend, ", coverage = ", coverage] if coverage else mark.legend

    return replace(scene, marks=[replace(mark, legend=build_legend(mark)) for mark in scene.marks])


def _drop_repeated_text(scene: Scene, earlier_scenes: list[Scene]) -> Phrase:
    """Return the note of `scene`, without what the notes of `earlier_scenes` already say.

    The notes of forest plots share most of their sentences.
    """
    note_text = to_plain_text(scene.note)
    if any(note_text in to_plain_text(earlier.note) for earlier in earlier_scenes):
        return []
    forest_notes = (earlier.note for earlier in earlier_scenes if earlier.row_height)
    first_note = next(forest_notes, []) if scene.row_height else []
    if not first_note:
        return scene.note
    return strip_leading_space(list_new_sentences(scene.note, first_note))


def combine_scenes(scenes: list[Scene], dataset: str, context: RenderContext) -> list[Scene]:
    """Return `scenes` as the lettered panels of one figure of `dataset`.

    A panel of another data set keeps its title. A note that an earlier one contains is dropped.
    """
    main_scene = next((scene for scene in scenes if scene.dataset == dataset), scenes[0])
    options = context.settings.figure
    is_narrow = options.grid_width / choose_column_count(scenes, options) < 3

    combined: list[Scene] = []
    for letter, scene in zip(context.settings.figure.panel_letters, scenes, strict=False):
        max_characters = MAX_NARROW_TICK_CHARACTERS["rows" if scene.row_height else "curves"]
        combined.append(
            replace(
                scene,
                shared=True,
                x=thin_ticks(scene.x, max_characters) if is_narrow else scene.x,
                banner=main_scene.title if scene is main_scene else [],
                title=[] if scene.title == main_scene.title else scene.title,
                note=_drop_repeated_text(scene, combined),
                has_lowercase_letter=letter.islower(),
            )
        )
    combined = share_row_labels(thin_x_ticks(combined, options), options)
    return merge_legends(combined, context, options.panel_letters)
