"""Apply the tests of `structure` to the columns of a data set that the config gives no role."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from prledger.config.datasets import Dataset
from prledger.config.placeholders import DERIVED_FOLD_COLUMN
from prledger.config.project import Config
from prledger.data.blocks import Block, SubjectIndex
from prledger.data.fields import Role
from prledger.data.folds import reject_unsplit_resample_column
from prledger.data.imputations import is_imputation_name
from prledger.data.pooling import ROLES, matches_name_pattern
from prledger.data.source_files import SourceFile
from prledger.data.structure import (
    Finding,
    OutcomeSample,
    build_outcome_sample,
    encode_column,
    inspect_column,
)
from prledger.errors import InputError, format_examples, quote_value
from prledger.io.formats.header import normalize_column_name
from prledger.io.table import SourceTable
from prledger.metrics.arrays import IntArray

MAX_OUTCOME_COLUMNS = 3
KIND_ORDER = ("training_rows", "repeated_list", "recurring_subjects")


def _list_undeclared_names(config: Config, file: SourceFile) -> list[str]:
    """Return the columns to test. Subgroups and `where` leave several levels pooled, so they count.

    A column without a unique name cannot be read or declared.
    """
    columns = config.columns
    declared_names = [*columns.pooled, *columns.ids, *columns.axes.values()]
    declared_names += [
        binding.column_name
        for binding in file.bindings
        if binding.field.role not in ("subgroup", "characteristic")
    ]
    declared_keys = {"", *map(normalize_column_name, declared_names)}
    name_counts = Counter(map(str.strip, file.table.header))
    name_counts[DERIVED_FOLD_COLUMN] = int(DERIVED_FOLD_COLUMN in file.table.columns)
    return [
        name
        for name, count in name_counts.items()
        if count == 1 and normalize_column_name(name) not in declared_keys
    ]


def _iter_tables(file: SourceFile, names: list[str]) -> Iterator[tuple[SourceTable, list[str]]]:
    """Yield tables with the columns `names`, leaving out those that the file's reader rejects."""
    if all(name in file.table.columns for name in names):
        yield file.table, names
        return
    try:
        table = file.read_selected_rows(names)
    except InputError:
        if middle := len(names) // 2:
            yield from _iter_tables(file, names[:middle])
            yield from _iter_tables(file, names[middle:])
        return
    yield table, [name for name in names if name in table.columns]


def _read_codes(index: SubjectIndex, block: Block, role: Role, limit: int) -> list[IntArray]:
    """Return up to `limit` columns with `role`, as a code for each row of `block`.

    If the block's file has none, they come from the first block of its task that has one.
    """
    for source in (block, *index.blocks):
        names = [
            binding.column_name for binding in source.file.bindings if binding.field.role == role
        ]
        task = block.levels.get("task")
        if not names or (task and source.levels.get("task", task) != task):
            continue
        columns = []
        for name in list(dict.fromkeys(names))[:limit]:
            codes = encode_column(source.file.table.get_column(name)).codes[source.rows]
            if source is not block:
                subject_codes = np.full(index.subject_count + 1, -1)
                subject_codes[source.subjects] = codes
                codes = subject_codes[block.subjects]
            columns.append(codes)
        return columns
    return []


def _build_samples(config: Config, index: SubjectIndex, block: Block) -> list[OutcomeSample]:
    """Return the rows of `block` with each of its first outcome columns."""
    clusters = None
    for codes in _read_codes(index, block, "cluster", limit=10):
        if clusters is not None:
            keys = clusters.astype(np.int64) * (codes.max() + 2) + codes
            clusters = np.unique(keys, return_inverse=True)[1]
        else:
            clusters = codes
    has_ids = bool(config.columns.ids)
    return [
        build_outcome_sample(block.rows, codes, has_ids=has_ids, clusters=clusters)
        for codes in _read_codes(index, block, "outcome", MAX_OUTCOME_COLUMNS)
    ]


def _describe_remedy(finding: Finding) -> str:
    """Return the consequence of `finding`, and the settings that resolve it."""
    name = quote_value(finding.column)
    pooling_remedy = f"add {name} to `columns.pooled`."
    if finding.kind == "training_rows":
        values = format_examples(finding.held_out_values[:1]) or "VALUE"
        return (
            "on which a model looks better than it is.\nSelect the held-out rows in the data set, "
            f"as in `where: {{{name}: {values}}}`. If no row's score comes from a model that was "
            f"fitted to that row, {pooling_remedy}"
        )
    if finding.kind == "repeated_list" and is_imputation_name(finding.column):
        return (
            "so these may be imputations of the same subjects.\nIf so, name it as "
            f"`columns.imputation`. If they are separate subjects, {pooling_remedy}"
        )
    if finding.kind == "repeated_list":
        is_repeat = matches_name_pattern(finding.column, f"({ROLES['repeat']})(name|id)?")
        role, other_role = ("repeat", "model") if is_repeat else ("model", "repeat")
        return (
            f"so these may be the same subjects again.\nIf so, name it as `columns.{role}` or "
            f"`columns.{other_role}`, with `columns.id` or `join: position`, or select one level "
            f"with `where`. If they are separate subjects, {pooling_remedy}"
        )
    return (
        "so the rows may not be separate subjects.\nIf a subject has several observations, name "
        "it as `columns.cluster`. If each method or seed lists the subjects again, name it as "
        "`columns.id`, and set `columns.model` or `columns.repeat`. If the rows are independent, "
        f"{pooling_remedy}"
    )


def reject_undeclared_structure(
    config: Config, dataset_name: str, dataset: Dataset, index: SubjectIndex
) -> None:
    """Raise InputError if an undeclared column shows repeated subjects or training rows.

    Repeated subjects would multiply n and narrow every interval. They are looked for in the
    largest block of each file, since a subject is expected to recur between blocks.
    """
    blocks_by_file = defaultdict(list)
    for block in index.blocks:
        blocks_by_file[block.file].append(block)
    filter_keys = set(map(normalize_column_name, dataset.where or ()))

    def is_declared(finding: Finding) -> bool:
        is_selected = normalize_column_name(finding.column) in filter_keys
        return finding.kind == "training_rows" and (is_selected or dataset_name == "training")

    for file, blocks in blocks_by_file.items():
        reject_unsplit_resample_column(config.columns, file.table)
        if not (undeclared_names := _list_undeclared_names(config, file)):
            continue
        samples = _build_samples(config, index, max(blocks, key=lambda block: len(block.rows)))
        findings = [
            finding
            for table, names in _iter_tables(file, undeclared_names)
            for name in names
            for finding in inspect_column(table, name, samples)
            if not is_declared(finding)
        ]
        if findings:
            finding = min(findings, key=lambda finding: KIND_ORDER.index(finding.kind))
            other_names = sorted({other.column for other in findings} - {finding.column})
            suffix = f" Check {format_examples(other_names)} too." if other_names else ""
            raise InputError(
                f"{file.table.name}, column {quote_value(finding.column)}: {finding.evidence}, "
                f"{_describe_remedy(finding)}{suffix}"
            )
