"""`Evaluation.plot` draws each panel on the caller's axes."""

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.colors import same_color
from matplotlib.figure import Figure
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import prledger
from prledger.figures.registry import PANELS

RNG = np.random.default_rng(0)
Y = RNG.random(200) < 0.4
SCORES = {name: expit(2 * Y - 1 + RNG.normal(size=200)) for name in ("a", "b")}


@pytest.fixture(scope="module")
def result():
    groups = np.arange(200) % 2
    point = {"rule": "fixed", "value": 0.4}
    return prledger.evaluate(
        Y, SCORES, probability=True, subgroups=groups, fold=groups, operating_point=point
    )


@pytest.fixture(scope="module")
def multilabel_result():
    return prledger.evaluate(
        np.c_[Y, ~Y], {name: np.c_[score, -score] for name, score in SCORES.items()}
    )


@pytest.fixture(scope="module")
def rare_result():
    y = np.arange(2000) % 50 == 0
    risks = expit(y + np.random.default_rng(1).normal(size=2000) - 3)
    return prledger.evaluate(y, risks, model="_rare", probability=True)


@pytest.fixture
def ax():
    return Figure().subplots()


def find_lines(ax, gid):
    return [line for line in ax.lines if line.get_gid() == gid]


def list_legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("panel", PANELS)
def test_panel_takes_options_and_changes_nothing_else(panel, result, multilabel_result):
    figure = Figure()
    ax, other_ax = figure.subplots(2, sharex=True)
    parameters, bounds = dict(mpl.rcParams), ax.get_position().bounds
    evaluation = multilabel_result if panel == "summary" else result
    options = {"color": ["red", "green"], "label": {"a": "A", "b": "B"}, "lw": 3, "alpha": 0.5}
    assert evaluation.plot(panel, ax=ax, ls=":", **options) is ax
    lines = {line.get_label(): line for line in ax.lines}
    assert (lines["A"].get_color(), lines["B"].get_color()) == ("red", "green")
    assert (lines["A"].get_linewidth(), lines["A"].get_alpha()) == (3, 0.5)
    expected_legend = ["B", "A"] if panel == "summary" else ["A", "B"]  # b ranks first
    assert list_legend_texts(ax)[-2:] == expected_legend
    assert dict(mpl.rcParams) == parameters
    assert ax.get_position().bounds == bounds
    assert figure.get_layout_engine() is None and not other_ax.has_data()


def test_two_tasks_compose_with_the_callers_line(multilabel_result, ax):
    ax.plot([0, 1], [0.5, 1], label="published")
    ax.set_xlabel("Mine")
    for task in (0, 1):
        multilabel_result.plot("roc", ax, task=task)
    names = [text.partition(" (")[0] for text in list_legend_texts(ax)]
    assert names == ["published", "0: a", "0: b", "1: a", "1: b"]
    first, second = find_lines(ax, "curve-a")
    assert not same_color(first.get_color(), second.get_color())
    area = np.trapezoid(first.get_ydata(), first.get_xdata())
    assert area == pytest.approx(roc_auc_score(Y, SCORES["a"]), abs=1e-3)
    assert len(find_lines(ax, "chance")) == 1 and ax.get_xlabel() == "Mine"


@pytest.mark.parametrize("panel", ["pr", "decision"])
def test_limits_cover_both_calls_in_either_order(panel, result, rare_result):
    axes = Figure().subplots(2)
    rare_result.plot(panel, result.plot(panel, axes[0]))
    result.plot(panel, rare_result.plot(panel, axes[1]))
    assert axes[0].get_ylim() == axes[1].get_ylim()
    assert np.isfinite(find_lines(axes[1], "curve-_rare")[0].get_ydata()).all()
    assert any(text.startswith("_rare") for text in list_legend_texts(axes[1]))


def test_different_rows_are_appended(result, rare_result, ax):
    rare_result.plot("scores", result.plot("scores", ax))
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b", "_rare"]


def test_legend_can_be_left_to_the_caller(result, ax):
    result.plot(ax, legend=False, label={"b": "_nolegend_"})
    assert ax.get_legend() is None
    assert [label[:5] for label in ax.get_legend_handles_labels()[1]] == ["a (AP"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"panel": "rock"}, 'Did you mean "roc"'),
        ({"task": "x"}, "there are none"),
        ({"ax": [1]}, "ax is of type list"),
        ({"colour": "red"}, "no colour="),
        ({"color": "reddish"}, "color cannot be"),
        ({"color": {"c": "red"}}, 'color names "c"'),
        ({"lw": [1, 2, 3]}, "linewidth has 3 values"),
        ({"lw": 1, "linewidth": 2}, "aliases"),
    ],
)
def test_invalid_argument_is_named_before_anything_is_drawn(options, message, result, ax):
    with pytest.raises(prledger.InputError, match=message):
        result.plot(**{"ax": ax} | options)
    assert not ax.has_data()


def test_panels_with_different_axes_do_not_compose(result, ax):
    with pytest.raises(prledger.InputError, match="already shows"):
        result.plot("roc", result.plot(ax))
    ax.clear()
    result.plot("roc", ax)


@pytest.fixture(scope="module")
def many_model_result():
    noise = np.random.default_rng(2).normal(size=200)
    return prledger.evaluate(Y, {f"m{index}": noise + 0.3 * (index + 2) * Y for index in range(8)})


@pytest.mark.parametrize(
    ("options", "expected_indices"),
    [
        ({}, [5, 6, 7]),
        ({"highlight": 1}, [7]),
        ({"highlight": ["m0", "m3"]}, [0, 3]),
        ({"highlight": "all"}, range(8)),
        ({"color": {"m1": "red"}}, [1, 5, 6, 7]),
    ],
)
def test_only_highlighted_models_are_in_colour(many_model_result, ax, options, expected_indices):
    many_model_result.plot("roc", ax, **options)
    curves = [line for line in ax.lines if line.get_gid().startswith("curve")]
    names = [line.get_gid() for line in curves if not same_color(line.get_color(), "#b4b4b4")]
    assert names == [f"curve-m{index}" for index in expected_indices]
    assert ("Other models" in ax.get_legend_handles_labels()[1]) == (len(names) < 8)


@pytest.mark.parametrize("highlight", [0, True, "m1", [], ["m9"]])
def test_an_invalid_highlight_is_rejected(many_model_result, ax, highlight):
    with pytest.raises(prledger.InputError, match="highlight is"):
        many_model_result.plot("roc", ax, highlight=highlight)
