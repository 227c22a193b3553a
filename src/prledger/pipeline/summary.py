"""The summary that a run prints when it ends."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from textwrap import indent

from pydantic import TypeAdapter

from prledger.auditing.results import Report
from prledger.documents.tables.ranking import has_ranking
from prledger.errors import format_examples
from prledger.figures.context import RenderContext
from prledger.figures.qualifiers import describe_absent_scores, describe_excluded_tasks
from prledger.io import layout
from prledger.io.files import read_json
from prledger.io.layout import PRIVATE_DIRECTORY
from prledger.ledger.notices import iter_notices
from prledger.ledger.phrases import to_plain_text
from prledger.ledger.schema import Ledger
from prledger.pipeline.journal_notes import iter_journal_notes
from prledger.plan import Plan
from prledger.plan.submission import select_submission_files
from prledger.publication.reader import PublicationReader
lazy from prledger.documents.pages import group_into_blocks
lazy from prledger.documents.tables.declared_notes import iter_overflow_notes
lazy from prledger.documents.tables.results import build_closing_table
lazy from prledger.documents.writers.text import render_text

MAX_DATASETS = 5


def format_results(context: RenderContext) -> str:
    """Return one data set's title and sizes, and a table of its main results."""
    title = to_plain_text(context.fill_template(f"{{title}}: {context.build_size_template()}"))
    body = "\n\n".join(map(render_text, group_into_blocks(build_closing_table(context))))
    if qualifiers := [*describe_excluded_tasks(context), *describe_absent_scores(context)]:
        body += f"\n{to_plain_text(qualifiers).lstrip()}"
    return f"{title}\n{indent(body, '  ')}\n"


def _iter_notes(reader: PublicationReader, note_paths: Sequence[str]) -> Iterator[str]:
    """Yield the warnings about the input data and the results."""
    config, ledger = reader.config, reader.ledger
    if config.simulation:
        yield "The data is simulated (CC0), and says nothing about patients."
    for path in note_paths:  # these may name ids, so they are printed and never published
        yield from read_json(Path(path))
    yield from map(to_plain_text, iter_notices(ledger, config))
    context = RenderContext(reader.plan, ledger, config.primary_dataset, {})
    yield from map(to_plain_text, iter_overflow_notes(context))
    yield from iter_journal_notes(reader)


def _describe_row_level_data(reader: PublicationReader) -> str:
    """State which row-level columns the bundle holds, and how to release none."""
    config = reader.config
    if config.is_public_release:
        return (
            "outputs/ and its bundle hold no rows. The rows and the exact values are in "
            "private/outputs/."
        )
    predictions_path = reader.files[layout.get_predictions_path(config.primary_dataset)]
    with predictions_path.open(encoding="utf-8") as stream:
        columns = ", ".join(name.rstrip(":") for name in stream.readline().strip().split(","))
    message = f"Row-level columns in the bundle: {columns}"
    if config.columns.cluster:
        message += " (clusters are recoded)"
    if config.simulation:
        message += "; and the simulated data"
    elif layout.TRAINING in reader.files:
        features = (feature for model in config.models.values() for feature in model.features)
        message += f"; and, for training, y, {', '.join(dict.fromkeys(features))}"
    return message + ". To release no rows, set `bundle: {rows: false}`."


def _describe_submission(plan: Plan, ledger: Ledger) -> str:
    """Name the files that go to a journal."""
    has_ranks = has_ranking(RenderContext(plan, ledger, ledger.primary_dataset, {}))
    paths_by_label = select_submission_files(plan, has_ranks=has_ranks)
    paths = [*chain.from_iterable(paths_by_label.values()), layout.BUNDLE]
    names = ", ".join(path.removeprefix(layout.OUTPUTS) for path in paths)
    return f"For the journal, from outputs/: {names}."


def build_summary(
    reader: PublicationReader, note_paths: Sequence[str], private_paths: Sequence[Path]
) -> str:
    """Return the main results, the notes, the audit's verdict and what the bundle holds."""
    plan, datasets = Plan(reader.config), reader.config.evaluated_datasets
    lines = [
        format_results(RenderContext(plan, reader.ledger, dataset, {}))
        for dataset in datasets[:MAX_DATASETS]
    ]
    if len(datasets) > MAX_DATASETS:
        lines.append("The other data sets are in comparison.md.")
    lines += [f"Note: {note}" for note in _iter_notes(reader, note_paths)]
    private_names = format_examples(
        f"{path.parent.name}/{path.name}"
        for path in private_paths
        if path.suffix in (".csv", ".zip") and path.parent.name == PRIVATE_DIRECTORY
    )
    if private_names:
        lines.append(f"For your own use, never shipped and ignored by git: {private_names}.")
    audit_report = TypeAdapter(Report).validate_json(reader.files[layout.AUDIT].read_bytes())
    checksum = reader.files[layout.CHECKSUM].read_text("ascii").split()[0]
    lines.append(audit_report.format_summary())
    if reader.config.internal_validation:  # a run refits only a sample of the resamples
        lines += [f"Not verified independently: {text}." for text in audit_report.trusted]
    lines += [_describe_submission(plan, reader.ledger), _describe_row_level_data(reader)]
    return "\n".join([*lines, f"Bundle SHA-256: {checksum}"])
