"""What the audit recomputes with other libraries."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prledger.migrations.upgrades import PROVENANCE_1_CONVENTIONS
from tests.conftest import FULL_CONFIG, build_shared_project, make_cohort
from tests.support.calibration import estimate_calibration, generate_risks
from tests.support.forgery import edit_file, unzip_bundle
from tests.support.projects import (
    MINIMAL_CONFIG,
    REPOSITORY_ROOT,
    build_project,
    read_ledger,
    run_command,
)
from tests.support.recomputation import run_recomputation


@pytest.mark.parametrize("project", ["demo", "rich"])
def test_exactly_the_numbers_marked_independent_are_recomputed(project, request):
    checks = read_ledger(directory := request.getfixturevalue(project), "check")
    context, failed = run_recomputation(directory)
    assert not failed
    assert context.recomputed_ids == {
        key for key, check in checks.items() if check == "independent"
    }
    assert checks["prevalence_low"] == {"demo": "independent", "rich": "re-derived"}[project]


@pytest.mark.parametrize("project", ["demo", "rich", None])
def test_each_recomputed_number_fails_when_slightly_wrong(project, request):
    def perturb_values(context):
        context.stats = {key: (value or 0) + 1e-4 for key, value in context.stats.items()}
        thresholds = {key for key in original.stats if key.endswith("threshold")}
        context.stats |= {key: original.stats[key] for key in thresholds}

    path = (
        request.getfixturevalue(project)
        if project
        else REPOSITORY_ROOT / "tests/releases/0.1.0.zip"
    )
    original, failed = run_recomputation(path)
    assert not failed
    assert any(key.endswith("calibration_slope") for key in original.recomputed_ids)
    assert run_recomputation(path, perturb_values)[1] == original.recomputed_ids


@pytest.mark.parametrize(("measure", "failed"), [("beta", {"extra"}), ("newer", set())])
def test_a_false_claim_of_independence_fails_unless_the_measure_is_unknown(demo, measure, failed):
    def add_entry(context):
        entry = context.ledger.get_entry("n_test", "test")
        about = replace(entry.about, measure=measure)
        context.ledger.numbers.append(replace(entry, id="extra", about=about))

    context, failed_ids = run_recomputation(demo, add_entry)
    assert failed_ids == failed
    assert "extra" not in context.recomputed_ids


@pytest.mark.parametrize(
    "risks", [(0.9, 0.8, 0.2, 0.1), (0.5,) * 4, (1, 1, 0, 0), (0.999, 1e-200, 0.9, 1e-250)]
)
def test_a_fit_that_is_undefined_or_extreme_passes(tmp_path, risks):
    rows = "y,s\n" + "".join(f"{y},{risk}\n" for y, risk in zip("1100", risks, strict=True))
    build_project(
        tmp_path, MINIMAL_CONFIG | {"models": {"s": {"probability": True}}}, {"test.csv": rows}
    )
    assert not run_recomputation(tmp_path)[1]


def test_a_ledger_that_left_contradicted_risks_out_is_verified_by_that_convention(tmp_path):
    y, risk, _ = generate_risks()
    frame = pd.DataFrame({"y": np.r_[y, 1], "p": np.r_[risk, 0]})
    config = {"datasets": {"test": "t.csv"}, "columns": {"outcome": "y"}}
    build_project(tmp_path, config | {"models": {"p": {"probability": True}}}, {"t.csv": frame})
    assert read_ledger(tmp_path)["p_calibration_contradicted"] == 1
    assert read_ledger(tmp_path)["p_calibration_slope"] is None

    def publish_slope(context):
        context.stats["p_calibration_slope"] = estimate_calibration(y, risk)["calibration_slope"]

    def remove_count(context):
        publish_slope(context)
        context.ledger.numbers.remove(context.ledger.by_id["p_calibration_contradicted"])

    def apply_old_conventions(context):
        remove_count(context)
        update = {"conventions": PROVENANCE_1_CONVENTIONS}
        context.provenance = context.provenance.model_copy(update=update)

    assert "p_calibration_slope" in run_recomputation(tmp_path, publish_slope)[1]
    assert "p_calibration_slope" in run_recomputation(tmp_path, remove_count)[1]
    assert "p_calibration_slope" not in run_recomputation(tmp_path, apply_old_conventions)[1]


def generate_weighted_cohort(name, seed):
    frame, rng = make_cohort(name, 240, seed), np.random.default_rng(seed)
    frame["w"] = rng.choice([0, 0.5, 1, 3.7], len(frame), p=[0.05, 0.3, 0.35, 0.3])
    frame["days"] = rng.integers(1, np.where(frame.status == "Poor", 14, 25))
    frame.loc[np.flatnonzero(frame.status == "Poor")[:2], "p_hat"] = 0
    return frame


DESIGNS = {
    "weights": {
        "columns": {"outcome": "status", "id": "patient", "subgroups": ["sex"], "weight": "w"},
        "datasets": FULL_CONFIG["datasets"] | {"test": {"file": "test.csv", "prevalence": 0.1}},
    },
    "censoring": {
        "columns": FULL_CONFIG["columns"] | {"weight": "w", "time": "days"},
        "horizon": 10,
        "calibration_clip": 0.01,
    },
}


@pytest.fixture(scope="module", params=DESIGNS)
def weighted_project(request, tmp_path_factory):
    files = {
        f"{name}.csv": generate_weighted_cohort(name, seed)
        for seed, name in enumerate(FULL_CONFIG["datasets"])
    }
    config = FULL_CONFIG | DESIGNS[request.param] | {"figure": {"formats": ["svg"]}}
    return build_shared_project(
        tmp_path_factory, request.param, lambda directory: build_project(directory, config, files)
    )


def test_methods_state_calibration_clip_only_when_it_is_set(weighted_project):
    has_clip = "calibration_clip" in (weighted_project / "config.yaml").read_text("utf-8")
    methods = (weighted_project / "outputs/methods.md").read_text("utf-8")
    assert ("risks were clipped to a bound of 0.01 from zero" in methods) == has_clip
    report = (weighted_project / "outputs/report.html").read_text("utf-8")
    assert ("intercept and slope are undefined" in report) != has_clip


def test_exactly_the_weighted_numbers_marked_independent_are_recomputed(weighted_project):
    checks, (context, failed) = (
        read_ledger(weighted_project, "check"),
        run_recomputation(weighted_project),
    )
    assert not failed
    assert context.recomputed_ids == {
        key for key, check in checks.items() if check == "independent"
    }
    assert {"net_ap", "sex=Male.net_recall", "sex=Male.fitted_oe"} <= context.recomputed_ids
    assert any(key.endswith(".net_minus_fitted_net_benefit") for key in context.recomputed_ids)
    assert checks["prevalence_low"] == "re-derived"


def test_each_weighted_number_fails_when_slightly_wrong(weighted_project):
    def perturb_values(context):
        context.stats = {key: (value or 0) + 1e-4 for key, value in context.stats.items()}

    assert (
        run_recomputation(weighted_project, perturb_values)[1]
        == run_recomputation(weighted_project)[0].recomputed_ids
    )


def test_the_r_script_follows_the_weights(weighted_project, tmp_path, program):
    data = unzip_bundle(weighted_project, tmp_path) / "data"
    run = run_command(program("Rscript"), "verify.R", cwd=data)
    assert run.status == 0, run.stdout + run.stderr
    assert (
        f"the {run.stdout.count('R gives')} of the ledger's {len(read_ledger(weighted_project))}"
        in run.stdout
    )
    edit_file(data / "outputs/predictions/test.csv", lambda text: text.replace(",3.7", ",3.8"))
    assert "FAIL net_ap" in run_command(program("Rscript"), "verify.R", cwd=data).stdout
