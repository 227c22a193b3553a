import pandas as pd
import pytest

from prledger.errors import InputError
from tests.support.cohorts import collect_values, make_patients

COLUMNS = {"outcome": "y", "id": "id"}


def summarise_columns(directory, frame, names, by="dataset", **settings):
    table = {"columns": names, "by": by}
    return collect_values(directory, {"test.csv": frame}, cohort_table=table, **settings)


def test_numeric_column_has_the_statistics_of_r(tmp_path):
    frame = make_patients(8).assign(y=[0, 1] * 4, x=[2, 3, 5, 7, 11, 13, None, 999])
    values = summarise_columns(tmp_path, frame, ["x"], missing_codes={"x": [999]})
    expected = {"mean": 41 / 6, "sd": 4.400757511, "q1": 3.5, "median": 6, "q3": 10, "n_missing": 2}
    assert {name: values[f"column=x.{name}"] for name in expected} == pytest.approx(expected)
    assert values["flow=analysed.n"] == 8


@pytest.mark.parametrize("missing", ["error", "drop", "rank_last"])
def test_level_percentages_are_of_the_subjects_with_a_value(tmp_path, missing):
    frame = make_patients(6).assign(y=[0, 1] * 3, x=["a", "a", "b", "", "refused", "a"])
    values = summarise_columns(tmp_path, frame, ["x"], missing=missing, missing_codes=["refused"])
    assert values["column=x.level=a.n"] == 3
    assert values["column=x.level=a.percent"] == 75
    assert values["column=x.n_missing"] == 2
    assert values["flow=analysed.n"] == 6


def test_outcome_groups_separate_censored_subjects(tmp_path):
    frame = make_patients().assign(days=lambda frame: (frame.s * 100).round() + 1)
    columns = COLUMNS | {"time": "days"}
    values = summarise_columns(tmp_path, frame, ["age"], "outcome", columns=columns, horizon=50.5)
    is_early = frame.days < 50.5
    masks = {"positive": is_early & (frame.y == 1), "censored": is_early & (frame.y == 0)}
    for outcome, mask in (masks | {"negative": ~is_early}).items():
        assert values[f"outcome={outcome}.flow=analysed.n"] == mask.sum()
        assert values[f"outcome={outcome}.column=age.mean"] == pytest.approx(frame.age[mask].mean())


def test_data_sets_share_levels_and_column_types(tmp_path):
    first = make_patients(20).assign(count=[0, 1] * 10, grade="Low", extra=1.5)
    second = make_patients(20, 1).assign(count=[0, 3] * 10, grade=["low", "high"] * 10)
    values = collect_values(
        tmp_path,
        {"test.csv": first, "later.csv": second},
        datasets={"test": "test.csv", "later": "later.csv"},
        cohort_table={"columns": ["count", "grade", "extra", "diabetes"]},
    )
    assert values["column=count.mean"] == 0.5
    assert (values["column=grade.level=low.n"], values["column=grade.level=high.n"]) == (20, 0)
    assert values["column=diabetes.level=1.n"] == first.diabetes.sum()
    assert not {"column=count.level=1.n", "column=diabetes.mean", "later.column=extra.mean"} & {
        *values
    }


def test_repeats_count_each_subject_once(tmp_path):
    frame = make_patients(40)
    stacked = pd.concat([frame.assign(seed=seed, s=frame.s / seed) for seed in (1, 2, 3)])
    columns = COLUMNS | {"repeat": "seed"}
    values = summarise_columns(tmp_path, stacked, ["age", "sex"], columns=columns)
    assert values["flow=read.n"] == 40
    assert values["column=age.sd"] == pytest.approx(frame.age.std())
    assert values["column=sex.level=male.n"] == (frame.sex == "male").sum()
    with pytest.raises(InputError, match="different values in different repeats"):
        summarise_columns(tmp_path, stacked.eval("age = age + seed"), ["age"], columns=columns)


@pytest.mark.parametrize(
    ("name", "build_values", "message"),
    [
        ("copy", lambda frame: frame.id, "values of `columns.id`"),
        ("note", lambda frame: "seen by doctor x" + frame.age.astype(str), "free text"),
        ("admitted", lambda _: "2020-01-03", "holds dates"),
        ("admitted", lambda _: "03JAN2020", "holds dates"),
        ("visit_date", lambda frame: 20200100 + frame.index % 28, "hold dates"),
        ("hospital_id", lambda frame: 5000 + frame.index * 7, "hold identifiers"),
    ],
)
def test_identifying_column_is_rejected(tmp_path, name, build_values, message):
    with pytest.raises(InputError, match=message):
        summarise_columns(tmp_path, make_patients().assign(**{name: build_values}), [name])


def test_cluster_column_needs_its_levels_listed(tmp_path):
    frame, columns = make_patients(), COLUMNS | {"cluster": "site"}
    with pytest.raises(InputError, match="list all its levels"):
        summarise_columns(tmp_path, frame, ["site"], columns=columns)
    levels = {"site": {"west": "W", "north": "N", "south": "S"}}
    values = summarise_columns(tmp_path, frame, ["site"], columns=columns, levels=levels)
    assert [key for key in values if key.endswith(".n")][-3:] == [
        f"column=site.level={level}.n" for level in "WNS"
    ]


def test_flow_counts_each_subject_under_its_first_reason(tmp_path):
    frame = make_patients(100).assign(site="north", sex=["male", "female"] * 50)
    frame.loc[:9, "site"] = "south"
    frame.loc[10:12, "site"] = None
    frame.loc[5:19, "y"] = None
    frame.loc[15:24, "s"] = None
    values = collect_values(
        tmp_path,
        {"test.csv": frame[["id", "s"]][:-4], "labels.csv": frame.drop(columns="s")},
        datasets={"test": {"file": "test.csv", "labels": "labels.csv", "where": {"site": "north"}}},
        columns=COLUMNS | {"subgroups": ["sex"]},
        missing="drop",
    )
    assert {key.removesuffix(".n"): n for key, n in values.items() if key.endswith(".n")} == {
        "flow=read": 100,
        "flow=excluded": 29,
        "flow=where.column=site": 10,
        "flow=where_missing.column=site": 3,
        "flow=unmatched": 4,
        "flow=missing.column=y": 7,
        "flow=missing.column=s": 5,
        "flow=analysed": 71,
        "sex=female.flow=eligible": 42,
        "sex=female.flow=excluded": 6,
        "sex=female.flow=analysed": 36,
        "sex=male.flow=eligible": 41,
        "sex=male.flow=excluded": 6,
        "sex=male.flow=analysed": 35,
    }


@pytest.mark.parametrize("has_ids", [True, False])
def test_flow_of_a_long_table_counts_subjects(tmp_path, has_ids):
    frame = make_patients(60)
    stacked = pd.concat([frame.assign(seed=seed, s=frame.s / seed) for seed in (1, 2, 3)])
    dataset = {"file": "test.csv", "where": {"seed": [1, 2], "sex": "male"}}
    values = collect_values(
        tmp_path,
        {"test.csv": stacked},
        datasets={"test": dataset if has_ids else dataset | {"join": "position"}},
        columns={"outcome": "y", "repeat": "seed"} | ({"id": "id"} if has_ids else {}),
    )
    assert values["flow=read.n"] == 60
    assert values["flow=where.column=sex.n"] == (frame.sex == "female").sum()


def test_project_without_exclusions_has_no_flow(tmp_path):
    assert collect_values(tmp_path, {"test.csv": make_patients()}) == {}
