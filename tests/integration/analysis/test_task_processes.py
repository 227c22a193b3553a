"""Tasks that are analysed in worker processes."""

import numpy as np
import pytest

from prledger import processes
from prledger.analysis.curve_file import write_curves
from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import choose_decisions
from prledger.data.table import SamplingDesign
from prledger.plan import Plan
from tests.support.statistics import OPERATING_POINT, build_config, build_table, generate_risks

SHAPE = 6, 3, 60  # tasks, repeats, subjects


@pytest.fixture(scope="module", autouse=True)
def stop_workers():
    yield
    processes.stop_workers()


def generate_grid(seed, *, has_design):
    """Return a grid with a sparse task, a task of one class, and a model that lacks a group."""
    rng = np.random.default_rng(seed)
    task, repeat, subject = np.indices(SHAPE).reshape(3, -1)
    outcomes = rng.random((SHAPE[0], SHAPE[2])) < 0.3
    outcomes[0], outcomes[1] = np.arange(SHAPE[2]) == 0, False
    outcome = outcomes[task, subject]
    scores = {model: (0.7 * rng.random(len(task)) + 0.2 * outcome).round(2) for model in "abc"}
    scores["c"][(task == 2) & (repeat == 1)] = np.nan
    design = SamplingDesign(subject // 3, 1.0 + subject % 4) if has_design else None
    return build_table(outcome, scores, design, subject, task=task, repeat=repeat)


@pytest.mark.parametrize("has_design", [False, True])
def test_results_do_not_depend_on_the_process_count(has_design, tmp_path):
    config = build_config(
        models={model: {"probability": True} for model in "abc"},
        metrics={"ap": {}, "auroc": {}, "precision": {}},
        operating_point=OPERATING_POINT,
        compare_to="b",
    )
    table, decisions = generate_grid(0, has_design=has_design), choose_decisions(config, None, None)
    results = []
    for process_count in (1, 2):
        analysis = analyse_dataset(
            Plan(config), table, "test", decisions, process_count=process_count
        )
        write_curves(tmp_path / "curves.csv", analysis)
        results.append((analysis.statistics, (tmp_path / "curves.csv").read_bytes()))
    assert results[0] == results[1]


def test_a_data_set_without_tasks_is_not_copied_to_a_running_worker():
    processes.preload_workers(core_count=2)
    table = build_table(*generate_risks(0))
    analysis = analyse_dataset(Plan(build_config()), table, "test", {}, process_count=2)
    assert analysis.groups[None, None].table is table
