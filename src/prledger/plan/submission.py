"""Select the few files of a run that go to a journal."""

from prledger.io import layout
from prledger.plan.items import DocumentKind
from prledger.plan.outputs import Plan


def _list_figure_paths(plan: Plan) -> list[str]:
    """Return the primary data set's figures, except those whose panels the overview repeats."""
    # TIFF is written only where a preset or the author asks for it, and PDF always.
    suffix = "tiff" if "tiff" in plan.config.figure.formats else "pdf"
    figures = [figure for figure in plan.figures if figure.dataset == plan.config.primary_dataset]
    overviews = [figure for figure in figures if figure.stem == "overview"]
    repeated_panels = {panel for overview in overviews for panel in overview.panels}
    others = [figure for figure in figures if not repeated_panels.issuperset(figure.panels)]
    paths = (path for figure in overviews + others for path in figure.paths)
    return [path for path in paths if path.endswith(f".{suffix}")]


def _list_table_paths(plan: Plan, *, has_ranks: bool) -> list[str]:
    """Return the main tables in Word's format. Declared tables replace the default results."""
    kinds: set[DocumentKind] = {"cohort", "flow", "model", "declared"}
    if not plan.config.tables:
        kinds |= {"results", "comparison"}
        if has_ranks:
            kinds.add("ranking")
    return [
        path
        for document in plan.documents
        if document.kind in kinds and document.dataset in (None, plan.config.primary_dataset)
        for path in document.paths
        if path.endswith(".docx")
    ]


def select_submission_files(plan: Plan, *, has_ranks: bool) -> dict[str, list[str]]:
    """Return the paths to submit beside the bundle, by what they are.

    `has_ranks` is false if the headline metric is undefined or withheld, so no table ranks by it.
    """
    paths_by_label = {
        "Figures": _list_figure_paths(plan),
        "Tables": _list_table_paths(plan, has_ranks=has_ranks),
        "Captions and methods": [layout.CAPTIONS, layout.METHODS],
    }
    return {label: paths for label, paths in paths_by_label.items() if paths}
