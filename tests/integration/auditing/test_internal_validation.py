"""How an internally validated run is labelled, and what its audit refits and rejects."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from prledger.auditing.checks import check_numbers
from prledger.auditing.context import AuditContext
from prledger.auditing.documents.structure import verify_structure
from prledger.auditing.results import Failure
from prledger.auditing.sources.validation import verify_internal_validation
from prledger.publication.opening import open_publication
from tests.support.fitting import build_cohort
from tests.support.forgery import edit_file, make_replacement, make_swap, unzip_bundle
from tests.support.projects import build_project, read_ledger
from tests.support.recomputation import run_recomputation

RECORD = "outputs/internal_validation.json"
OUT_OF_FOLD = "outputs/out_of_fold/training.csv"


def build_config(internal_validation, **settings):
    return {
        "datasets": {"training": "d.csv"},
        "columns": {"outcome": "y"},
        "models": {"small": {"features": ["grade"]}, "large": {"features": ["age", "sex", "flag"]}},
        "internal_validation": internal_validation,
        "figure": {"formats": ["svg"]},
        "bundle": {"rows": True, "training_data": True},
    } | settings


@pytest.fixture(scope="module")
def cohort():
    """Return rows whose rare `flag` separates the classes in some bootstrap samples."""
    rows = build_cohort(150).assign(flag=0)
    rows.loc[rows.groupby("y").head(2).index, "flag"] = 1
    return rows.assign(region=[["north", "south", "east"][index % 3] for index in range(150)])


@pytest.fixture(scope="module")
def bootstrap_project(tmp_path_factory, cohort):
    config = build_config(
        {"method": "bootstrap", "replicates": 50},
        metrics={"auroc": {}, "recall": {}},
        operating_point={"rule": "fixed", "value": 0.5},
        tables={"main": {"rows": "model", "columns": "metric", "metrics": ["auroc"]}},
    )
    return build_project(tmp_path_factory.mktemp("bootstrap"), config, {"d.csv": cohort})


@pytest.fixture(scope="module")
def centre_project(tmp_path_factory, cohort):
    config = build_config(
        {"method": "cross_validation", "by": "region"},
        datasets={"training": "d.csv", "test": "t.csv"},
        models={"large": {"features": ["age", "sex"]}},
    )
    files = {"d.csv": cohort, "t.csv": build_cohort(150, seed=1).assign(region="west")}
    return build_project(tmp_path_factory.mktemp("centres"), config, files)


def copy_project(project, tmp_path):
    return shutil.copytree(project, tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))


def list_failures(path, verify):
    with open_publication(path) as publication:
        findings = list(verify(AuditContext(publication)))
    return [str(finding) for finding in findings if isinstance(finding, Failure)]


def read_output(project, name):
    return (project / "outputs" / name).read_text("utf-8")


def test_the_performance_table_has_apparent_optimism_and_validated_columns(bootstrap_project):
    table, displays = (
        read_output(bootstrap_project, "table.md"),
        read_ledger(bootstrap_project, "display"),
    )
    assert "| large (training set) | Apparent | Optimism | Validated |" in table
    for measure in ("auroc", "calibration_slope"):
        apparent, optimism, validated = (
            displays[f"training.large_{measure}{suffix}"].replace("-", "−")
            for suffix in ("", "_optimism", "_validated")
        )
        (line,) = (line for line in table.splitlines() if f"| {optimism} | {validated} (" in line)
        assert f"| {apparent} (" in line
    assert "with 50 resamples" in table
    assert f"with failed fits was {displays['training.n_validation_failed']}, and" in table


def test_other_outputs_label_apparent_values_and_lead_with_validated_ones(bootstrap_project):
    assert "AUROC, apparent | AUROC, optimism-corrected" in read_output(
        bootstrap_project, "tables/main.md"
    )
    assert "apparent performance" in read_output(bootstrap_project, "figure.svg")
    report = read_output(bootstrap_project, "report.html")
    assert "had the highest optimism-corrected AUROC" in report
    assert "Some resamples of the internal validation were left out" in report
    assert "look as if they were fitted" not in report
    description = read_ledger(bootstrap_project, "description")["training.large_auroc"]
    assert description.startswith("Apparent ")


def test_cross_validated_outputs_show_out_of_fold_values(centre_project):
    figure = read_output(centre_project, "datasets/training/figure.svg")
    assert "out-of-fold predictions" in figure
    assert f"AP = {read_ledger(centre_project, 'display')['training.large_ap_validated']}" in figure
    assert "| region: north |" in read_output(centre_project, "datasets/training/table.md")
    comparison = read_output(centre_project, "comparison.md")
    assert "| Training set, apparent |" in comparison
    assert "| Training set, cross-validated |" in comparison


def test_a_run_says_that_it_refitted_a_sample(bootstrap_project):
    assert "this run refitted 5, and `prledger audit` refits all" in read_output(
        bootstrap_project, "audit.json"
    )


@pytest.mark.parametrize("name", ["bootstrap_project", "centre_project"])
def test_every_resample_is_refitted_from_the_bundle(request, name):
    with open_publication(request.getfixturevalue(name) / "outputs/bundle.zip") as publication:
        context = AuditContext(publication)
        assert list(verify_internal_validation(context)) == []
    assert context.refitted_fraction == 1


def test_without_training_data_corrected_values_are_on_trust(bootstrap_project, tmp_path):
    with open_publication(unzip_bundle(bootstrap_project, tmp_path / "bag")) as publication:
        context = AuditContext(publication)
        bundle = context.config.bundle.model_copy(update={"training_data": False})
        vars(context)["config"] = context.config.model_copy(update={"bundle": bundle})
        report = check_numbers(context)
    corrected_ids = [name for name in read_ledger(bootstrap_project) if "_validated" in name]
    assert not report.failures
    assert "resamples" not in [check.name for check in report.checks]
    assert report.numbers["trust"] > len(corrected_ids)
    assert any("bootstrap replicates" in description for description in report.trusted)


@pytest.mark.parametrize("name", ["bootstrap_project", "centre_project"])
def test_a_false_validated_value_or_optimism_fails(request, name):
    entry_ids = {"training.large_auroc_validated", "training.large_calibration_slope_optimism"}

    def raise_values(context):
        for entry_id in entry_ids:
            context.stats[entry_id] += 0.001

    assert run_recomputation(request.getfixturevalue(name), raise_values)[1] == entry_ids


def test_a_false_replicate_and_a_false_failure_fail(bootstrap_project, tmp_path):
    project = copy_project(bootstrap_project, tmp_path)
    record = json.loads((project / RECORD).read_bytes())
    (auroc,) = (s for s in record["series"] if (s["model"], s["measure"]) == ("large", "auroc"))
    raised, dropped, *_ = (index for index, value in enumerate(auroc["original"]) if value)
    auroc["original"][raised] += 1e-4
    record["failures"].append({"index": dropped, "model": "large", "cause": "separation"})
    for series in record["series"]:
        series["resample"][dropped] = series["original"][dropped] = None
    (project / RECORD).write_text(json.dumps(record))
    raised_failure, dropped_failure = list_failures(project, verify_internal_validation)
    assert f"training.large_auroc, original[{raised}]" in raised_failure
    assert f"large, resample {dropped}: expected a converged fit" in dropped_failure


@pytest.mark.parametrize("column", ["large", "y", "subgroup:region"])
def test_a_false_out_of_fold_row_fails(centre_project, tmp_path, column):
    project = copy_project(centre_project, tmp_path)
    rows = pd.read_csv(project / OUT_OF_FOLD, dtype=str)
    other_value = rows[column][np.argmax(rows[column] != rows[column][0])]
    rows.loc[0, column] = other_value
    rows.to_csv(project / OUT_OF_FOLD, index=False, lineterminator="\n")
    failures = list_failures(project, verify_internal_validation)
    assert failures
    assert all(failure.startswith(OUT_OF_FOLD) for failure in failures)


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (make_swap('["Apparent"]', '["Validated"]'), 'without the label "apparent"'),
        (make_replacement('"Apparent: "', '""'), 'without the label "apparent"'),
        (make_replacement("; apparent performance", ""), 'a title that says "apparent"'),
        (make_replacement('{"number":"training.large_ap_validated"}', '""'), "beside it"),
    ],
)
def test_an_unlabelled_or_lone_apparent_value_fails(
    bootstrap_project, tmp_path, transform, expected
):
    project = copy_project(bootstrap_project, tmp_path)
    edit_file(project / "outputs/pages.json", transform)
    assert any(expected in failure for failure in list_failures(project, verify_structure))


def test_an_apparent_value_in_the_legend_of_an_out_of_fold_curve_fails(centre_project, tmp_path):
    project = copy_project(centre_project, tmp_path)
    transform = make_replacement('"training.large_ap_validated"', '"training.large_ap"')
    edit_file(project / "outputs/pages.json", transform)
    assert any("belongs to the curve" in item for item in list_failures(project, verify_structure))
