"""Verify the ranks in the ledger against its estimates, and each ranked table against both."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from prledger.auditing.documents.placeholders import PhraseLocation
from prledger.auditing.documents.tables import verify_table_row
from prledger.auditing.results import Failure, Findings
from prledger.documents.pages import RANKING_STYLE, Document, Row, group_into_blocks
from prledger.io import layout
from prledger.ledger.display import WITHHELD
from prledger.ledger.measures import StatisticKey
from prledger.ledger.phrases import NameReference, Phrase, to_plain_text
from prledger.ledger.ranking import RANK, build_headline_key
from prledger.ledger.schema import Entry, Ledger
from prledger.metrics.registry import METRICS
from prledger.plan import Plan

DIFFERENCE_COLUMN = 3  # after the model, its rank and its estimate


def read_ranks(ledger: Ledger, task: str | None = None) -> dict[str, Entry]:
    """Return the rank of each model that has one, best first and then in the config's order."""
    entries = {
        model: entry
        for model in ledger.models
        if (entry := ledger.find_entry(RANK, ledger.primary_dataset, model=model, task=task))
    }
    return dict(sorted(entries.items(), key=lambda item: item[1].value or 0))


def _verify_ranks(plan: Plan, ledger: Ledger, key: StatisticKey) -> Findings:
    """Verify that each rank is one more than the number of models with a better estimate `key`.

    A public release rounds the estimates, so those that it shows as equal may have any order.
    """
    sign = 1 if METRICS[plan.headline_metric.measure].best == "max" else -1
    entries = list(
        filter(None, (ledger.by_key.get(key.with_fields(model=m)) for m in ledger.models))
    )
    scores = {entry.about.model: sign * entry.value for entry in entries if entry.value is not None}
    if any(entry.display == WITHHELD for entry in entries):
        scores = {}
    ranks = read_ranks(ledger, key.task)
    if ranks.keys() != scores.keys():
        yield Failure(layout.LEDGER, f"the models ranked by {key.id}", list(scores), list(ranks))
        return
    for model, entry in ranks.items():
        # Two rounded values may have different decimals, and so differ by up to `tolerance`.
        tolerance = 0.001 if plan.config.is_public_release else 0
        best_rank = 1 + sum(score > scores[model] + tolerance for score in scores.values())
        worst_rank = best_rank
        if tolerance:
            worst_rank = sum(score >= scores[model] - tolerance for score in scores.values())
        if entry.value not in range(best_rank, worst_rank + 1):
            yield Failure(layout.LEDGER, entry.id, best_rank, entry.value)


def _list_references(cell: Phrase) -> list[object]:
    """Return the id and the display of each number in `cell`, and the key of each name."""
    return [
        (part.id, part.display) if isinstance(part, Entry) else (part.kind, part.key)
        for part in cell
        if not isinstance(part, str)
    ]


def _list_expected_references(
    ledger: Ledger, key: StatisticKey, leader: str, *, has_p_values: bool
) -> list[list[object]]:
    """Return the references in each cell of the row for the estimate `key`."""

    def list_entries(entry_key: StatisticKey) -> Phrase:
        entry = ledger.by_key.get(entry_key)
        parts = () if entry_key.part else ("low", "high")
        limits = (ledger.by_key.get(entry_key.with_fields(part=part)) for part in parts)
        defined_limits = [limit for limit in limits if limit and limit.value is not None]
        return [entry, *defined_limits] if entry else []

    difference_key = key.with_fields(baseline=leader, all_pairs=True)
    keys = [StatisticKey(RANK, key.dataset, key.model, task=key.task), key, difference_key]
    keys += [difference_key.with_fields(part="p_holm")] if has_p_values else []
    return [[("model", key.model)], *(_list_references(list_entries(key)) for key in keys)]


