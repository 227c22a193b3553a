"""The coefficients, errors and odds ratios of fitted models."""

import math

import numpy as np
import pandas as pd
import pytest

from prledger.analysis.coefficients import build_term_labels, collect_model_statistics
from prledger.disclosure.suppression import MIN_COUNT
from prledger.errors import InputError
from prledger.fit.models import predict_risks
from prledger.fit.uncertainty import MIN_CELL_COUNT
from prledger.ledger.display import format_statistics
from prledger.ledger.measures import Statistic, StatisticKey
from tests.support.fitting import build_cohort, compute_model_statistics, fit_cohort

TERMS = ["intercept", "age", "sex=M", "grade=I", "grade=III"]
GRADE_II = {"reference_levels": {"grade": "II"}}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [  # from R: glm, sandwich::vcovCL, and survey::svyglm without and with clusters
        ({}, [0.424690064, 0.00635066891, 0.215377357, 0.258020877, 0.267963423]),
        ({"cluster": "site"}, [0.381144783, 0.00600292548, 0.151844768, 0.209873086, 0.170248477]),
        ({"weight": "w"}, [0.450309515, 0.00683665465, 0.234239564, 0.287683241, 0.302729804]),
        (
            {"weight": "w", "cluster": "site"},
            [0.466399047, 0.0079001785, 0.168024783, 0.257132197, 0.228099595],
        ),
    ],
)
def test_standard_errors_equal_those_of_r(tmp_path, columns, expected):
    statistics = compute_model_statistics(tmp_path, build_cohort(), GRADE_II, columns)
    actual = [statistics[f"m_coef_{term}_se"].value for term in TERMS]
    assert actual == pytest.approx(expected, rel=1e-6)
    assert ("robust_errors" in statistics) == bool(columns)


def test_clustered_limits_and_p_values_use_t_as_in_r(tmp_path):
    columns = {"weight": "w", "cluster": "site"}
    statistics = compute_model_statistics(tmp_path, build_cohort(), GRADE_II, columns)
    expected = {  # from confint(fit, ddf = 11) and summary(fit, df.resid = 11)
        "m_coef_intercept": -2.27229971371,
        "m_or_grade=I": math.exp(-0.36724567897),
        "m_or_grade=I_low": 0.39329715671,
        "m_or_grade=I_high": 1.2198141011,
        "m_coef_sex=M_p": 0.0390797837976,
    }
    assert {name: statistics[name].value for name in expected} == pytest.approx(expected, rel=1e-6)
    assert not {"m_or_intercept", "m_coef_grade=II"} & statistics.keys()


def test_predictions_do_not_depend_on_the_reference_level(tmp_path):
    risks = set()
    for level in ("I", "II", "III"):
        model = {"reference_levels": {"grade": level}}
        config, dataset, coefficients = fit_cohort(tmp_path, build_cohort(), model)
        risks.add(predict_risks(config, coefficients, "m", dataset).tobytes())
    assert len(risks) == 1


@pytest.mark.parametrize("label", ["M", "Men", "men"])
def test_a_reference_level_is_spelled_as_in_the_data_or_in_levels(tmp_path, label):
    config, _, coefficients = fit_cohort(
        tmp_path,
        build_cohort(),
        {"features": ["sex"], "reference_levels": {"sex": label}},
        {"subgroups": ["sex"]},
        levels={"sex": {"F": "Women", "M": "Men"}},
    )
    keys = [statistic.key for statistic in collect_model_statistics(config, coefficients)]
    assert "m_or_sex=F" in [key.id for key in keys]
    assert build_term_labels(config, keys) == {"sex=M": "sex: Men", "sex=F": "sex: Women"}


@pytest.mark.parametrize(
    ("reference_levels", "message"),
    [
        ({"grade": "IV"}, r'reference_levels.grade: "IV" is not a level(.|\n)*"I", "II"'),
        ({"age": 50}, 'reference_levels.age: the column "age" is numeric'),
        ({"site": 1}, '"site", which is not among this model\'s `features`'),
    ],
)
def test_an_unusable_reference_level_is_rejected(tmp_path, reference_levels, message):
    with pytest.raises((InputError, ValueError), match=message):
        fit_cohort(tmp_path, build_cohort(), {"reference_levels": reference_levels})


