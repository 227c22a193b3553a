"""Every statistic of imputed data is pooled from the imputations' own analyses."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from prledger import InputError, evaluate
from tests.support.imputations import prepend_original_rows, simulate_imputations

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = simulate_imputations()
OPTIONS = {"probability": True, "operating_point": {"rule": "fixed", "value": 0.4}}


def evaluate_rows(rows, **options):
    return evaluate(rows.y, rows[["b", "a"]], subgroups=rows[["sex"]], **OPTIONS, **options)


@pytest.fixture(scope="module")
def pooled():
    return evaluate_rows(ROWS, imputation=ROWS[".imp"])


@pytest.fixture(scope="module")
def separate():
    return pd.DataFrame(evaluate_rows(rows).stats for _, rows in ROWS.groupby(".imp"))


def apply_rubins_rules(values, standard_errors):
    """Return the estimate, its limits and its p-value."""
    count = len(values)
    added_variance = (1 + 1 / count) * values.var(ddof=1)
    total_variance = (standard_errors**2).mean() + added_variance
    distribution = stats.t((count - 1) * (total_variance / added_variance) ** 2)
    mean, standard_error = values.mean(), np.sqrt(total_variance)
    limits = mean + standard_error * distribution.ppf([0.025, 0.975])
    return mean, *limits, 2 * distribution.sf(abs(mean) / standard_error)


def get_interval(evaluation, name):
    return [evaluation.stats[name + part] for part in ("", "_low", "_high")]


@pytest.mark.parametrize("name", ["a_auroc", "sex=F.a_auroc"])
def test_auroc_is_pooled_on_the_logit_scale(pooled, separate, name):
    values = separate[name]
    errors = separate[f"{name}_se"] / (values * (1 - values))
    expected = special.expit(apply_rubins_rules(special.logit(values), errors)[:3])
    assert get_interval(pooled, name) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["a_calibration_slope", "sex=M.a_calibration_intercept"])
def test_calibration_is_pooled_untransformed(pooled, separate, name):
    errors = (separate[f"{name}_high"] - separate[name]) / stats.norm.ppf(0.975)
    expected = apply_rubins_rules(separate[name], errors)[:3]
    assert get_interval(pooled, name) == pytest.approx(expected)


def test_a_difference_is_pooled_with_its_p_value(pooled, separate):
    name = "a_minus_b_auroc"
    *expected, p_value = apply_rubins_rules(separate[name], separate[f"{name}_se"])
    assert get_interval(pooled, name) == pytest.approx(expected)
    assert pooled.stats[f"{name}_p"] == pooled.stats[f"{name}_p_holm"] == pytest.approx(p_value)


def test_the_ids_are_those_of_complete_data_with_the_ranges_of_counts(pooled, separate):
    added_ids = {name for name in pooled.stats if not name.endswith(("_min", "_max"))}
    area_ids = {f"{model}_mean_{curve}_curve_area" for model in "ab" for curve in ("pr", "roc")}
    assert added_ids == {*separate.columns, *area_ids, "n_imputations"}
    assert pooled.stats["a_mean_pr_curve_area"] == pytest.approx(separate.a_ap.mean())


def test_each_subject_counts_once(pooled, separate):
    assert (pooled.stats["n_test"], pooled.stats["n_imputations"]) == (150, 4)
    assert pooled.stats["n_positive"] == ROWS.y.sum() / 4
    assert pooled.stats["a_recall"] == pytest.approx(separate.a_tp.mean() / (ROWS.y.sum() / 4))


@pytest.mark.parametrize("name", ["prevalence", "b_ap", "b_recall", "b_brier", "b_oe", "b_f1"])
def test_an_estimate_without_imputed_values_keeps_its_interval(pooled, separate, name):
    expected = separate[[name, f"{name}_low", f"{name}_high"]].iloc[0]
    assert get_interval(pooled, name) == pytest.approx(list(expected))


def test_tables_show_intervals(pooled):
    text = str(pooled.table(rows="model"))
    assert "–" in text
    assert "±" not in text


def test_outcomes_and_subgroups_may_differ_between_imputations():
    rows = ROWS.copy()
    rows.loc[0, ["y", "sex"]] = 1 - rows.y[0], "other"
    result = evaluate_rows(rows, imputation=rows[".imp"], id=rows[".id"])
    assert result.stats["n_positive"] == rows.y.sum() / 4
    assert result.stats["n_positive_max"] == result.stats["n_positive_min"] + 1
    assert "an imputation has no such rows" in result.reasons["sex=other.n_test"]


def test_macro_means_are_pooled():
    rows = ROWS.assign(task=ROWS.sex)
    result = evaluate(rows.y, rows.a, task=rows.task, id=rows[".id"], imputation=rows[".imp"])
    macro_id = next(name for name in result.stats if name.endswith("_auroc_macro"))
    values = [
        evaluate(part.y, part.a, task=part.task, id=part[".id"]).stats[macro_id]
        for _, part in rows.groupby(".imp")
    ]
    assert result.stats[macro_id] == pytest.approx(special.expit(special.logit(values).mean()))


def test_imputations_that_cannot_be_pooled_are_rejected():
    first = ROWS[ROWS[".imp"] == 1]
    with pytest.raises(InputError, match="need at least two"):
        evaluate_rows(first, imputation=first[".imp"])
    with pytest.raises(InputError, match="Pass it as imputation="):
        evaluate_rows(ROWS, repeat=ROWS[".imp"])
    with pytest.raises(InputError, match="cannot be combined with repeat="):
        evaluate_rows(ROWS, imputation=ROWS[".imp"], repeat=ROWS.sex)
    rows = prepend_original_rows(ROWS)
    with pytest.raises(InputError, match="0 marks the data before imputation"):
        evaluate_rows(rows, imputation=rows[".imp"])


def test_imputations_of_different_sizes_get_a_warning():
    rows = ROWS[1:]
    with pytest.warns(UserWarning, match="Some imputations have more rows"):
        evaluate(rows.y, rows.a, id=rows[".id"], imputation=rows[".imp"])