def _list_difference_headings(header: Row) -> list[Phrase]:
    """Return the headings of the model, the difference and its p-value.

    The latter two follow the estimate's heading, which alone names the metric and its parameters.
    """
    estimate_heading, *headings = header.cells[DIFFERENCE_COLUMN - 1 :]
    return [header.cells[0], *([*estimate_heading, " ", *heading] for heading in headings)]


def _verify_table(ledger: Ledger, file: str, key: StatisticKey, rows: Sequence[Row]) -> Findings:
    """Verify the order and the cells of the table that ranks the models by the estimate `key`."""
    header, *body = rows
    ranks, location = read_ranks(ledger, key.task), PhraseLocation(file, key.dataset, ())
    models = [*ranks, *(model for model in ledger.models if model not in ranks)]
    leader = models[0]
    difference_keys = [key.with_fields(model=m, baseline=leader, all_pairs=True) for m in ranks]
    has_p_values = any(k.with_fields(part="p_holm") in ledger.by_key for k in difference_keys)
    if key.with_fields(model=leader) not in ledger.by_key:
        return  # `_verify_ranks` reports a rank without an estimate
    for difference_key in difference_keys[1:]:
        if difference_key not in ledger.by_key:
            yield Failure(
                layout.LEDGER, difference_key.id, "the difference from the leader", "none"
            )
    for index, (model, row) in enumerate(zip_longest(models, body), 1):
        cells = row.cells if row else []
        expected = _list_expected_references(
            ledger, key.with_fields(model=model), leader, has_p_values=has_p_values
        )
        if list(map(_list_references, cells)) != expected or len(cells) != len(header.cells):
            actual = " | ".join(map(to_plain_text, cells)) or "no row"
            yield Failure(file, f"row {index} of the ranking by {key.id}", expected, actual)
            return
        pair = [*cells[0], " minus ", NameReference.from_ledger(ledger, "model", leader)]
        yield from verify_table_row(
            location, header.cells[:DIFFERENCE_COLUMN], cells[:DIFFERENCE_COLUMN]
        )
        yield from verify_table_row(
            location, _list_difference_headings(header), [pair, *cells[DIFFERENCE_COLUMN:]]
        )


def _list_ranked_tables(rows: Sequence[Row]) -> list[list[Row]]:
    return [block for block in group_into_blocks(rows) if block[0].look == RANKING_STYLE]


def remove_ranked_rows(document: Document) -> Document:
    """Return `document` without the bodies of the tables that `verify_rankings` verifies."""
    blocks = group_into_blocks(document.rows)
    rows = [row for b in blocks for row in (b[:1] if b[0].look == RANKING_STYLE else b)]
    return replace(document, rows=rows)


def verify_rankings(
    plan: Plan, ledger: Ledger, documents: Sequence[Document], *, is_required: bool
) -> Findings:
    """Verify every rank, and that each document has exactly its ranked tables.

    Unless a ranking `is_required`, as in the publication of an earlier release, there must be none.
    """
    keys = []
    if is_required and (dataset := plan.ranked_dataset):
        metric, tasks = plan.headline_metric, plan.config.tasks
        for task in (None, *tasks):
            key = build_headline_key(metric, dataset, task, has_tasks=bool(tasks))
            yield from _verify_ranks(plan, ledger, key)
            keys += [key] if read_ranks(ledger, task) else []
    overall_keys = [key for key in keys if key.task is None]
    keys_by_file = {layout.REPORT: keys} | dict.fromkeys(
        layout.list_table_paths("ranking"), overall_keys
    )
    for document in documents:
        file = next((file for file in keys_by_file if file in document.files), document.files[0])
        expected_keys, tables = keys_by_file.get(file, []), _list_ranked_tables(document.rows)
        location = f"{layout.PAGES}, for {file}"
        if len(tables) != len(expected_keys):
            yield Failure(location, "the number of ranked tables", len(expected_keys), len(tables))
            continue
        for key, table in zip(expected_keys, tables, strict=True):
            yield from _verify_table(ledger, location, key, table)
