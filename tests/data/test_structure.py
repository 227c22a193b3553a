"""The tests of undeclared columns, applied by the loader."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

from prledger.data.loader import load_dataset
from prledger.errors import InputError
from prledger.migrations.conventions import PublicationConventions
from tests.support.layouts import SINGLE_MODEL, build_benchmark_config, load_configured, write_rows

ROW_COUNT = 480
_rng = np.random.default_rng(0)
SUBJECTS = _rng.permutation(ROW_COUNT) // 6
SUBJECT_OUTCOMES = (_rng.random(80) < 0.4).astype(int)
OUTCOME = (_rng.random(ROW_COUNT) < 0.3).astype(int)


def write_columns(path, **columns):
    names = list(columns)
    write_rows(
        path, [dict(zip(names, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    )


def count_rows(directory, outcome, extra_columns, dataset="d.csv", **roles):
    scores = np.random.default_rng(1).random(len(outcome))
    write_columns(directory / "d.csv", y=outcome, a=scores, **extra_columns)
    config = build_benchmark_config(dataset, columns={"outcome": "y", **roles}, **SINGLE_MODEL)
    return load_configured(directory, config).table.row_count


@pytest.mark.parametrize("name", ["patient_id", "slide", "病人"])
@pytest.mark.parametrize("template", ["{}", "secret-{}"])
@pytest.mark.parametrize("is_numbered_by_outcome", [False, True])
def test_recurring_subjects_must_be_declared(tmp_path, name, template, is_numbered_by_outcome):
    outcome = (np.sort(SUBJECT_OUTCOMES) if is_numbered_by_outcome else SUBJECT_OUTCOMES)[SUBJECTS]
    columns = {name: [template.format(7000 + subject) for subject in SUBJECTS]}
    columns["image"] = range(ROW_COUNT)
    for roles in ({}, {"id": "image"}, {"cluster": "image"}):
        with pytest.raises(InputError, match=rf'column "{name}": 80 .*(?s:.*)\.cluster') as error:
            count_rows(tmp_path, outcome, columns, **roles)
        assert "secret" not in str(error.value)
        assert "70" not in str(error.value)
    for roles in ({"cluster": name}, {"pooled": [name]}):
        assert count_rows(tmp_path, outcome, columns, **roles) == ROW_COUNT


def test_a_copy_of_the_declared_cluster_is_accepted(tmp_path):
    columns = {"patient": SUBJECTS, "mrn": 3 * SUBJECTS}
    assert count_rows(tmp_path, SUBJECT_OUTCOMES[SUBJECTS], columns, cluster="patient") == ROW_COUNT


def test_a_score_file_is_tested_against_the_labels_file(tmp_path):
    rows = np.arange(ROW_COUNT)
    write_columns(tmp_path / "d.csv", image=rows, a=rows / ROW_COUNT, slide=SUBJECTS)
    write_columns(tmp_path / "y.csv", image=rows[::-1], y=SUBJECT_OUTCOMES[SUBJECTS][::-1])
    config = build_benchmark_config(
        {"file": "d.csv", "labels": "y.csv"},
        columns={"outcome": "y", "id": "image"},
        **SINGLE_MODEL,
    )
    with pytest.raises(InputError, match='column "slide"'):
        load_configured(tmp_path, config)


@pytest.mark.parametrize("order", ["stacked", "interleaved", "shuffled", "one list is shorter"])
def test_repeated_lists_must_be_declared_under_any_name(tmp_path, order):
    rows = {
        "stacked": np.arange(4 * 157),
        "interleaved": np.arange(4 * 157).reshape(4, -1).T.ravel(),
        "shuffled": np.random.default_rng(2).permutation(4 * 157),
        "one list is shorter": np.arange(4 * 157 - 9),
    }[order]
    outcome = np.tile(OUTCOME[:157], 4)[rows]
    columns = {"source": np.repeat(["sift", "revel", "eve", "esm"], 157)[rows]}
    for dataset in ("d.csv", {"file": "d.csv", "where": {"source": ["sift", "revel", "eve"]}}):
        with pytest.raises(InputError, match=r'column "source"(?s:.*)columns\.model'):
            count_rows(tmp_path, outcome, columns, dataset)
    selection = {"file": "d.csv", "where": {"source": "eve"}}
    assert count_rows(tmp_path, outcome, columns, selection) == 157


@pytest.mark.parametrize(
    ("name", "training_value", "held_out_value", "advice"),
    [
        ("is_train", 1, 0, '"0"'),
        ("inTraining", "TRUE", "FALSE", '"FALSE"'),
        ("is_test", "no", "yes", '"yes"'),
        ("holdout", 0, 1, '"1"'),
        ("x", "Training set", "Test set", '"Test set"'),
        ("x", "train", "dev", "VALUE"),
        ("cohort", "derivation", "external validation", '"external validation"'),
        ("split", 0, 1, "VALUE"),
    ],
)
def test_training_rows_must_be_excluded(tmp_path, name, training_value, held_out_value, advice):
    columns = {name: [training_value] * 380 + [held_out_value] * 100}
    with pytest.raises(InputError, match=f'training rows(?s:.*){{"{name}": {advice}}}'):
        count_rows(tmp_path, OUTCOME, columns)
    selection = {"file": "d.csv", "where": {name: held_out_value}}
    assert count_rows(tmp_path, OUTCOME, columns, selection) == 100
    assert count_rows(tmp_path, OUTCOME, columns, pooled=[name]) == ROW_COUNT


@pytest.mark.parametrize("seed", range(6))
def test_ordinary_columns_are_accepted(tmp_path, seed):
    rng = np.random.default_rng(seed)
    outcome = np.sort(OUTCOME) if seed % 2 else rng.permutation(OUTCOME)
    score, rows = rng.normal((1 + seed) * outcome), np.arange(ROW_COUNT)
    columns = {
        "sex": rng.choice(["F", "M"], ROW_COUNT),
        "site_id": rng.integers(0, 30, ROW_COUNT) + 3 * outcome,
        "points": np.round(8 * score).astype(int),
        "risk": (1 / (1 + np.exp(2 - score))).round(2),
        "diagnosis": np.where(outcome, np.char.add("C", (rows % 30).astype(str)), "none"),
        "days": np.where(outcome, 30 * (rows % 25), 7 * (rows % 90) + 1),
        "copy": outcome,
        "row": rows,
        "kfold": np.argsort(np.argsort(outcome, kind="stable")) % 4,
        "transport": rng.choice(["train", "bus", "car"], ROW_COUNT),
        "test": rng.integers(0, 2, ROW_COUNT),
        "strain": rng.integers(0, 2, ROW_COUNT),
        "split": ["test"] * ROW_COUNT,
    }
    assert count_rows(tmp_path, outcome, columns) == ROW_COUNT


def test_matched_sets_are_accepted(tmp_path):
    rows = np.arange(ROW_COUNT)
    columns = {"set_id": rows // 4, "sex": np.where(rows // 4 % 2, "Female", "Male")}
    assert count_rows(tmp_path, (rows % 4 == 0).astype(int), columns) == ROW_COUNT


def test_an_unreadable_column_does_not_hide_the_others(tmp_path):
    columns = {"y": SUBJECT_OUTCOMES[SUBJECTS], "a": np.linspace(0, 1, ROW_COUNT)}
    columns |= {"tokens": [[1, 2]] * ROW_COUNT, "bytes": [b"\xff"] * ROW_COUNT, "slide": SUBJECTS}
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "d.parquet")
    config = build_benchmark_config("d.parquet", columns={"outcome": "y"}, **SINGLE_MODEL)
    with pytest.raises(InputError, match='column "slide"'):
        load_configured(tmp_path, config)


def test_the_sources_of_an_earlier_release_are_not_tested(tmp_path):
    write_columns(tmp_path / "d.csv", y=SUBJECT_OUTCOMES[SUBJECTS], a=SUBJECTS, slide=SUBJECTS)
    config = build_benchmark_config(columns={"outcome": "y"}, **SINGLE_MODEL)
    conventions = PublicationConventions(rejects_ambiguous_sources=False)
    dataset = load_dataset(config, "test", config.datasets["test"], tmp_path, None, conventions)
    assert dataset.table.row_count == ROW_COUNT


def test_a_column_of_methods_is_reported_although_its_levels_are_small(tmp_path):
    outcome, levels = [1, 1, 0, 0, 0, 0, 0, 0] * 2, ["first"] * 8 + ["second"] * 8
    with pytest.raises(InputError, match='column "method": every level has as many rows'):
        count_rows(tmp_path, outcome, {"method": levels})
    assert count_rows(tmp_path, outcome, {"ward": levels}) == 16
