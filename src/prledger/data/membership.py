"""Lay out the rows: the subjects of each task and repeat, and the columns that supply them.

The subjects can differ between repeats, because of `where` or because a model skipped rows.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from prledger.config.placeholders import PlaceholderValues
from prledger.config.project import MAX_REPEATS, MAX_SCORES, Config
from prledger.data.axes import UnlistedLevels, build_absent_level_error, describe_levels
from prledger.data.blocks import Block, compute_union, remove_excluded_subjects
from prledger.data.categories import Categorical, find_unusable_names
from prledger.data.fields import ColumnBinding, Field
from prledger.errors import InputError, format_examples, quote_value
from prledger.metrics.arrays import IntArray
from prledger.metrics.groups import GroupKey

MAX_SEPARATE_OVERLAP = 0.5  # test sets that are drawn afresh share about their fraction of the data
INFERRED_SPLITS = "inferred"


class Supplier(NamedTuple):
    """The part of a source column that lies in one block."""

    block: Block
    binding: ColumnBinding


SuppliersByField = dict[Field, list[Supplier]]
SuppliersByGroup = dict[GroupKey, list[Supplier]]  # None in a key stands for every level


@dataclass(frozen=True, eq=False)
class RowGroup:
    """The rows of one task and repeat.

    Attributes
    ----------
    levels
        The task and repeat, where the data set declares them.
    suppliers
        The sources of each field's values.
    subjects
        Each row's subject, in increasing order.
    rows
        The position of the rows in the stacked columns.
    reference_index
        The index of the group through which the repeats of one split exchange the outcomes of the
        subjects that they skipped. That is this group, if no subject is skipped.
    """

    levels: PlaceholderValues
    suppliers: SuppliersByField
    subjects: IntArray
    rows: slice
    reference_index: int


def _collect_suppliers(config: Config, blocks: list[Block]) -> SuppliersByGroup:
    """Pair each block with the columns of its file that are for its task, model and repeat."""
    suppliers: SuppliersByGroup = defaultdict(list)
    for block in blocks:
        for binding in block.file.bindings:
            column_levels = binding.levels
            if binding.field.role == "score":
                column_levels = column_levels | {"model": config.get_model_name(binding.field.name)}
            if all(block.levels.get(axis, name) == name for axis, name in column_levels.items()):
                levels = block.levels | column_levels
                suppliers[levels.get("task"), levels.get("repeat")].append(Supplier(block, binding))
    return suppliers


def _require_listed_levels(
    config: Config,
    source_name: str,
    suppliers: SuppliersByGroup,
    fields: list[Field],
    unlisted: UnlistedLevels,
) -> None:
    """Raise InputError if a model of the config has no rows, or a task's name may be misspelt."""
    supplied_fields = {binding.field for group in suppliers.values() for _, binding in group}
    for field in fields:
        if field.role == "score" and field not in supplied_fields:
            name = config.get_model_name(field.name)
            raise build_absent_level_error(source_name, "model", name, unlisted.get("model", []))
    supplied_tasks = _list_supplied_tasks(config, suppliers)
    for task in config.tasks:
        if task not in supplied_tasks and (unlisted.get("task") or not supplied_tasks):
            raise build_absent_level_error(source_name, "task", task, unlisted.get("task", []))


def _list_supplied_tasks(config: Config, suppliers: SuppliersByGroup) -> list[str]:
    """Return the config's tasks that have rows."""
    names = {task for task, _ in suppliers}
    return [task for task in config.tasks if names == {None} or task in names]


def _list_repeats(source_name: str, suppliers: SuppliersByGroup) -> list[str]:
    """Return the names of the repeats, in natural order."""
    names = sorted({repeat for _, repeat in suppliers if repeat is not None})
    if len(names) > MAX_REPEATS:
        raise InputError(
            f"{source_name} has {len(names)} repeats, and the limit is {MAX_REPEATS}.\n"
            "Check that `repeat` means the seed or run, or choose some with `where`."
        )
    if unusable_names := find_unusable_names(names):
        raise InputError(
            f"{source_name}: the repeat {format_examples(unusable_names)} is too long or not "
            "printable."
        )
    return Categorical(np.zeros(0, np.int32), names).sort_levels().names


def _iter_groups(
    tasks: Sequence[str | None], repeats: Sequence[str | None], suppliers: SuppliersByGroup
) -> Iterator[tuple[PlaceholderValues, SuppliersByField]]:
    """Yield each task and repeat with its suppliers, those shared between groups included."""
    for task, repeat in product(tasks or [None], repeats or [None]):
        keys = dict.fromkeys(product((task, None), (repeat, None)))
        group_suppliers = [supplier for key in keys for supplier in suppliers.get(key, [])]
        blocks = remove_excluded_subjects([block for block, _ in group_suppliers])
        by_field = defaultdict(list)
        for block, (_, binding) in zip(blocks, group_suppliers, strict=True):
            by_field[binding.field].append(Supplier(block, binding))
        levels = {"task": task, "repeat": repeat}
        yield {axis: name for axis, name in levels.items() if name is not None}, dict(by_field)


