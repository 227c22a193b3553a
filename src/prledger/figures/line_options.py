"""Validate a caller's matplotlib options, and apply them to each model's marks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.cbook import normalize_kwargs
from matplotlib.colors import is_color_like
from matplotlib.lines import Line2D

from prledger.errors import InputError, format_examples, quote_value
from prledger.figures.scene import BAND_OPACITY, Stroke

type LineOptions = dict[str, Any]

LIST_PROPERTIES = frozenset({"dashes", "markevery", "path_effects"})  # one value is a list
BAND_PROPERTIES = frozenset({"color", "zorder", "visible", "rasterized", "clip_on"})
PATTERN_PROPERTIES = frozenset({"linestyle", "dashes", "drawstyle"})
SOLID_TRACES = frozenset(
    {"intervals", "bars", "spikes"}
)  # error bars and histograms keep their pattern


def _index_values_by_model(name: str, value: Any, models: Sequence[str]) -> dict[str, Any]:
    """Return the value of the option `name` for each model that it applies to."""
    if isinstance(value, Mapping):
        if unknown_models := [model for model in value if str(model) not in models]:
            raise InputError(
                f"{name} names {format_examples(unknown_models)}; the models are "
                f"{format_examples(models)}."
            )
        return {str(model): model_value for model, model_value in value.items()}
    is_single_value = (
        name in LIST_PROPERTIES
        or ("color" in name and is_color_like(value))
        or (
            isinstance(value, tuple)
            and name in ("linestyle", "marker")
            and not isinstance(value[0], str)
        )
    )
    if is_single_value or not isinstance(value, list | tuple | np.ndarray):
        return dict.fromkeys(models, value)
    if len(value) != len(models):
        raise InputError(
            f"{name} has {len(value)} values, but the models are {format_examples(models)}. "
            "Pass one value, or one per model."
        )
    return dict(zip(models, value, strict=True))


def resolve_line_options(
    options: Mapping[str, Any], models: Sequence[str]
) -> dict[str, LineOptions]:
    """Return each model's validated `Line2D` properties by their full names, without None values.

    One label for several models becomes `label_prefix`, so that they stay distinguishable.
    """
    try:
        properties = normalize_kwargs(dict(options), Line2D)
    except TypeError as error:
        raise InputError(f"plot: {error}.") from None
    model_options: dict[str, LineOptions] = {model: {} for model in models}
    for name, values in properties.items():
        if not hasattr(Line2D, f"set_{name}"):
            raise InputError(
                f"plot takes no {name}=, which is not a property of a matplotlib line."
            )
        is_prefix = name == "label" and isinstance(values, str) and len(models) > 1
        for model, value in _index_values_by_model(name, values, models).items():
            if value is None:
                continue
            try:
                Line2D([], []).set(**{name: value})
            except (TypeError, ValueError, AttributeError) as error:
                raise InputError(f"{name} cannot be {quote_value(value)}: {error}") from None
            model_options[model]["label_prefix" if is_prefix else name] = value
    return model_options


def apply_line_options(
    artist: Artist, stroke: Stroke, options: LineOptions, main_stroke: Stroke
) -> None:
    """Style one mark of a model, whose legend entry belongs to `main_stroke`.

    Line widths keep their ratio to the main mark's, and a band stays translucent.
    """
    properties = {name: value for name, value in options.items() if not name.startswith("label")}
    if stroke.kind == "band":
        artist.set(**{name: properties[name] for name in BAND_PROPERTIES & properties.keys()})
        artist.set_alpha(BAND_OPACITY * properties.get("alpha", 1))
        return
    width_ratio = stroke.mark.pen.width / main_stroke.mark.pen.width
    keeps_pattern = stroke.kind == "points" or stroke.mark.trace in SOLID_TRACES
    for name, value in properties.items():
        if name == "linewidth":
            artist.set(linewidth=float(value) * width_ratio)
        elif name in PATTERN_PROPERTIES and keeps_pattern:
            continue
        elif stroke is main_stroke or not name.startswith("mark"):
            artist.set(**{name: value})
