"""The inputs of every rendered output, and the scenes and captions of the plan's figures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from prledger.config.figure import Figure
from prledger.config.project import Config
from prledger.figures.context import RenderContext
from prledger.figures.facets import add_coverage_to_legend, build_task_facets, combine_scenes
from prledger.figures.legend_entries import (
    add_legend_markers,
    add_legend_samples,
    add_value_key,
    drop_legend_sentences,
    identify_marks,
)
from prledger.figures.registry import PANELS, STORED_PANELS
from prledger.figures.scene import Plot, Scene
from prledger.figures.sentences import list_new_sentences
from prledger.figures.shared_legend import merge_legends
from prledger.figures.shared_rows import drop_crowded_values
from prledger.figures.traces import Panel
from prledger.figures.validation_labels import label_scene
from prledger.ledger.curve_data import CurveData
from prledger.ledger.phrases import Phrase
from prledger.ledger.schema import Entry, Ledger
from prledger.ledger.validation_labels import VALIDATED, is_cross_validated, split_variant
from prledger.plan import Plan, PlannedFigure
lazy from prledger.publication.reader import PublicationReader

WITHHELD_NOTE = "The results are withheld from this public release, since a class is too small."


def _has_uncaptioned_auroc(scene: Scene, caption: Phrase) -> bool:
    """Return whether the legend of `scene` shows an AUROC that `caption` lacks."""
    return any(
        isinstance(part, Entry)
        and split_variant(part.about.measure)[0] == "auroc"
        and part not in caption
        for mark in scene.marks
        for part in mark.legend
    )


def _build_withheld_scene(panel: Panel, context: RenderContext) -> Scene:
    """Return the empty axes of a panel, with a note that says why they are empty."""
    scene = panel.build_scene(replace(context, omitted_models=frozenset(context.models)))
    return replace(scene, marks=[], annotations=[], note=[WITHHELD_NOTE])


def _build_panel_scenes(panel: Panel, context: RenderContext) -> list[Scene]:
    """Return the panel's scene, or one scene for each task."""
    if context.spans_tasks and panel.build_task_scenes:
        scenes = panel.build_task_scenes(context)
        return merge_legends([add_legend_samples(panel, context, s) for s in scenes], context)
    if context.spans_tasks:
        return build_task_facets(panel, context)
    if context.is_withheld:
        return [_build_withheld_scene(panel, context)]
    scene = label_scene(context, panel.build_scene(context), panel.axes[0])
    return [identify_marks(panel, context, scene)]


@dataclass(frozen=True)
class RenderInputs:
    """The plan, the ledger and each data set's curve data. There are no predictions here."""

    plan: Plan
    ledger: Ledger
    curve_data: Mapping[str, CurveData]

    @classmethod
    def from_reader(cls, reader: PublicationReader) -> RenderInputs:
        """Load the ledger and the curve data of a publication or a build."""
        return cls(Plan(reader.frozen_config), reader.ledger, reader.curve_data)

    @property
    def config(self) -> Config:
        """The config that the plan was built from."""
        return self.plan.config

    def get_context(self, dataset: str) -> RenderContext:
        """Return the render context of `dataset`."""
        return RenderContext(self.plan, self.ledger, dataset, self.curve_data.get(dataset, {}))

    def get_figure_context(self, dataset: str) -> RenderContext:
        """Return the context whose results belong to the curve data of `dataset`.

        Its sentences do not name the data set, which the title or the caption's opening does.
        """
        context = self.get_context(dataset).omit_dataset_name()
        context = replace(context, quoted_models=frozenset(context.highlighted_models))
        is_out_of_fold = context.is_training and is_cross_validated(self.config)
        return replace(context, variant=VALIDATED) if is_out_of_fold else context

    def _has_notes_in_caption(self, stem: str) -> bool:
        """Return whether the figure named `stem` leaves its panels' notes to the caption."""
        figure = self.config.figure
        return stem == "overview" or figure.journal is not None or not figure.note

    def _build_figure_note(self, stem: str, scene: Scene, context: RenderContext) -> Phrase:
        """Return the note to draw under `scene`. The user's own note is always drawn."""
        figure = self.config.figure
        if not figure.note:
            return []
        note: Phrase = scene.note
        if self._has_notes_in_caption(stem):
            is_custom = figure.note != Figure.model_fields["note"].default
            note = [part for part in note if is_custom and part == figure.note]
        else:
            note = drop_legend_sentences(context, note)
        return note if figure.journal else [*note, *context.describe_dropped_rows()]

    def build_scenes(self, figure: PlannedFigure) -> list[Scene]:
        """Return the scenes of a figure."""
        scenes: list[Scene] = []
        for planned_panel in figure.panels:
            context = self.get_figure_context(planned_panel.dataset)
            scenes += _build_panel_scenes(PANELS[planned_panel.name], context)
            note = self._build_figure_note(figure.stem, scenes[-1], context)
            scenes[-1] = replace(scenes[-1], note=note)
        if len(figure.panels) > 1:
            scenes = [add_value_key(PANELS[s.panel], self.get_scene_context(s), s) for s in scenes]
            scenes = combine_scenes(scenes, figure.dataset, self.get_context(figure.dataset))
        scenes = add_legend_markers(drop_crowded_values(scenes, self.config.figure), PANELS)
        if scenes[-1].marks and not self._has_notes_in_caption(figure.stem):
            highlight_note = self.get_context(figure.dataset).describe_highlight(is_brief=True)
            scenes[-1] = replace(scenes[-1], note=[*scenes[-1].note, *highlight_note])
        return [add_coverage_to_legend(scene, self.get_context(scene.dataset)) for scene in scenes]

    def build_caption(self, stem: str, panel: Panel, context: RenderContext) -> Phrase:
        """Return the caption of `panel` in the figure named `stem`.

        It includes whatever that figure omits from the panel's legend and note.
        """
        caption = panel.build_caption(context)
        if not self._has_notes_in_caption(stem):
            return caption
        scene = _build_panel_scenes(panel, context)[-1]
        # `figure.legend` can put AUROC on the precision–recall panel.
        if stem == "overview" and _has_uncaptioned_auroc(scene, caption):
            name = context.terms.build_term("auroc")
            caption = [*caption, *context.describe_measure(name, "auroc", context.models)]
        figure_note = context.build_figure_note()
        has_figure_note = scene.note[: len(figure_note)] == figure_note
        note = scene.note[len(figure_note) :] if has_figure_note else scene.note
        return [*caption, *list_new_sentences(note, caption)]

    def get_scene_context(self, scene: Scene) -> RenderContext:
        """Return the context of the data set and the task that `scene` shows."""
        return replace(self.get_figure_context(scene.dataset), task=scene.task)

    def build_plot(self, scene: Scene) -> Plot:
        """Compute the coordinates of the marks of `scene`."""
        return STORED_PANELS[scene.panel].build_plot(scene, self.get_scene_context(scene))
