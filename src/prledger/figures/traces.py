"""Traces, which compute a mark's coordinates from the ledger and the curve data, and panels.

A publication stores its scenes by the names of their traces, so a released trace never changes
its meaning. To draw something differently, add a trace.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from prledger.figures.clipping import adjust_scene, clip_stroke
from prledger.figures.context import RenderContext
from prledger.figures.palette import MUTED_WIDTH
from prledger.figures.scene import Mark, Plot, Scene, Stroke, StrokeKind
from prledger.ledger.measures import MEAN_CURVE_AREAS
from prledger.ledger.phrases import Phrase
from prledger.plan import Plan

AxisMeasures = tuple[tuple[str, ...], tuple[str, ...]]  # of x, then of y
Coordinates = Sequence[ArrayLike]  # x, then y
HEADLINE_TRACE = "headline"  # the trace whose x coordinates are the plan's headline metric


@dataclass(frozen=True)
class Trace:
    """A kind of stroke, and the function that computes its coordinates.

    `area_measure` names the measure that equals the area under the line, if one does. With
    `ends_at_frame`, the stroke stops at the axes' limits without making them cut off.
    """

    kind: StrokeKind
    compute_coordinates: Callable[[RenderContext, Scene, Mark], Coordinates]
    area_measure: str | None = None
    ends_at_frame: bool = False


DIAGONAL = Trace("line", lambda *_: ([0, 1], [0, 1]))
SAMPLE_PREFIX = "sample_"
# Any panel can have a mark of these, which has a legend entry and nothing within the axes.
SAMPLE_TRACES = {
    SAMPLE_PREFIX + kind: Trace(kind, lambda *_: ([], [])) for kind in ("line", "points", "band")
}


def _mute_marks(marks: list[Mark], muted_models: list[str]) -> list[Mark]:
    """Return `marks` with only the curves of `muted_models`: thin, unlisted and below the rest."""
    muted_curves = [
        replace(mark, pen=replace(mark.pen, width=min(mark.pen.width, MUTED_WIDTH)), legend=[])
        for mark in marks
        if mark.model in muted_models and (mark.legend or mark.trace == "recall")
    ]
    return [*muted_curves, *(mark for mark in marks if mark.model not in muted_models)]


def build_series_trace(
    kind: StrokeKind, name_template: str, area_measure: str | None = None
) -> Trace:
    """Return a trace of the first two columns of a series, whose name can contain `{model}`."""

    def get_columns(context: RenderContext, _: Scene, mark: Mark) -> Coordinates:
        return context.get_series(name_template.format(model=mark.model))[:2]

    return Trace(kind, get_columns, area_measure)


def build_band_trace(curve: str) -> Trace:
    """Return the trace of the bootstrap band around the "pr" or "roc" curve."""

    def compute_outline(context: RenderContext, _: Scene, mark: Mark) -> Coordinates:
        low, high = context.get_series(f"{curve}.{mark.model}.band")
        grid = np.linspace(0, 1, len(low))
        return np.r_[grid, grid[::-1]], np.r_[low, high[::-1]]

    return Trace("band", compute_outline)


def build_operating_traces(
    x_measure: str, y_measure: str, *, complement_x: bool = False
) -> dict[str, Trace]:
    """Return the traces of a model's operating point and of its reference threshold.

    `complement_x` plots one minus `x_measure`.
    """

    def locate_point(context: RenderContext, _: Scene, mark: Mark) -> Coordinates:
        is_reference = mark.trace == "reference"
        x, y = (
            np.array([context.get_value(measure, mark.model, reference=is_reference)], float)
            for measure in (x_measure, y_measure)
        )
        return (1 - x if complement_x else x), y

    return dict.fromkeys(("point", "reference"), Trace("points", locate_point))


@dataclass(frozen=True)
class Panel:
    """A kind of plot. Its functions see the ledger and the curve data, never the predictions.

    Attributes
    ----------
    build_scene
        Returns the scene for one data set and task.
    traces
        The traces that its marks can name.
    build_caption
        Returns the panel's caption.
    alt
        The alternative text, as a template for `RenderContext.fill_template`.
    axes
        The measures that the x axis and the y axis show, if any.
    build_task_scenes
        If set, it returns the scenes of a data set with tasks, and `build_scene` covers every task
        too. Other panels get one scene per task.
    """

    build_scene: Callable[[RenderContext], Scene]
    traces: Mapping[str, Trace]
    build_caption: Callable[[RenderContext], Phrase]
    alt: str
    axes: AxisMeasures = ((), ())
    build_task_scenes: Callable[[RenderContext], list[Scene]] | None = None

    @property
    def shows_all_tasks(self) -> bool:
        """Whether `build_scene` covers every task."""
        return self.build_task_scenes is not None

    @property
    def area_measure(self) -> str | None:
        """The measure that is the area under each model's curve, if there is one."""
        return self.traces["curve"].area_measure if "curve" in self.traces else None

    def get_axis_measures(self, scene: Scene, plan: Plan) -> AxisMeasures:
        """Return the measures that the x axis and the y axis of `scene` show."""
        if any(mark.trace == HEADLINE_TRACE for mark in scene.marks):
            return (plan.headline_metric.measure,), self.axes[1]
        return self.axes

    def build_plot(self, scene: Scene, context: RenderContext, *, is_clipped: bool = True) -> Plot:
        """Compute the coordinates of every mark of `scene`, within its axes if `is_clipped`."""
        strokes = []
        for mark in scene.marks:
            trace = SAMPLE_TRACES.get(mark.trace) or self.traces[mark.trace]
            x, y = trace.compute_coordinates(context, scene, mark)
            area = None
            if trace.area_measure and not context.plan.draws_coarse_curves:
                measure = trace.area_measure
                if context.has_imputations:
                    measure = MEAN_CURVE_AREAS[measure]
                area = context.get_value(measure, mark.model)
            stroke = Stroke(mark, trace.kind, x, y, area)
            if is_clipped:
                stroke = clip_stroke(scene, stroke, ends_at_frame=trace.ends_at_frame)
            strokes.append(stroke)
        return Plot(scene, strokes)

    def adjust_scene(self, scene: Scene, context: RenderContext) -> Scene:
        """Return `scene` with its cut-off axes declared and its overlapping markers resized.

        Unless the scene has rows, a model that is not highlighted keeps only its curves.
        """
        if not scene.row_height:
            scene = replace(scene, marks=_mute_marks(scene.marks, context.muted_models))
        return adjust_scene(self.build_plot(scene, context))
