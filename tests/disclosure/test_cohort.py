import numpy as np
import pytest

from prledger.disclosure.cohort import (
    find_linked_flow_keys,
    find_withheld_cohort_keys,
    select_withheld_rows,
)
from prledger.ledger.measures import StatisticKey
from tests.support.cohorts import collect_statistics, make_patients


def list_released_ids(directory, frame, withheld_keys=(), by="dataset", **settings):
    table = {"columns": ["x"], "by": by}
    statistics = collect_statistics(directory, {"test.csv": frame}, cohort_table=table, **settings)
    withheld = find_withheld_cohort_keys(statistics, withheld_keys)
    return {item.key.id for item in statistics if item.key not in withheld}


def test_no_small_count_is_released_or_follows_by_subtraction():
    rng = np.random.default_rng(0)
    for _ in range(500):
        counts = rng.choice([0, 1, 3, 4, 5, 9, 40], (rng.integers(2, 7), rng.integers(1, 4)))
        withheld = select_withheld_rows(dict(enumerate(counts.tolist())))
        is_withheld = np.isin(np.arange(len(counts)), list(withheld))
        assert not np.isin(counts[~is_withheld], [1, 2, 3, 4]).any()
        if withheld and counts[~is_withheld].any():
            assert len(withheld) > 1
            assert not np.isin(counts[is_withheld].sum(axis=0), [1, 2, 3, 4]).any()


def test_small_level_is_withheld_with_the_next_smallest(tmp_path):
    frame = make_patients(100).assign(x=["a"] * 60 + ["b"] * 28 + ["c"] * 10 + ["d"] * 2)
    released = {key for key in list_released_ids(tmp_path, frame) if "level" in key}
    assert released == {f"column=x.level={x}.{m}" for x in "ab" for m in ("n", "percent")}


def test_percentages_do_not_reveal_a_small_missing_count(tmp_path):
    frame = make_patients(100).assign(x=["a"] * 60 + ["b"] * 28 + ["c"] * 10 + [""] * 2)
    released = {key for key in list_released_ids(tmp_path, frame) if "column=x" in key}
    assert released == {"column=x.level=a.n", "column=x.level=b.n"}


def test_quantiles_of_a_small_group_are_withheld(tmp_path):
    frame = make_patients(100).assign(y=[1] * 10 + [0] * 90, x=lambda frame: frame.age)
    released = list_released_ids(tmp_path, frame, by="outcome")
    assert {"outcome=positive.column=x.mean", "outcome=negative.column=x.q1"} <= released
    assert "outcome=positive.column=x.median" not in released


@pytest.mark.parametrize(
    ("rare_indices", "by", "is_released"),
    [
        ([0, 1, 99], "dataset", False),
        ([0, 1, *range(80, 100)], "outcome", False),
        ([0, 1, *range(80, 100)], "dataset", True),
        ([*range(5), *range(95, 100)], "outcome", True),
        ([], "outcome", True),
    ],
)
def test_mean_does_not_reveal_the_count_of_a_rare_code(tmp_path, rare_indices, by, is_released):
    frame = make_patients(100).assign(y=[1] * 40 + [0] * 60, x=3)
    frame.loc[rare_indices, "x"] = 2
    released = list_released_ids(tmp_path, frame, by=by)
    assert any(key.endswith((".mean", ".sd")) for key in released) == is_released
    assert "column=x.median" in released


def test_flow_does_not_reveal_a_few_excluded_subjects(tmp_path):
    frame = make_patients(100).assign(x=1.5)
    frame.loc[:1, "s"] = None
    released = list_released_ids(tmp_path, frame, missing="drop")
    assert {key for key in released if "flow" in key} == {"flow=analysed.n"}


def test_withheld_sample_size_withholds_both_tables(tmp_path):
    frame = make_patients().assign(x=1.5)
    assert not list_released_ids(tmp_path, frame, [StatisticKey("n_test", "test")])


def test_flow_of_one_data_set_does_not_reveal_the_exclusions_of_another(tmp_path):
    frame = make_patients().assign(site=["north", "south"] * 100)
    frame.loc[0, "s"] = None
    sites = {"test": "north", "later": "south"}
    datasets = {name: {"file": "all.csv", "where": {"site": site}} for name, site in sites.items()}
    statistics = collect_statistics(tmp_path, {"all.csv": frame}, datasets=datasets, missing="drop")
    withheld = find_withheld_cohort_keys([s for s in statistics if s.key.dataset == "test"], [])
    withheld |= find_linked_flow_keys(statistics, withheld)
    released = {item.key.id for item in statistics if item.key not in withheld}
    assert released == {"flow=analysed.n", "later.flow=analysed.n"}
