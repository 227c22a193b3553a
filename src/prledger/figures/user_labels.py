"""Fit the axis labels and the legend of a panel to the caller's matplotlib axes."""

import textwrap
from collections.abc import Mapping

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import ScaledTranslation

CHARACTER_WIDTH = 0.52  # an estimate in font sizes, because the caller's font is not measured
MIN_FONT_SIZE = 7.0  # points


def _convert_to_points(font_size: str | float) -> float:
    return FontProperties(size=font_size).get_size_in_points()


def _measure_axes(ax: Axes) -> tuple[float, float]:
    """Return the width and the height of `ax`, in points."""
    return ax.bbox.width * 72 / ax.figure.dpi, ax.bbox.height * 72 / ax.figure.dpi


def _fit_labels(
    labels: list[str], font_size: float, max_width: float, indent: float = 0
) -> tuple[list[str], float]:
    """Return `labels` and a font size that fit `max_width` points, after `indent` font sizes.

    The font shrinks first. Then lines break before a bracket, and then between words.
    """
    max_length = max(1, *map(len, labels))
    fitting_size = max_width / (CHARACTER_WIDTH * max_length + indent)
    font_size = min(font_size, max(MIN_FONT_SIZE, fitting_size))
    line_length = max(12, int((max_width / font_size - indent) / CHARACTER_WIDTH + 1e-6))

    def wrap_label(label: str) -> str:
        if len(label) <= line_length or "$" in label:  # a break would split a formula
            return label
        lines = label.replace(" (", "\n(").splitlines()
        return "\n".join(textwrap.fill(line, line_length) for line in lines)

    return list(map(wrap_label, labels)), font_size


def _draw_legend(ax: Axes, entries: Mapping[Artist, str], title: str) -> float:
    """Draw the legend, and return its height in points if it must go below the axes, or else 0.

    Only a layout engine makes space below the axes, so without one the legend stays inside.
    """
    width, height = _measure_axes(ax)
    base_size = _convert_to_points(mpl.rcParams["legend.fontsize"])
    figure = ax.get_figure(root=True)
    has_layout_engine = figure is not None and figure.get_layout_engine() is not None
    max_width = width + (2 if has_layout_engine else -2) * base_size
    texts, font_size = _fit_labels(list(entries.values()) or [""], base_size, max_width, indent=2.5)
    line_length = max(12, int(max_width / (CHARACTER_WIDTH * min(font_size, 8))))
    title = textwrap.fill(title, line_length)
    legend = ax.legend(
        list(entries),
        ["-"] * len(entries),
        fontsize=font_size,
        title=title or None,
        title_fontsize=min(font_size, 8),
        handlelength=1.6,
        handletextpad=0.5,
    )
    # The texts are set afterwards, because `ax.legend` treats a leading `_` specially.
    for text, entry in zip(legend.get_texts(), texts, strict=False):
        text.set_text(entry)
    line_count = sum(entry.count("\n") + 1.4 for entry in texts) + len(title.splitlines())
    legend_height = line_count * 1.2 * font_size
    is_crowded = bool(title) or legend_height > 0.3 * height or font_size < base_size
    return legend_height if is_crowded and has_layout_engine else 0


def draw_labels(
    ax: Axes, labels: Mapping[Axis, str], entries: Mapping[Artist, str], legend_title: str
) -> None:
    """Set the axis `labels` and draw a legend of `entries`, in fonts that fit the size of `ax`."""
    width, height = _measure_axes(ax)
    base_size = _convert_to_points(mpl.rcParams["xtick.labelsize"])
    tick_size = min(base_size, max(MIN_FONT_SIZE, width / (3.4 * max(1, len(ax.get_xticks())))))
    if tick_size < base_size:
        ax.tick_params(labelsize=tick_size)
    legend_height = _draw_legend(ax, entries, legend_title) if entries or legend_title else 0
    # A layout engine will shrink the axes to make space for a legend below them.
    final_height = height - legend_height - 2 * base_size
    texts, label_size = _fit_labels(
        list(labels.values()) or [""],
        _convert_to_points(mpl.rcParams["axes.labelsize"]),
        min(width, max(final_height, 0.4 * height)),
    )
    for axis, text in zip(labels, texts, strict=False):
        axis.label.set(text=text, fontsize=label_size)
    if legend_height and (legend := ax.get_legend()):
        line_count = ax.get_xlabel().count("\n") + 1
        offset = 10 + 1.2 * (tick_size + line_count * label_size)
        translation = ScaledTranslation(0, -offset / 72, ax.figure.dpi_scale_trans)
        legend.set(loc="upper center", frame_on=False)
        legend.set_bbox_to_anchor((0.5, 0), ax.transAxes + translation)