def _require_fields(location: str, suppliers: SuppliersByField, fields: list[Field]) -> None:
    """Raise InputError if one task and repeat lacks a field, other than some models' scores."""
    has_scores = any(field.role == "score" for field in suppliers)
    for field in fields:
        if field in suppliers or (field.role == "score" and has_scores):
            continue
        description = quote_value(field.name or "outcome")
        if field.role == "score":
            description = f"scores of the model {field.name}"
        raise InputError(
            f"{location}: there are no {description}.\nEvery task needs rows in every repeat. "
            "Choose the shared ones with `tasks` or `where`. For a model that has no repeats, "
            "leave the repeat empty, or out of its file's or column's name."
        )


def _validate_score_count(config: Config, source_name: str, row_count: int) -> None:
    if row_count * len(config.models) > MAX_SCORES:
        raise InputError(
            f"{source_name} has more than the limit of {MAX_SCORES:,} scores, over all models, "
            "tasks and repeats.\nList fewer tasks or models."
        )


def list_supplied_subjects(suppliers: SuppliersByField) -> IntArray:
    """Return the subjects that have a row in any of `suppliers`, in increasing order."""
    return compute_union(block.subjects for group in suppliers.values() for block, _ in group)


def _compute_overlap(repeat_subjects: Sequence[IntArray]) -> float:
    """Return the mean fraction of one repeat's subjects that another repeat has too."""
    counts = np.bincount(np.concatenate(repeat_subjects))
    return float((counts * (counts - 1)).sum() / counts.sum() / (len(repeat_subjects) - 1))


def _has_shared_split(
    location: str, repeat_subjects: Sequence[IntArray], setting: str | None, subject_count: int
) -> bool:
    """Return whether repeats that differ in their subjects all belong to one split.

    Without the `repeat_splits` setting, they do if one repeat has all `subject_count` subjects.
    If none has, yet they share most subjects, the data cannot decide, and InputError is raised.
    """
    if setting in ("shared", "separate"):
        return setting == "shared"
    if max(map(len, repeat_subjects)) == subject_count:
        return True
    overlap = _compute_overlap(repeat_subjects)
    if setting == INFERRED_SPLITS or overlap <= MAX_SEPARATE_OVERLAP:
        return False
    raise InputError(
        f"{location}: the repeats share most but not all subjects ({math.floor(100 * overlap)}% "
        f"on average), and none has all {subject_count:,}.\nSet `repeat_splits: shared` if they "
        "have one test set and skipped some rows, which then count as missing scores. Set "
        "`repeat_splits: separate` if each repeat drew its own test set."
    )


def _assign_subjects(
    tasks: Sequence[str], source_name: str, subjects: Sequence[IntArray], setting: str | None
) -> list[tuple[IntArray, int]]:
    """Return, for each group, the subjects that it should have and its reference group.

    A task's repeats are consecutive in `subjects`. Those of a shared split get their union.
    """
    assignments: list[tuple[IntArray, int]] = []
    repeat_count = len(subjects) // (len(tasks) or 1)
    for task_index, task in enumerate(tasks or [""]):
        start = task_index * repeat_count
        repeat_subjects = subjects[start : start + repeat_count]
        sizes, union = list(map(len, repeat_subjects)), compute_union(repeat_subjects)
        location = source_name + describe_levels({"task": task} if task else {})
        is_uneven = min(sizes) < len(union)
        if is_uneven and _has_shared_split(location, repeat_subjects, setting, len(union)):
            assignments += [(union, start + sizes.index(max(sizes)))] * repeat_count
        else:
            assignments += zip(repeat_subjects, range(start, start + repeat_count), strict=True)
    return assignments


def build_row_groups(
    config: Config,
    source_name: str,
    blocks: list[Block],
    fields: list[Field],
    unlisted: UnlistedLevels,
    *,
    rejects_ambiguity: bool,
) -> list[RowGroup]:
    """Return a group for each task and repeat, in row order. Each must have all `fields`.

    Without `rejects_ambiguity`, `repeat_splits` is inferred wherever it is unset.
    """
    suppliers = _collect_suppliers(config, blocks)
    _require_listed_levels(config, source_name, suppliers, fields, unlisted)
    repeats = _list_repeats(source_name, suppliers)
    tasks = _list_supplied_tasks(config, suppliers)
    supplied_groups = list(_iter_groups(tasks, repeats, suppliers))
    is_stacked = len(supplied_groups) > 1  # one group is bounded by the row limit of a file
    subjects, row_count = [], 0
    for levels, group_suppliers in supplied_groups:
        _require_fields(source_name + describe_levels(levels), group_suppliers, fields)
        subjects.append(list_supplied_subjects(group_suppliers))
        row_count += len(subjects[-1])
        if is_stacked:
            _validate_score_count(config, source_name, row_count)
    setting = config.repeat_splits or (None if rejects_ambiguity else INFERRED_SPLITS)
    assignments = _assign_subjects(tasks, source_name, subjects, setting)
    groups, row_count = [], 0
    for (levels, group_suppliers), (group_subjects, reference) in zip(
        supplied_groups, assignments, strict=True
    ):
        rows = slice(row_count, row_count + len(group_subjects))
        groups.append(RowGroup(levels, group_suppliers, group_subjects, rows, reference))
        row_count = rows.stop
    if is_stacked:
        _validate_score_count(config, source_name, row_count)
    return groups


def order_references_first(groups: list[RowGroup]) -> list[int]:
    """Return the indices of `groups`, with those that skipped subjects last."""
    return sorted(range(len(groups)), key=lambda index: groups[index].reference_index != index)
