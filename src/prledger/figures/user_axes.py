"""Draw a panel on the caller's matplotlib axes, over whatever they already show."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoLocator, ScalarFormatter

from prledger.errors import InputError, quote_value
from prledger.figures.line_options import LineOptions, apply_line_options
from prledger.figures.overlap import is_single_marker
from prledger.figures.palette import MUTED_COLOR, PALETTE
from prledger.figures.panels.score_scale import RELATIVE_TICKS
from prledger.figures.scene import CUT_OFF, Axis, Plot, Scene, Stroke
from prledger.figures.sentences import SENTENCE_BOUNDARY
from prledger.figures.stroke_artists import build_stroke_artist
from prledger.figures.text_layout import format_tick_label
from prledger.figures.user_labels import draw_labels
from prledger.ledger.phrases import to_plain_text, typeset_phrase

# The first two sentences of these panels' notes identify their lines, so the legend shows them.
NOTED_PANELS = frozenset({"scores", "thresholds"})
MARKER_ZORDER = 6  # above the curves of later calls, and above a legend


@dataclass(frozen=True)
class _DrawnStroke:
    """The origin of an artist. `is_listed` is true if the legend must show its label."""

    scene: Scene
    stroke: Stroke
    is_listed: bool


# What earlier calls drew. An entry goes with its artist, so cleared axes start afresh.
_DRAWN_STROKES: WeakKeyDictionary[Artist, _DrawnStroke] = WeakKeyDictionary()
_GENERATED_TEXTS: WeakKeyDictionary[Artist, str] = WeakKeyDictionary()


def _list_drawn_strokes(ax: Axes) -> list[_DrawnStroke]:
    return [_DRAWN_STROKES[artist] for artist in ax.get_children() if artist in _DRAWN_STROKES]


def _escape_math(text: str) -> str:
    return text.replace("$", r"\$")


def _has_relative_scale(axis: Axis) -> bool:
    return bool(axis.stretched) or axis.ticks == RELATIVE_TICKS


def validate_overlay(ax: Axes, scene: Scene) -> None:
    """Raise InputError if `ax` shows a panel whose axes cannot be shared with `scene`."""
    for drawn in _list_drawn_strokes(ax):
        previous = drawn.scene
        if previous.panel != scene.panel and {previous.panel, scene.panel} != {"pr", "folds"}:
            raise InputError(
                f"ax already shows the panel {quote_value(previous.panel)}, whose axes differ "
                f"from those of {quote_value(scene.panel)}. Pass other axes."
            )
        if any(map(_has_relative_scale, (previous.x, scene.x))) and previous.x != scene.x:
            raise InputError(
                "ax already shows scores, and the two calls' score scales cannot share an axis. "
                "Pass other axes, or evaluate all the models in one call."
            )


def _append_rows(ax: Axes, plot: Plot) -> Plot:
    """Return `plot` with its rows below any different rows that the y axis of `ax` has."""
    siblings = ax.get_shared_y_axes().get_siblings(ax)
    scenes = [drawn.scene for sibling in siblings for drawn in _list_drawn_strokes(sibling)]
    previous_ticks = max(
        (scene.y.ticks for scene in scenes if scene.row_height), key=len, default=[]
    )
    axis = plot.scene.y
    previous_labels, labels = (
        [to_plain_text(label) for _, label in ticks] for ticks in (previous_ticks, axis.ticks)
    )
    if not plot.scene.row_height or previous_labels in ([], labels):
        return plot
    offset = len(previous_ticks)
    ticks = [*previous_ticks, *((position - offset, label) for position, label in axis.ticks)]
    axis = replace(axis, ticks=ticks, limits=(axis.limits[0] - offset, axis.limits[1]))
    strokes = [replace(stroke, y=np.asarray(stroke.y) - offset) for stroke in plot.strokes]
    return Plot(replace(plot.scene, y=axis), strokes)


def _scale_axis(ax: Axes, name: str, axis: Axis) -> bool:
    """Set the limits and ticks of the axis `name`, and return whether they are those of `axis`.

    The limits also cover what `ax` and the axes that share this axis already show. Limits that
    the caller fixed on empty axes are kept.
    """
    target = getattr(ax, f"{name}axis")
    siblings = getattr(ax, f"get_shared_{name}_axes")().get_siblings(ax)
    limits, (low, high) = axis.limits, sorted(target.get_view_interval())
    is_fixed = not getattr(ax, f"get_autoscale{name}_on")()
    if any(sibling.has_data() for sibling in siblings):
        if not is_fixed:
            low, high = target.get_data_interval()
        limits = min(low, limits[0]), max(high, limits[1])
    elif is_fixed:
        limits = low, high
    is_own_scale = limits == axis.limits
    if is_own_scale or not axis.label:  # an axis of rows has no label
        labels = [_escape_math(format_tick_label(label)) for _, label in axis.ticks]
        target.set_ticks([position for position, _ in axis.ticks], labels)
    elif limits != (low, high) and target.get_scale() == "linear":
        target.set(major_locator=AutoLocator(), major_formatter=ScalarFormatter())
    ax.set(**{f"{name}lim": limits})
    return is_own_scale


def _build_label(stroke: Stroke, scene: Scene, options: LineOptions) -> str:
    """Return the legend entry of a model's main mark: the caller's, or else the panel's."""
    if "label" in options:
        return str(options["label"])
    prefix = options.get("label_prefix", scene.task and _escape_math(scene.task))
    if not stroke.mark.legend:
        return ""
    label = _escape_math(typeset_phrase(stroke.mark.legend))
    return f"{prefix}: {label}" if prefix else label


