"""The `figure` section."""

import string
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ModelWrapValidatorHandler,
    model_validator,
)

from prledger.config.journals import JOURNALS
from prledger.config.section import Listed, Name, Section, Words
from prledger.errors import quote_value

AUTOMATIC_FONT, BUNDLED_FONT = "auto", "DejaVu Sans"

SCENE_SETTINGS = (
    "formats", "title", "legend", "x_label", "y_label", "note", "highlight", "recall_limits",
    "precision_limits", "precision_scale", "calibration_limits",
)  # fmt: skip


def _build_template_validator(*fields: str) -> AfterValidator:
    """Return a validator of templates that may use only the placeholders `fields`."""

    def validate_template(text: str) -> str:
        for _, name, spec, conversion in string.Formatter().parse(text):
            if name is not None and (name not in fields or spec or conversion):
                allowed = ", ".join(f"{{{field}}}" for field in fields)
                raise ValueError(
                    f"a template may use {allowed}, with no format; not {quote_value(name)}"
                )
        return text

    return AfterValidator(validate_template)


def _validate_limits(limits: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= limits[0] <= limits[1] - 1e-6 < limits[1] <= 1:
        raise ValueError("give a lower and then a higher limit from 0 to 1, such as [0, 0.2]")
    return limits


Limits = Annotated[tuple[float, float], AfterValidator(_validate_limits)]


def _validate_highlight(value: Any) -> Any:
    """Return the setting with model keys as text. One key other than `all` becomes a list."""
    if isinstance(value, str) and value.isdecimal():  # config.yaml's scalars are all text
        value = int(value)
    if isinstance(value, str):
        return value if value == "all" else [value]
    if isinstance(value, list | tuple) and value:
        return [str(key) for key in value]
    if type(value) is not int or value < 1:
        raise ValueError(
            "give a list of model keys, a number of leading models from 1, or `all`; "
            f"not {quote_value(value)}"
        )
    return value


Highlighted = Annotated[Literal["all"] | int | list[str], BeforeValidator(_validate_highlight)]


class Figure(Section):
    """The size, formats and text of the figures."""

    journal: Literal["plos", "nature"] | None = None
    """Default to this journal's sizes, font and formats, without a title or note."""
    width: float = Field(default=6, ge=2.5, le=20)
    """The width in inches. If you set it, it also applies to a figure of several panels."""
    grid_width: float = Field(default=7.2, ge=2.5, le=24)
    """The width in inches of several panels. Defaults to your `width`, or `journal`'s page."""
    height: float = Field(default=4.5, ge=2, le=20)
    """The height in inches of one panel. It increases if the legend or rows do not fit."""
    dpi: int = Field(default=300, ge=50, le=1200)
    """The resolution of PNG and TIFF files, in dots per inch."""
    formats: Annotated[list[Literal["png", "svg", "pdf", "tiff"]], Listed] = Field(
        default=["png", "svg", "pdf"]
    )
    """The file formats. SVG and PDF are always written, because the audit reads them."""
    font: Name = AUTOMATIC_FONT
    """An installed family. `auto` is DejaVu Sans, or with `journal` Arial or an equivalent."""
    font_size: float | None = Field(default=None, ge=6, le=24)
    """The font size in points. Defaults to 10, or less for narrow or multi-panel figures."""
    title: Annotated[Words, _build_template_validator("title", "n", "n_positive", "prevalence")] = (
        "{title}: n = {n}; prevalence = {prevalence}"
    )
    """A template over {title}, {n}, {n_positive} and {prevalence}."""
    legend: Annotated[
        Words,
        Field(min_length=1),
        _build_template_validator("label", "ap", "ap_ci", "auroc", "auroc_ci"),
    ] = "{label} (AP = {ap}, {ap_ci})"
    """A template over {label}, {ap}, {ap_ci}, {auroc} and {auroc_ci}."""
    x_label: Words = "Recall (sensitivity)"
    """The label of the precision–recall panel's x axis."""
    y_label: Words = "Precision (positive predictive value)"
    """The label of the precision–recall panel's y axis."""
    note: Words = "Dashed grey line: prevalence. AP is average precision, not the trapezoidal area."
    """The note under the precision–recall panel. "" moves all notes to the captions."""
    highlight: Highlighted | None = None
    """Models in colour: keys, a number of leaders, or `all`. Defaults to 3 from eight models on."""
    recall_limits: Limits | None = None
    """The ends of the recall axis, such as [0, 0.5]."""
    precision_limits: Limits | None = None
    """The ends of the precision axis. Defaults to [0, 1], or less where that hides the curves."""
    precision_scale: Literal["linear", "log"] = "linear"
    """On a log axis, a lower limit of 0 stands for a round value below the prevalence."""
    calibration_limits: Limits | None = None
    """The ends of both calibration axes. Defaults to [0, 1], or less where risks are small."""

    @model_validator(mode="wrap")
    @classmethod
    def _apply_defaults(cls, settings: Any, handler: ModelWrapValidatorHandler[Figure]) -> Figure:
        """Fill in the journal's settings and `grid_width`, which then still counts as unset."""
        if not isinstance(settings, dict):
            return handler(settings)
        journal = JOURNALS.get(str(settings.get("journal")))
        defaults = {"title": "", "note": "", **journal.figure} if journal else {}
        figure = handler(defaults | settings)
        if "grid_width" not in settings and (journal or "width" in settings):
            width = journal.page[0] if journal and "width" not in settings else figure.width
            figure = handler(defaults | settings | {"grid_width": width})
            figure.model_fields_set.discard("grid_width")
        return figure

    def reset_scene_settings(self) -> Figure:
        """Return a copy without the settings that a figure's scenes already reflect.

        A change to one of them then redraws only the figures whose scenes it changes.
        """
        return self.model_copy(
            update={name: Figure.model_fields[name].default for name in SCENE_SETTINGS}
        )

    @property
    def panel_letters(self) -> str:
        """The letters of a figure's panels, in order."""
        is_lowercase = self.journal and JOURNALS[self.journal].has_lowercase_letters
        return string.ascii_lowercase if is_lowercase else string.ascii_uppercase
