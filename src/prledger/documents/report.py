"""The content of `report.html`: every figure, table and text of the plan, on one page."""

from collections.abc import Iterable, Iterator

from prledger.documents.audit_section import iter_audit_rows
from prledger.documents.captions import Caption, build_captions
from prledger.documents.files_section import build_link_list, build_link_row, iter_file_rows
from prledger.documents.methods import build_methods
from prledger.documents.pages import Row
from prledger.documents.summary import iter_summary_rows
from prledger.documents.tables.axes import list_comparisons
from prledger.documents.tables.breakdowns import build_subgroup_tables
from prledger.documents.tables.cohort import build_cohort_tables, build_flow_tables
from prledger.documents.tables.comparison import build_comparison_tables
from prledger.documents.tables.declared_notes import build_captioned_table
from prledger.documents.tables.fitted_models import build_model_tables
from prledger.documents.tables.ranking import build_ranking_table, build_task_rankings, has_ranking
from prledger.documents.tables.results import build_results_tables
from prledger.figures.context import RenderContext
from prledger.figures.render_inputs import RenderInputs
from prledger.io import layout
from prledger.ledger.phrases import NameReference

MAX_COMPARISONS = 28  # the pairs of eight models; more are left to the table's own files
CLICK_HINT = (
    "Click any underlined number to see its full value, its source and how it is checked. With a "
    "keyboard, Tab reaches each table or paragraph, the arrow keys move among its numbers, Enter "
    "opens one and Escape closes it."
)


def _build_figure_row(context: RenderContext, caption: Caption) -> Row:
    """Return a figure with its caption. The overview repeats the others, so it is only linked."""
    if caption.figure.stem == "overview":
        return build_link_row(context, "All panels in one figure:", caption.figure.paths)
    links = build_link_list(context, "Files:", caption.figure.paths)
    return Row("image", [[caption.file], caption.alt_text, caption.text, links])


def _iter_dataset_rows(context: RenderContext, captions: Iterable[Caption]) -> Iterator[Row]:
    """Yield one data set's section: its figures and its results."""
    dataset, plan = context.dataset, context.plan
    title = NameReference.from_ledger(context.ledger, "title", dataset)
    yield Row("heading", [[title]], f"set-{dataset}")
    for caption in captions:
        if caption.figure.dataset == dataset:
            yield _build_figure_row(context, caption)
    include_differences = len(list_comparisons(context)) <= MAX_COMPARISONS
    yield from build_results_tables(
        context, include_differences=include_differences, is_report=True
    )
    label = "Table:" if include_differences else "Table, with the paired differences:"
    paths = plan.find_document_paths("results", dataset) + plan.find_document_paths("csv", dataset)
    yield build_link_row(context, label, paths)


def _iter_result_rows(inputs: RenderInputs) -> Iterator[Row]:
    """Yield a section for each data set, and then for each breakdown that the plan has."""
    plan, captions = inputs.plan, build_captions(inputs)
    contexts = [inputs.get_context(dataset) for dataset in inputs.ledger.datasets]
    for context in contexts:
        yield from _iter_dataset_rows(context, captions)
    if paths := plan.find_document_paths("comparison"):
        primary_context = inputs.get_context(inputs.ledger.primary_dataset)
        yield Row("heading", [["Across data sets"]], "comparison")
        yield from build_comparison_tables(primary_context, is_report=True)
        yield build_link_row(primary_context, "Table:", paths)
    if plan.find_document_paths("subgroups", inputs.ledger.primary_dataset):
        yield Row("heading", [["Subgroups"]], "subgroups")
        for context in contexts:
            yield from build_subgroup_tables(context)
            paths = plan.find_document_paths("subgroups", context.dataset)
            yield build_link_row(context, "Table:", paths)


def _iter_ranking_rows(context: RenderContext) -> Iterator[Row]:
    """Yield the ranked table, if the models are ranked."""
    if has_ranking(context):
        yield from build_ranking_table(context)
        yield build_link_row(context, "Table:", context.plan.find_document_paths("ranking"))


def _iter_task_ranking_rows(context: RenderContext) -> Iterator[Row]:
    """Yield the section of the tasks' ranked tables, if any task has one."""
    if rows := build_task_rankings(context):
        yield from [Row("heading", [["Tasks"]], "tasks"), *rows]


def _iter_declared_table_rows(context: RenderContext) -> Iterator[Row]:
    """Yield the section of the tables that the config declares, if it declares any."""
    if context.settings.tables:
        yield Row("heading", [["Tables"]], "tables")
    for key in context.settings.tables:
        yield from build_captioned_table(context, key)
        yield build_link_row(context, "Table:", layout.list_declared_table_paths(key))


def _iter_model_rows(context: RenderContext) -> Iterator[Row]:
    """Yield the section of the fitted models, if there are any."""
    if paths := context.plan.find_document_paths("model"):
        yield Row("heading", [["Fitted models"]], "models")
        yield from build_model_tables(context)
        yield build_link_row(context, "Table:", paths)


def _iter_cohort_rows(context: RenderContext) -> Iterator[Row]:
    """Yield the section of the flow and cohort tables, if the plan has either."""
    plan = context.plan
    if plan.cohort_datasets:
        yield Row("heading", [["Cohort"]], "cohort")
    if paths := plan.find_document_paths("flow"):
        yield from [*build_flow_tables(context), build_link_row(context, "Table:", paths)]
    if paths := plan.find_document_paths("cohort"):
        yield from [*build_cohort_tables(context), build_link_row(context, "Table:", paths)]


def build_report_rows(inputs: RenderInputs) -> list[Row]:
    """Return the rows of the report."""
    context = inputs.get_context(inputs.ledger.primary_dataset)
    return [
        Row("heading", [context.fill_template("{title}: model performance")], "summary"),
        *iter_summary_rows(context, _iter_ranking_rows(context)),
        Row("text", [[CLICK_HINT]], "quiet screen"),
        *_iter_task_ranking_rows(context),
        *_iter_declared_table_rows(context),
        *_iter_result_rows(inputs),
        *_iter_cohort_rows(context),
        *_iter_model_rows(context),
        Row("heading", [["Methods"]], "methods"),
        Row("text", [build_methods(context)], "methods"),
        *iter_audit_rows(context),
        *iter_file_rows(context),
    ]
