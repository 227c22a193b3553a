"""Convert strokes to matplotlib artists, for a saved figure or for the caller's axes."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.path import Path

from prledger.figures.markers import get_marker_paint, get_outline
from prledger.figures.scene import BAND_OPACITY, LineStyle, Stroke


def _build_marker_options(style: LineStyle) -> dict[str, Any]:
    """Return the properties of unconnected markers. Their colour follows the line's `color`."""
    edge_color, fill_color, edge_width = get_marker_paint(style.marker, style.color)
    options: dict[str, Any] = {"marker": "o", "markersize": style.size, "linestyle": "none"}
    if (outline := get_outline(style.marker)) is not None:
        path = Path([*outline, outline[0]], closed=True)  # matplotlib scales it to unit extent
        options |= {"marker": path, "markersize": 2 * abs(outline).max() * style.size}
    return options | {
        "markeredgecolor": "auto" if edge_color == style.color else edge_color,
        "markerfacecolor": "auto" if fill_color == style.color else fill_color,
        "markeredgewidth": edge_width,
    }


def build_stroke_artist(stroke: Stroke, **properties: Any) -> Line2D | Polygon:
    """Return an artist that draws `stroke`. `properties` are matplotlib artist properties."""
    style = stroke.mark.pen
    options: dict[str, Any] = {"color": style.color, "zorder": 3, **properties}
    x, y = np.atleast_1d(stroke.x, stroke.y)
    if stroke.kind == "band":
        return Polygon(np.column_stack([x, y]), alpha=BAND_OPACITY, linewidth=0, **options)
    if stroke.kind == "points":
        return Line2D(x, y, **_build_marker_options(style), **options)
    options["linestyle"] = (0, style.dashes) if style.dashes else "-"
    return Line2D(x, y, linewidth=style.width, **options)
