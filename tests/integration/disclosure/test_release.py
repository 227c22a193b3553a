"""A bundle with `rows: false` tells someone who holds the true scores no row's outcome."""

import base64
import io
import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from prledger.auditing.figures.pdf import read_pdf
from prledger.auditing.figures.primitives import Shape
from prledger.auditing.figures.svg import read_svg
from tests.support.projects import (
    build_project,
    hash_files,
    read_ledger,
    run_cli,
)

ROW_COUNT = 400
CONFIG = {
    "datasets": {"test": "test.csv", "validation": "validation.csv"},
    "columns": {"outcome": "y", "subgroups": ["site"]},
    "models": {"s": {"probability": True}},
    "operating_point": {"rule": "min_recall", "value": 0.7},
    "figures": ["pr", "roc", "calibration"],
    "figure": {"formats": ["svg"]},
}
PUBLIC_CONFIG = CONFIG | {"bundle": {"rows": False}}


def simulate_rows(seed):
    """Site c has exactly two positives."""
    rng = np.random.default_rng(seed)
    s = np.sort(rng.choice(np.arange(1, 9000), ROW_COUNT, replace=False))[::-1] / 10_000
    rows = pd.DataFrame({"y": (rng.random(ROW_COUNT) < s) * 1, "s": s})
    rows["site"] = rng.choice(["a", "b", "d"], ROW_COUNT)
    rows.loc[[*rows.index[rows.y == 1][:2], *rows.index[rows.y == 0][:9]], "site"] = "c"
    return rows


FILES = {"test.csv": simulate_rows(1), "validation.csv": simulate_rows(2)}
Y = FILES["test.csv"].y.to_numpy()


@pytest.fixture(scope="module")
def public_project(tmp_path_factory):
    return build_project(tmp_path_factory.mktemp("public"), PUBLIC_CONFIG, FILES)


def read_bundle_outputs(directory):
    with zipfile.ZipFile(directory / "outputs/bundle.zip") as archive:
        names = (name for name in archive.namelist() if name.startswith("bundle/data/outputs/"))
        return {name.removeprefix("bundle/data/outputs/"): archive.read(name) for name in names}


def iter_candidate_curves(name, content):
    """Yield every line in a file that could be a precision–recall curve."""
    if name.endswith("curves.csv"):
        yield pd.read_csv(io.BytesIO(content))[["recall", "precision"]].to_numpy()
    elif name.startswith("points/"):
        yield from (np.array(s[:2]).T for s in json.loads(content)["series"].values())
    elif name.endswith(".html"):
        for image in re.findall(rb"svg\+xml;base64,([\w+/=]+)", content):
            yield from iter_candidate_curves(".svg", base64.b64decode(image))
    elif name.endswith((".svg", ".pdf")):
        page = (read_svg if name.endswith(".svg") else read_pdf)(content)
        for shape in (item for item in page.items if isinstance(item, Shape)):
            points = shape.points
            if len(points) > 4 and np.ptp(points[:, 0]) and np.isfinite(points).all():
                yield np.c_[(points[:, 0] - points[0, 0]) / np.ptp(points[:, 0]), points[:, 1]]


def count_recoverable_outcomes(name, content):
    """Count the outcomes that follow from a file, for one who knows the rows' order by score.

    Each vertex is matched to a true (selected, true positives), with the drawn axis calibrated
    in the attacker's favour. Rows between two such cuts are known if they are all of one class.
    """
    tp = np.cumsum(Y)
    recall, precision, max_count = tp / tp[-1], tp / np.arange(1, ROW_COUNT + 1), 0
    for line in iter_candidate_curves(name, content):
        x, y = line.T
        if not name.endswith((".csv", ".json")) and y[0] != y[-1]:
            first_precision = precision[np.argmin(abs(recall - x[1]))]
            y = first_precision + (y - y[0]) / (y[-1] - y[0]) * (precision[-1] - first_precision)
        x, y = x[x > 0], y[x > 0]  # every curve starts at zero, whatever the outcomes
        distances = np.hypot(recall - x[:, None], precision - y[:, None])
        cuts = np.unique(
            np.r_[0, distances.argmin(axis=1)[distances.min(axis=1) < 2e-4] + 1, ROW_COUNT]
        )
        max_count = max(max_count, sum(len(p) for p in np.split(Y, cuts[1:-1]) if len(set(p)) == 1))
    return max_count


def test_true_scores_recover_outcomes_from_a_default_bundle_only(public_project, tmp_path):
    default_files = read_bundle_outputs(build_project(tmp_path, CONFIG, FILES))
    for name in ("curves.csv", "points/test.json", "figure.svg", "figure.pdf", "report.html"):
        assert count_recoverable_outcomes(name, default_files[name]) > ROW_COUNT / 2, name
    public_files = read_bundle_outputs(public_project)
    for name, content in public_files.items():
        assert count_recoverable_outcomes(name, content) == 0, name
        assert not re.search("predictions|curves|decisions|training", name)


def test_the_bins_of_a_released_curve_hold_five_of_each_class(public_project):
    x, y = json.loads(read_bundle_outputs(public_project)["points/test.json"])["series"]["roc.s"]
    assert len(x) > 4
    assert np.diff(np.round(np.array(x) * (ROW_COUNT - Y.sum()))).min() >= 5
    assert np.diff(np.round(np.array(y) * Y.sum())).min() >= 5


