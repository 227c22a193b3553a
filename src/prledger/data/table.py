"""The prediction table: the one row type that the loader returns and every later stage reads."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from prledger.data.categories import Categorical
from prledger.metrics.arrays import BoolArray, FloatArray, IntArray
from prledger.metrics.groups import GroupKey
from prledger.metrics.parallel import gather_values

TASK, REPEAT, FOLD = "task", "repeat", "fold"
SUBGROUP_PREFIX = "subgroup:"  # so that a subgroup column may be named like one of the above
IMPLICIT_LEVEL = ""  # the only task, or the only repeat, of a data set that declares none
WEIGHT_COLUMN, TIME_COLUMN = "weight:", "time:"  # the colon keeps them apart from model keys
COMPETING_COLUMN = "competing:"


def _build_implicit_key(row_count: int) -> Categorical:
    """Return a key with the single level `IMPLICIT_LEVEL`, which takes no memory per row."""
    return Categorical(np.broadcast_to(np.int32(0), row_count), [IMPLICIT_LEVEL])


def _take_optional(values: NDArray[Any] | None, rows: IntArray) -> NDArray[Any] | None:
    return None if values is None else values[rows]


@dataclass(frozen=True, eq=False)
class SamplingDesign:
    """How the rows were sampled. None is each attribute's neutral value.

    Attributes
    ----------
    cluster
        Each row's cluster, numbered from 0 without gaps. None means independent subjects.
    weight
        Each row's sampling weight, as supplied. None means equal weights.
    time
        Each row's follow-up time, capped at the horizon. None means complete follow-up.
    competing
        True for each row with a competing event by the horizon. None means that none is declared.
    """

    cluster: IntArray | None = None
    weight: FloatArray | None = None
    time: FloatArray | None = None
    competing: BoolArray | None = None

    def take_rows(self, rows: IntArray) -> SamplingDesign:
        """Return the design of `rows`, with their clusters renumbered from 0."""
        cluster = _take_optional(self.cluster, rows)
        if cluster is not None:
            cluster = np.unique(cluster, return_inverse=True)[1]
        return SamplingDesign(
            cluster,
            _take_optional(self.weight, rows),
            _take_optional(self.time, rows),
            _take_optional(self.competing, rows),
        )

    def to_columns(self) -> dict[str, NDArray[Any]]:
        """Return the weights, times and competing events, if any, by their stored column names."""
        columns: dict[str, NDArray[Any] | None] = {
            WEIGHT_COLUMN: self.weight,
            TIME_COLUMN: self.time,
            COMPETING_COLUMN: None if self.competing is None else self.competing.view(np.int8),
        }
        return {name: values for name, values in columns.items() if values is not None}


@dataclass(frozen=True, eq=False)
class PredictionTable:
    """One row per task, repeat and subject, with one score per model.

    A plain data set is one task and one repeat, each with the level `IMPLICIT_LEVEL`.

    Attributes
    ----------
    outcome
        True for each positive row.
    scores
        The scores by model key. NaN marks a row that the model did not score.
    keys
        The grouping columns: always `TASK` and `REPEAT`, then `FOLD` and the subgroups, if any.
    subject_index
        Each row's subject, numbered from 0. Rows of different tasks and repeats can share one.
    design
        The clusters, weights and follow-up times.
    """

    outcome: BoolArray
    scores: dict[str, FloatArray]
    keys: dict[str, Categorical]
    subject_index: IntArray
    design: SamplingDesign = field(default_factory=SamplingDesign)

    @classmethod
    def from_columns(
        cls,
        outcome: BoolArray,
        scores: dict[str, FloatArray],
        *,
        task: Categorical | None = None,
        repeat: Categorical | None = None,
        fold: Categorical | None = None,
        subgroups: Mapping[str, Categorical] | None = None,
        subject_index: IntArray | None = None,
        design: SamplingDesign | None = None,
    ) -> Self:
        """Build a table, giving each omitted column its neutral value."""
        implicit_key = _build_implicit_key(len(outcome))
        keys = {TASK: task or implicit_key, REPEAT: repeat or implicit_key}
        if fold:
            keys[FOLD] = fold
        keys |= {SUBGROUP_PREFIX + name: column for name, column in (subgroups or {}).items()}
        if subject_index is None:
            subject_index = np.arange(len(outcome), dtype=np.int32)
        return cls(outcome, scores, keys, subject_index, design or SamplingDesign())

    @property
    def row_count(self) -> int:
        """The number of rows."""
        return len(self.outcome)

    @property
    def has_event(self) -> BoolArray:
        """True for each row that is positive or has a competing event."""
        competing = self.design.competing
        return self.outcome if competing is None else self.outcome | competing

    @property
    def task_names(self) -> list[str | None]:
        """The tasks as the ledger names them: `[None]` if the data set declares none."""
        return [name or None for name in self.keys[TASK].names]

    @property
    def repeat_names(self) -> list[str | None]:
        """The repeats as the ledger names them: `[None]` if the data set declares none."""
        return [name or None for name in self.keys[REPEAT].names]

    @property
    def group_keys(self) -> dict[str, Categorical]:
        """The task and repeat keys that the data set declares, without the implicit ones."""
        keys = {name: self.keys[name] for name in (TASK, REPEAT)}
        return {name: key for name, key in keys.items() if key.names != [IMPLICIT_LEVEL]}

    @property
    def subgroups(self) -> dict[str, Categorical]:
        """The subgroup keys, by column name."""
        return {
            name.removeprefix(SUBGROUP_PREFIX): column
            for name, column in self.keys.items()
            if name.startswith(SUBGROUP_PREFIX)
        }

    def find_absent_models(self) -> frozenset[str]:
        """Return the models that have no score in any row."""
        return frozenset(
            model
            for model, scores in self.scores.items()
            if not len(scores) or (math.isnan(scores[0]) and np.isnan(scores).all())
        )

    def take_rows(self, rows: IntArray) -> PredictionTable:
        """Return the table of `rows`. Unused levels are dropped, and subjects keep their index."""
        outcome = self.outcome[rows]
        implicit_names = {TASK, REPEAT} - self.group_keys.keys()
        keys = {
            name: _build_implicit_key(len(outcome))
            if name in implicit_names
            else key.take_rows(rows)
            for name, key in self.keys.items()
        }
        return PredictionTable(
            outcome,
            {model: gather_values(scores, rows) for model, scores in self.scores.items()},
            keys,
            gather_values(self.subject_index, rows),
            self.design.take_rows(rows),
        )

    def drop_repeat_key(self) -> PredictionTable:
        """Return the same rows as a table that declares no repeats."""
        return replace(self, keys=self.keys | {REPEAT: _build_implicit_key(self.row_count)})

    def index_groups(self) -> dict[GroupKey, IntArray]:
        """Return the row indices of each task and repeat that has rows, in level order."""
        groups = list(product(self.task_names, self.repeat_names))
        if len(groups) == 1:
            return {groups[0]: np.arange(self.row_count)}
        task_codes = self.keys[TASK].codes.astype(np.int32)
        codes = task_codes * len(self.repeat_names) + self.keys[REPEAT].codes
        ends = np.cumsum(np.bincount(codes, minlength=len(groups)))
        indices = np.split(np.argsort(codes, kind="stable"), ends[:-1])
        return {group: rows for group, rows in zip(groups, indices, strict=True) if len(rows)}

    def iter_groups(self) -> Iterator[tuple[GroupKey, PredictionTable]]:
        """Yield each task and repeat with its rows. A single group is not copied."""
        if len(self.task_names) == len(self.repeat_names) == 1:
            yield (self.task_names[0], self.repeat_names[0]), self
            return
        for group, rows in self.index_groups().items():
            yield group, self.take_rows(rows)
