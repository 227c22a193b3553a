"""The kinds of panel, figure and document that a plan lists."""

from dataclasses import dataclass
from typing import Literal

RASTER_FORMATS = frozenset({"png", "tiff"})

DocumentKind = Literal[
    "methods",
    "captions",
    "report",
    "ranking",
    "comparison",
    "results",
    "subgroups",
    "cohort",
    "flow",
    "csv",
    "declared",
    "model",
]


@dataclass(frozen=True)
class PanelRule:
    """When and where a panel is drawn. `config/combinations.py` has what each panel needs.

    Attributes
    ----------
    is_automatic
        The panel is drawn whenever no constraint forbids it, even if `figures` omits it.
    dataset
        If set, the panel is drawn once, from this data set, among the primary data set's figures.
    shows_bands
        The panel draws the bootstrap bands of `intervals.bands`.
    """

    is_automatic: bool = False
    dataset: str | None = None
    shows_bands: bool = False


PANEL_RULES: dict[str, PanelRule] = {
    "pr": PanelRule(is_automatic=True, shows_bands=True),
    "roc": PanelRule(shows_bands=True),
    "calibration": PanelRule(),
    "decision": PanelRule(),
    "scores": PanelRule(),
    "thresholds": PanelRule(dataset="validation"),
    "subgroups": PanelRule(is_automatic=True),
    "folds": PanelRule(is_automatic=True, dataset="test"),
    "summary": PanelRule(),
}
PANEL_ALIASES = {"tasks": "summary"}


@dataclass(frozen=True)
class PlannedPanel:
    """A panel's name, and the data set that it shows."""

    name: str
    dataset: str


@dataclass(frozen=True)
class PlannedFigure:
    """A figure of one or more panels, saved at `paths` among the outputs of `dataset`."""

    dataset: str
    stem: str
    panels: list[PlannedPanel]
    paths: list[str]


@dataclass(frozen=True)
class PlannedDocument:
    """A document, saved at `paths`. `dataset` is None if it covers the whole study.

    `key` is that of a declared table in the config's `tables`.
    """

    kind: DocumentKind
    dataset: str | None
    paths: list[str]
    key: str = ""
