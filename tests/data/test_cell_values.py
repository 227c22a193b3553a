"""Missing codes, dates, percentages and level names in a user's file."""

import datetime
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import pytest

from prledger import InputError
from prledger.config.comparison import find_changed_settings
from tests.support.tables import (
    CODED_FRAME,
    ID_COLUMNS,
    NEUTRAL_FILTERS,
    SUBGROUP_SETTINGS,
    build_config,
    build_parquet,
    build_score_csv,
    build_workbook,
    get_outcomes,
    get_scores,
    load_content,
)


@pytest.fixture(params=NEUTRAL_FILTERS.values(), ids=NEUTRAL_FILTERS)
def load_frame(request, tmp_path):
    return partial(load_content, tmp_path, dataset=request.param)


def test_stata_and_sas_codes_are_missing(tmp_path):
    text = "y,s\n2,1\n.a,2\n0,.Z\n._,4\n1,5\n"
    dataset = load_content(tmp_path, text, positive="2", one_vs_rest=True, missing="drop")
    assert get_outcomes(dataset) == [True, False]


@pytest.mark.parametrize("codes", [[999], [-99], [999, 999, 998, -99], [-9, -9]])
def test_an_outlying_code_is_rejected_until_it_is_declared(tmp_path, codes):
    ages = list(range(20, 90, 2))
    text = build_score_csv(ages + codes)
    with pytest.raises(InputError, match=f'(?s)"{codes[0]}" lies far.*missing_codes'):
        load_content(tmp_path, text)
    for missing_codes in codes, {"s": codes}:
        dataset = load_content(tmp_path, text, missing_codes=missing_codes, missing="drop")
        assert get_scores(dataset) == ages
    assert get_scores(load_content(tmp_path, text, missing_codes=[])) == ages + codes


def test_an_undeclared_code_among_labels_never_counts_as_negative(tmp_path):
    text = "y,s\n" + "0,1\n1,2\n2,3\n" * 4 + "99,4\n"
    settings = {"positive": "2", "one_vs_rest": True}
    with pytest.raises(InputError, match='line 14, column "y": "99" looks like a code'):
        load_content(tmp_path, text, **settings)
    dataset = load_content(tmp_path, text, missing_codes=[99], missing="drop", **settings)
    assert dataset.rows_dropped == 1


def test_heavy_tails_and_integers_are_not_mistaken_for_codes(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(30):
        heavy_tailed = rng.lognormal(2, 1.5, 80), rng.standard_cauchy(80), rng.pareto(1, 80)
        integers = rng.integers(0, 100, 80), rng.integers(-1, 10, 80), rng.poisson(3, 80)
        for scores in *heavy_tailed, *map(np.round, heavy_tailed), *integers:
            assert load_content(tmp_path, build_score_csv(scores)).table.row_count == 80


def test_blank_rows_of_a_repeating_form_are_incomplete_and_not_duplicates(tmp_path):
    text = "id,form,y,s\n1,labs,,\n1,,1,0.9\n2,,0,0.1\n2,labs,,\n3,labs,,\n3,labs,,\n"
    dataset = load_content(tmp_path, text, columns=ID_COLUMNS, missing="drop")
    assert (dataset.ids.to_pylist(), dataset.rows_dropped) == (["1", "2"], 4)
    with pytest.raises(InputError, match="missing: drop"):
        load_content(tmp_path, text, columns=ID_COLUMNS)


def test_a_date_is_rejected_as_a_feature_in_every_format(tmp_path):
    dates = [datetime.date(2020, 1, 1), datetime.date(2020, 2, 1)]
    workbook = build_workbook(["y", "s"], *enumerate(dates))
    for content in build_parquet(y=[0, 1], s=dates), build_score_csv(dates), workbook:
        with pytest.raises(InputError, match='"2020-01-01" is a date'):
            load_content(tmp_path, content, models={"m": {"features": ["s"]}})


@pytest.mark.parametrize("suffix", ["", "%"])
def test_percentages_are_divided_in_decimal(load_frame, suffix):
    rng = np.random.default_rng(0)
    numbers = ["7.3", "100", "0", "1e-9", *(f"{value:.3f}" for value in rng.uniform(0, 100, 300))]
    cells = [f"{Decimal(number):f}{suffix}" for number in numbers]
    frame = pd.DataFrame({"y": np.arange(304) % 2, "s": cells, "k": 1})
    scores = get_scores(load_frame(frame, models={"s": {"percent": True}}))
    assert scores == [float(Decimal(number) / 100) for number in numbers]


@pytest.mark.parametrize(
    ("scale", "model", "message"),
    [
        (100, {"probability": True}, "set `percent: true`"),
        (200, {"percent": True}, "line 2.*not a percentage"),
        (1, {"percent": True}, "look like fractions"),
    ],
)
def test_risks_on_another_scale_are_rejected(load_frame, scale, model, message):
    with pytest.raises(InputError, match=message):
        load_frame(CODED_FRAME.assign(s=CODED_FRAME.s * scale), positive=2, models={"s": model})


@pytest.mark.parametrize(
    ("levels", "message"),
    [({"g": ["yuong"]}, 'Did you mean "young"'), ({"gg": ["old"]}, 'Did you mean "g"')],
)
def test_an_unknown_level_or_column_gets_a_suggestion(load_frame, levels, message):
    frame = CODED_FRAME.assign(g=["young", "old"] * 2)
    with pytest.raises(InputError, match=message):
        load_frame(frame, positive=2, levels=levels, **SUBGROUP_SETTINGS)


def test_the_order_of_levels_is_a_setting():
    configs = (
        build_config(levels={"g": {level: level for level in order}}, **SUBGROUP_SETTINGS)
        for order in ("ab", "ba")
    )
    assert find_changed_settings(*configs) == {"levels.g": (["a", "b"], ["b", "a"])}