def _is_repeated(stroke: Stroke, drawn_strokes: list[_DrawnStroke]) -> bool:
    """Return whether an identical reference line, such as the diagonal, is already drawn."""
    return stroke.mark.model is None and any(
        drawn.stroke.mark.name == stroke.mark.name
        and np.array_equal(drawn.stroke.x, stroke.x, equal_nan=True)
        and np.array_equal(drawn.stroke.y, stroke.y, equal_nan=True)
        for drawn in drawn_strokes
    )


def _add_stroke(ax: Axes, stroke: Stroke) -> Artist:
    """Add `stroke` to `ax`, with its mark's name as its gid."""
    artist = build_stroke_artist(stroke, gid=stroke.mark.name)
    return ax.add_line(artist) if isinstance(artist, Line2D) else ax.add_patch(artist)


def _draw_strokes(ax: Axes, plot: Plot, model_options: Mapping[str, LineOptions]) -> None:
    """Draw the strokes, with the palette continuing after the models that `ax` already shows."""
    drawn_strokes = _list_drawn_strokes(ax)
    offset = len(
        {
            (id(drawn.scene), drawn.stroke.mark.model)
            for drawn in drawn_strokes
            if drawn.stroke.mark.model and drawn.stroke.mark.pen.color != MUTED_COLOR
        }
    )
    muted_models = {mark.model for mark in plot.scene.marks if mark.pen.color == MUTED_COLOR}
    colors = {
        model: PALETTE[index % len(PALETTE)][0]
        for index, model in enumerate((m for m in model_options if m not in muted_models), offset)
    }
    main_strokes: dict[str, Stroke] = {}
    for stroke in sorted(
        plot.strokes, key=lambda stroke: (not stroke.mark.legend, stroke.kind == "band")
    ):
        main_strokes.setdefault(stroke.mark.model or "", stroke)
    for stroke in plot.strokes:
        if _is_repeated(stroke, drawn_strokes):
            continue
        artist = _add_stroke(ax, stroke)
        if is_single_marker(stroke) and not plot.scene.row_height:
            artist.set_zorder(MARKER_ZORDER)
        label, is_hidden = _escape_math(typeset_phrase(stroke.mark.legend)), False
        if model := stroke.mark.model:
            color = colors.get(model, MUTED_COLOR)
            options, main_stroke = {"color": color} | model_options[model], main_strokes[model]
            apply_line_options(artist, stroke, options, main_stroke)
            label = _build_label(stroke, plot.scene, options) if stroke is main_stroke else ""
            is_hidden = str(options.get("label", options.get("label_prefix", ""))).startswith("_")
        elif label in ax.get_legend_handles_labels()[1]:
            label = ""
        if label:
            artist.set_label(label)
        _DRAWN_STROKES[artist] = _DrawnStroke(plot.scene, stroke, bool(label) and not is_hidden)


def _draw_point_labels(ax: Axes, scene: Scene) -> None:
    """Draw the annotations that have data coordinates, unless an earlier call drew them."""
    drawn_texts = {text.get_text() for text in ax.texts}
    for annotation in scene.annotations:
        text = _escape_math(typeset_phrase(annotation.text))
        if annotation.placement == "point" and text not in drawn_texts:
            position = annotation.x, annotation.y
            ax.text(*position, text, ha="right", va="center", size="small", clip_on=True)


def _list_legend_entries(ax: Axes) -> dict[Artist, str]:
    """Return the labelled artists of `ax`, including a model whose name starts with `_`."""
    handles, labels = ax.get_legend_handles_labels()
    entries = dict(zip(handles, labels, strict=True))
    listed_artists = [
        artist
        for artist in ax.get_children()
        if artist in entries or (artist in _DRAWN_STROKES and _DRAWN_STROKES[artist].is_listed)
    ]
    return {artist: str(artist.get_label()) for artist in listed_artists} | entries


def draw_on_axes(
    ax: Axes,
    plot: Plot,
    model_options: Mapping[str, LineOptions],
    *,
    shows_legend: bool,
    shows_title: bool,
) -> None:
    """Draw `plot` on `ax`, with its axis labels and legend. The caller's own labels are kept."""
    plot = _append_rows(ax, plot)
    scene = plot.scene
    labels: dict[MatplotlibAxis, str] = {}
    for name, axis, target in (("x", scene.x, ax.xaxis), ("y", scene.y, ax.yaxis)):
        is_own_scale = _scale_axis(ax, name, axis)
        text = target.get_label_text()
        if not text or (is_own_scale and text == _GENERATED_TEXTS.get(target.label)):
            labels[target] = axis.label_text.removesuffix("" if is_own_scale else CUT_OFF)
    _draw_strokes(ax, plot, model_options)
    _draw_point_labels(ax, scene)
    if shows_title:
        title = ax.set_title(_escape_math(to_plain_text(scene.title)), wrap=True)
        _GENERATED_TEXTS[title] = title.get_text()
    elif ax.get_title() == _GENERATED_TEXTS.get(ax.title):
        ax.set_title("")  # it states the sizes of the first call's data alone
    note = ""
    if shows_legend and scene.panel in NOTED_PANELS:
        note = "".join(SENTENCE_BOUNDARY.split(to_plain_text(scene.note))[:2])
    draw_labels(ax, labels, _list_legend_entries(ax) if shows_legend else {}, note)
    _GENERATED_TEXTS.update({target.label: target.get_label_text() for target in labels})
