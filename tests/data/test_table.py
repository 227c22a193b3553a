"""The prediction table."""

import numpy as np

from prledger.data.categories import Categorical
from prledger.data.table import PredictionTable, SamplingDesign

OUTCOME, MODEL_SCORES = np.array([True, False, True, False]), {"a": np.arange(4.0)}


def test_a_plain_table_is_one_group_and_is_not_copied():
    table = PredictionTable.from_columns(OUTCOME, MODEL_SCORES)
    assert list(table.iter_groups()) == [((None, None), table)]
    assert table.group_keys == table.take_rows(np.array([2, 0])).group_keys == {}


def test_taking_rows_drops_unused_levels_and_renumbers_clusters_but_not_subjects():
    task = Categorical(np.array([0, 1, 1, 1]), ["u", "v"])
    design = SamplingDesign(cluster=np.array([0, 1, 2, 2]))
    table = PredictionTable.from_columns(OUTCOME, MODEL_SCORES, task=task, design=design)
    subset = table.take_rows(np.array([3, 1]))
    assert (subset.task_names, subset.keys["task"].codes.tolist()) == (["v"], [0, 0])
    assert subset.design.cluster.tolist() == [1, 0]
    assert subset.subject_index.tolist() == [3, 1]


def test_a_level_that_first_occurs_late_is_retained():
    column = Categorical(np.r_[np.zeros(10_000, int), 2, -1], ["a", "b", "c"]).take_rows(
        slice(None)
    )
    assert (column.names, column.codes[-2:].tolist()) == (["a", "c"], [1, -1])
