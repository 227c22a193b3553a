"""Build `pages.json` from the plan, and render the documents that it describes."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from prledger.documents.captions import iter_caption_rows
from prledger.documents.fixed_texts import LEDGER_SCHEMA, compute_fixed_digests
from prledger.documents.macros import render_latex_macros, render_quarto_variables
from prledger.documents.methods import build_methods
from prledger.documents.pages import Document, FigureSpec, Pages, Row
from prledger.documents.report import build_report_rows
from prledger.documents.tables.breakdowns import build_subgroup_tables
from prledger.documents.tables.cohort import build_cohort_tables, build_flow_tables
from prledger.documents.tables.comparison import build_comparison_tables
from prledger.documents.tables.declared import build_declared_table
from prledger.documents.tables.fitted_models import build_model_tables
from prledger.documents.tables.ranking import build_ranking_table
from prledger.documents.tables.results import build_csv_table, build_results_tables
from prledger.documents.writers import WRITERS
from prledger.documents.writers.html import render_report
from prledger.figures.context import RenderContext
from prledger.figures.render_inputs import RenderInputs
from prledger.io import layout
from prledger.ledger.schema import Ledger
from prledger.plan import PlannedDocument
from prledger.plan.items import DocumentKind

TABLE_BUILDERS: dict[DocumentKind, Callable[[RenderContext], list[Row]]] = {
    "ranking": build_ranking_table,
    "comparison": build_comparison_tables,
    "model": build_model_tables,
    "results": build_results_tables,
    "subgroups": build_subgroup_tables,
    "cohort": build_cohort_tables,
    "flow": build_flow_tables,
    "csv": build_csv_table,
}


def _build_rows(inputs: RenderInputs, document: PlannedDocument) -> list[Row]:
    context = inputs.get_context(document.dataset or inputs.ledger.primary_dataset)
    match document.kind:
        case "methods":
            return [Row("text", [build_methods(context)])]
        case "captions":
            return list(iter_caption_rows(inputs))
        case "report":
            return build_report_rows(inputs)
        case "declared":
            return build_declared_table(context, document.key, inputs.config.tables[document.key])
        case kind:
            return TABLE_BUILDERS[kind](context)


def build_pages(inputs: RenderInputs) -> Pages:
    """Return the structure of every figure and document in the plan."""
    plan = inputs.plan
    return Pages.model_construct(
        format="prledger/pages/2",
        figures=[FigureSpec(figure.paths, inputs.build_scenes(figure)) for figure in plan.figures],
        documents=[
            Document(document.paths, _build_rows(inputs, document)) for document in plan.documents
        ],
        fixed=compute_fixed_digests(),
    )


def render_documents(
    pages: Pages, ledger: Ledger, figure_paths: Mapping[str, Path]
) -> Iterator[tuple[str, bytes]]:
    """Yield each document's published name and content. `figure_paths` locates saved figures."""
    yield layout.LEDGER_SCHEMA, LEDGER_SCHEMA.read_bytes()
    yield layout.MACROS, render_latex_macros(ledger).encode()
    yield layout.VARIABLES, render_quarto_variables(ledger).encode()
    for document in pages.documents:
        for name in document.files:
            if name == layout.REPORT:
                yield name, render_report(document.rows, ledger, figure_paths)
            else:
                yield name, WRITERS[name.rpartition(".")[2]](document.rows)