def test_a_small_cell_is_neither_released_nor_recoverable_by_subtraction(public_project):
    values = read_ledger(public_project)
    stats = pd.read_csv(
        io.BytesIO(read_bundle_outputs(public_project)["stats.csv"]), index_col="key"
    ).value
    assert stats.filter(like="site=c.").drop("site=c.s_threshold", errors="ignore").isna().all()
    assert stats["n_positive"] == Y.sum()
    assert stats["n_positive"] - stats.filter(regex=r"^site=.\.n_positive").sum() >= 5
    assert stats.filter(regex=r"(n_positive|n_negative|_[tf][pn])$").min() >= 5
    assert values["s_ap"] == round(values["s_ap"], 3)
    assert values["s_threshold"] == round(values["s_threshold"], 2)
    assert values["validation.s_selected"] is None


def test_a_release_is_incomplete_and_names_the_full_bundle_which_passes(public_project):
    result = run_cli("audit", public_project / "outputs/bundle.zip")
    digest = hash_files(public_project / "private")["bundle.full.zip"]
    assert result.status == 3
    assert "were not recomputed" in result.stdout
    assert digest in result.stdout
    assert (
        run_cli("audit", public_project / "private/bundle.full.zip", "--sha256", digest).status == 0
    )
    assert run_cli("audit", public_project).status == 0


def test_check_and_diff_work_on_a_release_and_run_says_why_not(public_project, tmp_path):
    bundle, paper = public_project / "outputs/bundle.zip", tmp_path / "paper.md"
    for value, status in ((read_ledger(public_project, "display")["s_auroc"], 3), ("0.512", 1)):
        paper.write_text(f"In the test set, the AUROC was {value}.\n")
        result = run_cli("check", paper, "--against", bundle)
        assert (result.status, "1 verified" in result.stdout) == (status, status == 3)
        assert "holds no rows" in result.stdout
    assert run_cli("diff", bundle, public_project).status == 0
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(tmp_path)
    result = run_cli("run", tmp_path / "bundle/data")
    assert (result.status, "cannot be rebuilt" in result.stderr) == (2, True)


def test_panels_and_data_sets_that_would_show_single_rows_are_left_out_and_named(tmp_path):
    rows = FILES["test.csv"].assign(fold=np.arange(ROW_COUNT) % 3)
    small_rows = pd.concat([rows[Y == 1][:3], rows[Y == 0][:40]]).assign(s=np.arange(1, 44) / 47)
    config = PUBLIC_CONFIG | {
        "datasets": {"test": "test.csv", "small": "small.csv"},
        "columns": CONFIG["columns"] | {"fold": "fold"},
        "operating_point": {"rule": "fixed", "value": 0.5},
        "figures": ["scores", "decision", "calibration", "roc"],
    }
    build_project(tmp_path, config, {"test.csv": rows, "small.csv": small_rows})
    files = read_bundle_outputs(tmp_path)
    assert {"folds.svg", "subgroups.svg", "calibration.svg"} <= files.keys()
    assert not {"scores.svg", "decision.svg"} & files.keys()
    assert b"single rows: `scores`, `decision`" in files["pages.json"]
    assert not json.loads(files["points/small.json"])["series"]
    assert read_ledger(tmp_path, "display")["small.s_ap"] == "withheld"


def test_tasks_and_repeats_are_released_without_a_small_task(tmp_path):
    rng = np.random.default_rng(4)
    outcomes = {"common": Y, "other": np.roll(Y, 7), "rare": (np.arange(ROW_COUNT) < 3) * 1}
    rows = pd.concat(
        pd.DataFrame({"id": range(ROW_COUNT), "task": task, "seed": seed, "y": y}).assign(
            s=0.3 * y + 0.7 * rng.random(ROW_COUNT)
        )
        for task, y in outcomes.items()
        for seed in (1, 2)
    )
    config = PUBLIC_CONFIG | {
        "datasets": {"test": "test.csv"},
        "columns": {"outcome": "y", "id": "id", "task": "task", "repeat": "seed"},
        "tasks": list(outcomes),
        "operating_point": {"rule": "fixed", "value": 0.5},
        "figures": ["pr", "roc", "summary"],
    }
    files = read_bundle_outputs(build_project(tmp_path, config, {"test.csv": rows}))
    displays = read_ledger(tmp_path, "display")
    assert displays["task=common.n_positive"] == str(Y.sum())
    assert displays["task=rare.n_positive"] == displays["s_ap_macro"] == "withheld"
    assert b"rare" not in files["points/test.json"]
    assert b"task=rare.n_positive" in files["report.html"]
    assert run_cli("audit", tmp_path).status == 0


def test_a_few_dropped_rows_are_mentioned_and_not_counted(tmp_path):
    rows = FILES["test.csv"].assign(s=lambda frame: frame.s.mask(frame.index.isin([50, 90])))
    build_project(tmp_path, PUBLIC_CONFIG | {"missing": "drop"}, FILES | {"test.csv": rows})
    values = read_ledger(tmp_path)
    assert (values["n_test"], values["n_dropped"], values["n_read"]) == (ROW_COUNT - 2, None, None)
    assert b"left out" in read_bundle_outputs(tmp_path)["captions.md"]


def test_a_metric_without_a_disclosure_rule_is_withheld(tmp_path):
    metrics = {"pauc": {"metric": "partial_auroc", "max_fpr": 0.1}, "ap": {}}
    config = PUBLIC_CONFIG | {"metrics": metrics, "figures": ["pr"]}
    public_files = read_bundle_outputs(build_project(tmp_path, config, FILES))
    expected = roc_auc_score(Y, FILES["test.csv"].s, max_fpr=0.1)
    private_stats = pd.read_csv(tmp_path / "private/outputs/stats.csv", index_col="key").value
    public_stats = pd.read_csv(io.BytesIO(public_files["stats.csv"]), index_col="key").value
    assert private_stats["s_pauc"] == pytest.approx(expected)
    assert public_stats.filter(like="s_pauc").isna().all()
    assert read_ledger(tmp_path, "display")["s_pauc"] == "withheld"
    assert run_cli("audit", tmp_path).status == 0
