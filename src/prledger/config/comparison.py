"""Flatten settings to dotted names, and compare two configs."""

import re
from typing import Any

from prledger.config.figure import AUTOMATIC_FONT
from prledger.config.project import Config

# The sections in which the order of the keys is itself a setting.
ORDERED_SECTION = re.compile(
    r"(^|.*\.)(models|metrics|tables|coefficients|tasks|subgroups|cohort_table\.columns)$|levels\."
)


def flatten_settings(settings: Any, name: str = "") -> dict[str, Any]:
    """Map each setting's dotted name to its value. An ordered section also maps to its keys."""
    if not isinstance(settings, dict):
        return {name: settings}
    flattened = {name: list(settings)} if ORDERED_SECTION.match(name) else {}
    for key, value in settings.items():
        flattened |= flatten_settings(value, f"{name}.{key}" if name else key)
    return flattened


def find_changed_settings(recorded: Config, current: Config) -> dict[str, tuple[Any, Any]]:
    """Map each setting that differs to its recorded value and its current one.

    A figure label that `current` leaves at its default takes the recorded text, because the
    release that wrote `recorded` may have had another default. Releases without
    `grid_width` recorded the default font by its name.
    """
    explicit_settings = current.figure.model_dump(include=current.figure.model_fields_set)
    recorded_labels = recorded.figure.model_dump(include={"note", "x_label", "y_label"})
    figure = current.figure.model_copy(update=recorded_labels | explicit_settings)
    if "grid_width" not in recorded.figure.model_fields_set:
        is_default_font = (figure.font, recorded.figure.font) == (AUTOMATIC_FONT, "DejaVu Sans")
        font = recorded.figure.font if is_default_font else figure.font
        figure = figure.model_copy(update={"grid_width": recorded.figure.grid_width, "font": font})
    current = current.model_copy(update={"figure": figure})
    if None in (recorded.flow_table, current.flow_table):  # `load_config` may have set it
        current = current.model_copy(update={"flow_table": recorded.flow_table})
    old, new = (flatten_settings(config.to_shareable_dict()) for config in (recorded, current))
    return {key: (old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)}
