"""Lay out a figure together with the annotations whose position depends on its marks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from prledger.figures.annotation_placement import PlacedAnnotation, place_annotations
from prledger.figures.grid_layout import GridLayout
from prledger.figures.scene import Plot, Scene

type GridBuilder = Callable[[list[Scene]], GridLayout]
type MarkKey = tuple[int, str]  # the index of its panel, and its name


@dataclass(frozen=True)
class Arrangement:
    """A figure's plots as they are drawn, their grid, and each one's positioned annotations."""

    plots: list[Plot]
    grid: GridLayout
    annotations: list[list[PlacedAnnotation]]

    @classmethod
    def from_plots(cls, plots: Sequence[Plot], build_grid: GridBuilder) -> Arrangement:
        """Lay out `plots` as they are."""
        grid, annotations = build_grid([plot.scene for plot in plots]), []
        for index, (plot, layout) in enumerate(zip(plots, grid.panels, strict=True)):
            _, _, width, height = grid.locate_panel(index)
            axes_size = width - layout.left - layout.right, height - layout.below - layout.above
            annotations.append(place_annotations(plot, layout.annotations, np.array(axes_size)))
        return cls(list(plots), grid, annotations)

    def list_panels_with_omitted_key(self) -> set[str]:
        """Return the registry names of the panels whose key found no free corner."""
        return {
            plot.scene.panel
            for plot, placed in zip(self.plots, self.annotations, strict=True)
            if any(annotation.placement == "key" for annotation in plot.scene.annotations)
            and not any(item.entry.annotation.placement == "key" for item in placed)
        }

    def list_labelled_marks(self) -> set[MarkKey]:
        """Return the marks whose direct label says all that their legend entry does.

        The models count only in a single panel and only if all of them do, so that a legend never
        lists some of them.
        """
        keys: set[MarkKey] = set()
        for index, (plot, placed) in enumerate(zip(self.plots, self.annotations, strict=True)):
            marks = [mark for mark in plot.scene.marks if mark.legend]
            labelled_marks = [
                mark
                for mark in marks
                if any(item.entry.annotation.repeats_legend(mark.legend) for item in placed)
            ]
            has_all_models = not plot.scene.shared and all(
                mark in labelled_marks for mark in marks if mark.model
            )
            keys |= {(index, m.name) for m in labelled_marks if has_all_models or not m.model}
        return keys


def _move_key_above(plot: Plot) -> Plot:
    annotations = [
        replace(annotation, placement="key_above") if annotation.placement == "key" else annotation
        for annotation in plot.scene.annotations
    ]
    return replace(plot, scene=replace(plot.scene, annotations=annotations))


def _remove_legend_entries(plot: Plot, mark_names: set[str]) -> Plot:
    strokes = [
        replace(stroke, mark=replace(stroke.mark, legend=[]))
        if stroke.mark.name in mark_names
        else stroke
        for stroke in plot.strokes
    ]
    return Plot(replace(plot.scene, marks=[stroke.mark for stroke in strokes]), strokes)


def arrange_figure(plots: Sequence[Plot], build_grid: GridBuilder) -> Arrangement:
    """Lay out `plots` so that no annotation covers a mark.

    If a key has no free corner, it moves above the axes in all panels of its kind. A legend entry
    that a direct label repeats is removed, provided that the label still fits afterwards.
    """
    arrangement = Arrangement.from_plots(plots, build_grid)
    while panels := arrangement.list_panels_with_omitted_key():
        plots = [_move_key_above(plot) if plot.scene.panel in panels else plot for plot in plots]
        arrangement = Arrangement.from_plots(plots, build_grid)
    if keys := arrangement.list_labelled_marks():
        compact_plots = [
            _remove_legend_entries(
                plot, {name for panel_index, name in keys if panel_index == index}
            )
            for index, plot in enumerate(plots)
        ]
        compact = Arrangement.from_plots(compact_plots, build_grid)
        labelled_keys = replace(compact, plots=list(plots)).list_labelled_marks()
        if keys <= labelled_keys and not compact.list_panels_with_omitted_key():
            return compact
    return arrangement
