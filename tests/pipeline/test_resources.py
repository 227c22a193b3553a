"""The threads that the rules request."""

from types import SimpleNamespace

import pytest
from snakemake.exceptions import WorkflowError

from prledger.pipeline import resources
from prledger.pipeline.project import Project
from tests.support.projects import write_project

CONFIG = {"datasets": {"test": "test.csv"}, "columns": {"outcome": "y"}, "models": {"a": {}}}


class ClusterWorkflow:
    @property
    def cores(self):
        raise WorkflowError("The workflow has no core count.")


@pytest.mark.parametrize(
    ("is_large", "core_count", "expected"),
    [
        (False, 2, (1, 0)),
        (True, 2, (1, 1)),
        (True, 4, (3, 1)),
        (True, 8, (4, 0)),
        (True, None, (4, 0)),
    ],
)
def test_the_recomputation_leaves_a_local_core_to_the_rendering(
    tmp_path, monkeypatch, is_large, core_count, expected
):
    write_project(tmp_path, CONFIG, {"test.csv": "y,a\n1,0.9\n0,0.1\n"})
    if is_large:
        monkeypatch.setattr(resources, "SMALL_PROJECT_BYTES", 1)
    estimator = resources.ResourceEstimator(Project(tmp_path, tmp_path, {}))
    workflow = SimpleNamespace(cores=core_count) if core_count else ClusterWorkflow()
    assert estimator.split_recompute_threads(workflow) == expected
