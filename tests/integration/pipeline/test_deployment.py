"""The workflow runs as a module of a repository, as the Snakemake workflow catalog deploys it."""

import shutil

import pytest

from tests.support.projects import (
    MINIMAL_CONFIG,
    REPOSITORY_ROOT,
    read_ledger,
    run_command,
    write_project,
)

# snakedeploy writes `github(...)`. `gitfile` likewise reads the file from a commit.
DEPLOYED_SNAKEFILE = """
configfile: "config/config.yaml"

module prledger:
    snakefile:
        gitfile({repository!r}, path="workflow/Snakefile", ref="HEAD")
    config:
        config

use rule * from prledger
"""


def test_a_deployed_module_publishes_the_project_by_default(tmp_path):
    repository, deployment = tmp_path / "repository", tmp_path / "deployment"
    shutil.copytree(REPOSITORY_ROOT / "workflow", repository / "workflow")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Add the workflow"]):
        assert run_command("git", *arguments, cwd=repository).status == 0
    for name in ("config", "profiles"):
        shutil.copytree(REPOSITORY_ROOT / name, deployment / name)
    snakefile = DEPLOYED_SNAKEFILE.format(repository=str(repository))
    write_project(deployment / "workflow", None, {"Snakefile": snakefile})
    write_project(deployment, MINIMAL_CONFIG, {"test.csv": "y,s\n1,0.9\n0,0.8\n1,0.7\n0,0.1\n"})
    result = run_command("snakemake", "--cores", "1", cwd=deployment)
    assert result.status == 0, result.stderr
    assert read_ledger(deployment)["s_ap"] == pytest.approx((1 + 2 / 3) / 2)
