"""The report's section on its audit: what was checked, and what was taken on trust."""

from collections.abc import Iterator
from dataclasses import replace

from prledger.documents.pages import Row
from prledger.figures.context import RenderContext
from prledger.io import layout
from prledger.ledger.phrases import NameReference, Phrase, join_phrases

CHECK_DESCRIPTIONS = {
    "files": "Every published file has its recorded hash. None is missing, and none is extra.",
    "source data": "Where the source data was at hand, it gives the frozen predictions.",
    "refit": "Where the training data was at hand, scikit-learn finds the same coefficients, "
    "and SciPy the same errors, odds ratios and tests.",
    "resamples": "Where the training data was at hand, scikit-learn's refits of a few resamples "
    "agree with the internal validation. The command prledger audit refits them all.",
    "recomputed": "Code that is independent of prledger's metrics (scikit-learn, SciPy and direct "
    "counts) gets the same curves and estimates from the frozen predictions.",
    "re-derived": "The other intervals, thresholds and plotted points come out the same a second "
    "time. This uses prledger's own code, so it is not independent.",
    "ledger": "Every number in the ledger is accounted for, and is rounded correctly.",
    "scripts": "Each script is shipped as it ran, with the hashes of its inputs.",
    "pages": "Each number is shown for the model, measure and data set that it belongs to.",
    "figure text": "The saved SVG and PDF figures show those words and numbers, visibly.",
    "drawing": "Each curve lies on its points, in the colour of its legend entry.",
    "raster files": "Each PNG or TIFF shows what its PDF shows.",
    "exports": "The tables, captions, methods and this report show the ledger's numbers. This "
    "report's links and its leading model are right.",
    "macros": "The LaTeX macros and Quarto variables are the ledger's numbers.",
    "fixed texts": "The notices and this page's script are those of a prledger release.",
}
ASSUMPTIONS = (
    "that the input data is honest and complete",
    "that no model had seen the outcomes that it is judged on",
    "that this was the only analysis tried",
)
SCRIPT_LIMITS = (
    "Some results were produced by the authors' scripts and not recomputed. The audit compares "
    "those numbers with what the scripts wrote, and does not read their figures. With the option "
    "--run-scripts, it executes the scripts again."
)
PUBLIC_RELEASE_LIMITS = (
    "The run audited the full data, but the public bundle holds no rows. On it, this command "
    "checks the files, and the pages against the ledger. It cannot recompute any number or curve, "
    "and so ends as incomplete. For that, ask the authors for the full bundle, whose checksum it "
    "prints."
)


def build_link(context: RenderContext, path: str) -> NameReference:
    """Return a link from the report to the published file at `path`."""
    return NameReference.from_ledger(context.ledger, "link", path.removeprefix(layout.OUTPUTS))


def _describe_assumptions(context: RenderContext) -> Phrase:
    """State what the audit takes on trust."""
    config = context.settings
    phrase: Phrase = ["Taken on trust: ", *join_phrases([text] for text in ASSUMPTIONS), "."]
    if not config.simulation:
        phrase.append(
            " A bundle lacks the source files, so an audit or a rerun of it also trusts that the "
            "predictions and the counts of dropped rows follow from them."
        )
        if config.fitted_models:
            phrase.append(" It trusts the coefficients too, unless it ships the training data.")
    return phrase


def iter_audit_rows(context: RenderContext) -> Iterator[Row]:
    """Yield the section. It lists the run's own checks; an audit of the bundle adds more."""
    config = context.settings
    yield Row("heading", [["Audit"]], "audit")
    yield Row("run_record", [[]])
    introduction = (
        "The run audited this page with the other outputs, and then added the lines above. Had a "
        "check failed, nothing would have been published. The run's record is "
    )
    yield Row("text", [[introduction, build_link(context, layout.AUDIT), "."]])
    has_dropped_rows = any(
        replace(context, dataset=dataset).describe_dropped_rows()
        for dataset in config.evaluated_datasets
    )
    for name in context.plan.list_checks(has_dropped_rows=has_dropped_rows):
        yield Row("text", [[f"{name.capitalize()}: {CHECK_DESCRIPTIONS[name]}"]], "check")
    yield Row("text", [_describe_assumptions(context)], "trust")
    if config.scripts:
        yield Row("text", [[SCRIPT_LIMITS]], "trust")
    advice = (
        "A copy of this page can be edited, so repeat the audit on the bundle, and read the report "
        "that is inside it:"
    )
    yield Row("text", [[advice]])
    yield Row("text", [["prledger audit bundle.zip"]], "command")
    if config.is_public_release:
        yield Row("text", [[PUBLIC_RELEASE_LIMITS]], "trust")
