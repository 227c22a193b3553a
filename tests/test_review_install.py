"""A reviewer's install has every dependency except Snakemake."""

import sys
import tomllib

from prledger.cli import main
from tests.support.projects import REPOSITORY_ROOT


def test_the_review_requirements_are_the_dependencies_without_snakemake():
    project = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    expected = [line for line in project["dependencies"] if not line.startswith("snakemake")]
    text = (REPOSITORY_ROOT / "src/prledger/requirements-review.txt").read_text("utf-8")
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    assert lines == ["--only-binary :all:", *expected]


def test_run_without_snakemake_names_the_remedy_and_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "snakemake", None)
    assert main(["run", str(tmp_path)]) == 2
    assert "pip install -r requirements.txt" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
