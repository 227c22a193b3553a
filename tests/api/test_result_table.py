"""`Evaluation.table` gives a declared table in each format."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import prledger

RNG = np.random.default_rng(0)
Y = np.tile(RNG.random((60, 2)) < 0.4, (3, 1))
SEEDS = np.repeat([1, 2, 3], 60)
SCORES = {name: Y * gain + RNG.normal(size=Y.shape) for name, gain in [("<a>", 0.5), ("b_2", 2)]}


@pytest.fixture(scope="module")
def result():
    return prledger.evaluate(Y, SCORES, tasks={"af": "AF", "mi": "MI"}, repeat=SEEDS)


def test_each_format_has_the_mean_and_sd_of_scikit_learn(result):
    table = result.table(columns=("task", "metric"), decimals=2, bold="best", sort="ap")
    aps = [
        average_precision_score(Y[seed == SEEDS, 1], SCORES["b_2"][seed == SEEDS, 1])
        for seed in (1, 2, 3)
    ]
    mean = f"{np.mean(aps):.2f}"
    text = f"{mean} ± {np.std(aps, ddof=1):.2f}"
    frame = table.to_pandas()
    assert frame.index.tolist() == ["b_2", "<a>"]
    assert frame.loc["b_2", ("MI", "AP")] == text
    assert table.to_pandas(numeric=True).loc["b_2", ("MI", "AP")] == pytest.approx(np.mean(aps))
    assert text in repr(table)
    assert f"**{text}**" in table.to_markdown()
    assert f"<b>{text}</b>" in table._repr_html_() and "&lt;a&gt;" in table._repr_html_()
    assert table.to_latex().count(r"\begin{tabular}") == 1
    assert rf"\textbf{{{mean}" in table.to_latex()


def test_several_row_dimensions_give_a_multiindex(result):
    frame = result.table(rows=["task", "model"], numeric=True)
    assert frame.loc[("AF", "<a>"), "AUROC"] == result.stats["task=af.<a>_auroc"]


def test_latex_warns_if_the_table_is_too_wide(result):
    with pytest.warns(UserWarning, match="wid"):
        result.table(width=1).to_latex()


@pytest.mark.parametrize(
    "settings",
    [
        {"rows": "modle"},
        {"columns": 3.5},
        {"metrics": ["f1"]},
        {"decimals": "two"},
        {"spread": 1},
        {"sort": "brier"},
        {"models": ["c"]},
        {"colums": "task"},
    ],
)
def test_invalid_setting_is_named(settings, result):
    with pytest.raises(prledger.InputError, match=f"^{next(iter(settings))}"):
        result.table(**settings)
