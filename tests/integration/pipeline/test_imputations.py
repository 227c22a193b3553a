"""A project with imputed data runs, passes its audit, and speaks of imputations."""

import shlex
import shutil

import pytest

from tests.support.imputations import prepend_original_rows, simulate_imputations
from tests.support.projects import build_project, read_ledger, run_cli, run_command


def test_imputed_and_complete_data_sets_are_audited_together(tmp_path):
    def simulate_rows(seed):
        rows = simulate_imputations(3, seed=seed)
        return rows.assign(**{".id": rows[".id"] + 1000 * seed})

    config = {
        "datasets": {name: f"{name}.csv" for name in ("training", "validation", "test")},
        "columns": {"outcome": "y", "id": ".id", "imputation": ".imp", "subgroups": ["sex"]},
        "models": {"a": {"probability": True}, "fitted": {"features": ["b"]}},
        "operating_point": {"rule": "youden"},
        "figures": ["calibration", "scores"],
        "figure": {"formats": ["svg"]},
    }
    files = {
        f"{name}.csv": simulate_rows(seed)[:150].drop(columns=".imp")
        for seed, name in enumerate(["training", "validation"], 1)
    }
    rows = simulate_rows(3)
    rows["a"] = rows.a.where(rows[".imp"] != 2, rows.a / 2 + rows.y / 3).round(
        6
    )  # so that the logit scale matters
    build_project(tmp_path, config, files | {"test.csv": prepend_original_rows(rows)})
    ledger = read_ledger(tmp_path)
    assert (ledger["n_test"], ledger["n_imputations"]) == (150, 3)
    assert "validation.n_imputations" not in ledger
    assert read_ledger(tmp_path, "check")["a_auroc"] == "independent"
    names = ("methods.md", "captions.md", "table.md")
    text = " ".join((tmp_path / "outputs" / name).read_text("utf-8") for name in names)
    assert "Rubin's rules" in text
    assert "repeat" not in text
    assert "±" not in text
    shutil.unpack_archive(tmp_path / "outputs/bundle.zip", tmp_path / "bundle")
    result = run_command("Rscript", next((tmp_path / "bundle").rglob("verify.R")))
    assert result.status == 0, result.stdout + result.stderr


@pytest.mark.parametrize("column", [".imp", "_mi_m", "_Imputation_", "Imputation_"])
def test_init_proposes_the_column_of_imputations(tmp_path, column):
    rows = prepend_original_rows(simulate_imputations(3)).drop(columns="b")
    rows.rename(columns={".imp": column, "a": "risk"}).to_csv(tmp_path / "rows.csv", index=False)
    result = run_cli("init", tmp_path / "project", "--predictions", tmp_path / "rows.csv")
    lines = (result.stdout + result.stderr).splitlines()
    arguments = shlex.split(next(line for line in lines if "prledger init" in line))[1:]
    assert arguments[arguments.index("--imputation") + 1] == column
    assert run_cli(*arguments).status == 0
    assert "imputation: " in (tmp_path / "project/config.yaml").read_text("utf-8")


def test_init_proposes_imputations_for_numbered_files(tmp_path):
    for number, rows in simulate_imputations(3).groupby(".imp"):
        rows = rows[[".id", "y", "a"]].rename(columns={"a": "risk"})
        rows.to_csv(tmp_path / f"imp{number}.csv", index=False)
    result = run_cli("init", tmp_path / "project", "--predictions", *tmp_path.glob("*.csv"))
    lines = (result.stdout + result.stderr).splitlines()
    arguments = shlex.split(next(line for line in lines if "prledger init" in line))[1:]
    assert arguments[arguments.index("--imputation") + 1] == "{repeat}"
    assert run_cli(*arguments).status == 0
