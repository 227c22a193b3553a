"""Standard errors and calibration fits, against R."""

import numpy as np
import pandas as pd
import pytest

import prledger
from tests.support.projects import run_rscript


def generate_risks(row_count=120, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.random(row_count) < 0.3
    risks = 1 / (1 + np.exp(1 - rng.normal(size=(2, row_count)) - y))
    return y, {"a": risks[0].round(1), "b": risks[1]}


def test_delong_and_calibration_equal_r(program, tmp_path):
    y, scores = generate_risks()
    pd.DataFrame({"y": y.astype(int), **scores}).to_csv(tmp_path / "d.csv")
    code = """d <- read.csv("d.csv"); exact <- glm.control(1e-14)
    a <- pROC::roc(d$y, d$a, direction = "<", quiet = TRUE)
    b <- pROC::roc(d$y, d$b, direction = "<", quiet = TRUE)
    slope <- glm(y ~ qlogis(b), binomial, d, control = exact)
    level <- glm(y ~ offset(qlogis(b)), binomial, d, control = exact)
    cat(sqrt(pROC::var(a)), pROC::roc.test(a, b)$p.value, coef(slope)[2],
        confint.default(slope)[2, 1], coef(level), confint.default(level)[2])"""
    ids = ["a_auroc_se", "b_minus_a_auroc_p", "b_calibration_slope", "b_calibration_slope_low"]
    ids += ["b_calibration_intercept", "b_calibration_intercept_high"]
    values = prledger.evaluate(y, scores, probability=True).stats
    assert [values[key] for key in ids] == pytest.approx(
        run_rscript(program, code, tmp_path), abs=1e-7
    )
    assert values["a_calibration_excluded"] == np.isin(scores["a"], (0, 1)).sum() > 0