@pytest.mark.parametrize("name", ["age_se", "age_p", "age_low", "age_high", "intercept_se"])
def test_terms_whose_ids_collide_are_rejected(tmp_path, name):
    cohort = build_cohort().rename(columns={"w": name})
    with pytest.raises(InputError, match=f'"{name}" would both have a number with the id'):
        fit_cohort(tmp_path, cohort, {"features": ["age", name]})


def test_a_suffix_without_a_colliding_term_is_accepted(tmp_path):
    cohort = build_cohort().rename(columns={"w": "sex_se"})
    statistics = compute_model_statistics(tmp_path, cohort, {"features": ["sex", "sex_se"]})
    assert "m_coef_sex_se_se" in statistics


def test_a_level_within_one_cluster_has_no_error(tmp_path):
    cohort = build_cohort()
    cohort["region"] = np.where(cohort.site == 0, "north", "south")
    model = {"features": ["age", "region"]}
    statistics = compute_model_statistics(tmp_path, cohort, model, {"cluster": "site"})
    assert "one cluster" in statistics["m_or_region=south_low"].reason
    assert statistics["m_or_region=south"].value > 0
    assert statistics["m_or_age_low"].value > 0


def test_the_stored_fit_does_not_depend_on_the_row_order(tmp_path):
    cohort, results = build_cohort(), set()
    for seed in range(3):
        rows = cohort.sample(frac=1, random_state=seed)
        _, dataset, coefficients = fit_cohort(tmp_path, rows, columns={"cluster": "site"})
        results.add((coefficients.model_dump_json(), dataset.table.design.cluster.tobytes()))
    assert len(results) == 1


@pytest.mark.parametrize("values", [("a", "b"), (0, 1), (1, 2)])
@pytest.mark.parametrize("positive_count", [MIN_COUNT - 1, MIN_COUNT])
def test_a_feature_with_a_small_cell_is_marked_as_withheld(tmp_path, values, positive_count):
    cohort = build_cohort().assign(x=values[0])
    cohort.loc[cohort.index[cohort.y == 1][:positive_count], "x"] = values[1]
    cohort.loc[cohort.index[cohort.y == 0][:30], "x"] = values[1]
    statistics = compute_model_statistics(tmp_path, cohort, {"features": ["age", "x"]})
    actual = {item.key.term.partition("=")[0] for item in statistics.values() if item.withheld}
    assert actual == ({"intercept", "x"} if positive_count < MIN_COUNT else set())
    assert MIN_CELL_COUNT == MIN_COUNT


def test_a_small_cell_of_a_saturated_model_withholds_every_term(tmp_path):
    counts = {(0, 0, 1): 2, (0, 0, 0): 20, (1, 0, 1): 9, (1, 0, 0): 9, (0, 1, 1): 8, (0, 1, 0): 20}
    rows = [row for row, count in counts.items() for _ in range(count)]
    cohort = pd.DataFrame(rows, columns=["a", "b", "y"])
    statistics = compute_model_statistics(tmp_path, cohort, {"features": ["a", "b"]})
    assert all(statistic.withheld for statistic in statistics.values())


def test_a_record_without_a_covariance_gives_only_coefficients(tmp_path):
    config, _, coefficients = fit_cohort(tmp_path, build_cohort())
    statistics = collect_model_statistics(
        config, coefficients.model_copy(update={"uncertainty": {}})
    )
    assert {(item.key.measure, item.key.part) for item in statistics} == {
        ("coef", None),
        ("reference_level", None),
    }


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((5.1398, 3.3347, 7.9221), "5.14 3.33 7.92"),
        ((1.0021, 1.0012, 1.0033), "1.002 1.001 1.003"),
        ((1.000031, 1.000012, 1.000052), "1.00003 1.00001 1.00005"),
        ((1.5, 1.003, 2.243), "1.500 1.003 2.243"),
        ((0.0123, 0.0041, 0.037), "0.0123 0.0041 0.0370"),
        ((1.0, 0.5, 2.0), "1.00 0.50 2.00"),
        ((2e7, 1e-9, 4e23), "2.00e+07 1.00e-09 4.00e+23"),
    ],
)
def test_an_odds_ratio_shows_its_interval_and_its_side_of_one(values, expected):
    statistics = [
        Statistic(StatisticKey("or", None, "m", part=part, term="x"), value)
        for part, value in zip((None, "low", "high"), values, strict=True)
    ]
    assert " ".join(format_statistics(statistics)) == expected
