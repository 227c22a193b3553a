"""Bugs that users report in other tools, each tested through the command line."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import prledger
from tests.support.projects import (
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    build_project,
    read_ledger,
    run_cli,
    run_rejected_project,
    write_project,
)

LOWER_IS_POSITIVE = {"models": {"s": {"direction": "lower"}}}
BEST_F1_SETTINGS = {
    "operating_point": {"rule": "fscore"},
    "datasets": {"test": "test.csv", "validation": "v.csv"},
}
# labels, scores, settings, AP, AUROC, the curve as threshold:tp:fp, the best-F1 threshold, a notice
CASES = {
    "constant scores": ("10000100", ".3 " * 8, {}, "1/4", "1/2", ".3:2:6", 0.3, "1 distinct"),
    "mixed top tie": (
        "010010",
        ".9 .9 .9 .9 .4 .1",
        {},
        "13/40",
        "7/16",
        ".9:1:3 .4:2:3 .1:2:4",
        0.4,
        "",
    ),
    "ties are not split": ("11000", "1 1 0 0 0", {}, "1", "1", "1:2:0 0:2:3", 1, "no interval"),
    "named positive": (
        "11212",
        ".1 .3 .8 .6 .5",
        {"positive": 2},
        "5/6",
        "5/6",
        ".8:1:0 .6:1:1 .5:2:1 .3:2:2 .1:2:3",
        0.5,
        "fewer than ten",
    ),
    "never flipped": (
        "110100",
        ".1 .2 .3 .5 .7 .9",
        {},
        "37/90",
        "1/9",
        ".9:0:1 .7:0:2 .5:1:2 .3:1:3 .2:2:3 .1:3:3",
        0.1,
        "`direction`",
    ),
    "p-values": (
        "110100",
        ".001 .004 .02 .03 .4 .7",
        LOWER_IS_POSITIVE,
        "11/12",
        "8/9",
        ".001:1:0 .004:2:0 .02:2:1 .03:3:1 .4:3:2 .7:3:3",
        0.03,
        "",
    ),
    "hard predictions": (
        "11100000",
        "1 1 0 1 0 0 0 0",
        {},
        "41/72",
        "11/15",
        "1:2:1 0:3:5",
        1,
        "2 distinct",
    ),
    "adjacent doubles": (
        "0101",
        ".1 .30000000000000004 .3 .9",
        {},
        "1",
        "1",
        ".9:1:0 .30000000000000004:2:0 .3:2:1 .1:2:2",
        0.1 + 0.2,
        "",
    ),
    "shared optimum": (
        "100100",
        ".9 .7 .6 .5 .2 .1",
        {},
        "3/4",
        "3/4",
        ".9:1:0 .7:1:1 .6:1:2 .5:2:2 .2:2:3 .1:2:4",
        0.9,
        "",
    ),
    "threshold near one": (
        "1100",
        ".99998 .99996 .99991 .2",
        {},
        "1",
        "1",
        ".99998:1:0 .99996:2:0 .99991:2:1 .2:2:2",
        0.99996,
        "",
    ),
    "half-way prevalence": (
        "1" + "0" * 15,
        ".5 " * 16,
        {},
        "1/16",
        "1/2",
        ".5:1:15",
        0.5,
        "prevalence = 0.062",
    ),
}


def build_csv(labels, scores):
    return "y,s\n" + "".join(
        f"{y},{score}\n" for y, score in zip(labels, scores.split(), strict=True)
    )


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_known_pitfall_gives_the_exact_answer(tmp_path, case):
    labels, scores, settings, ap, auroc, curve, best_threshold, notice = case
    files = {
        "test.csv": build_csv(labels, scores),
        "v.csv": build_csv(labels * 2, f"{scores} {scores}"),
    }
    result = run_cli(
        "run", write_project(tmp_path, MINIMAL_CONFIG | BEST_F1_SETTINGS | settings, files)
    )
    assert result.status == 0, result.stderr
    assert notice in result.stdout
    ledger = read_ledger(tmp_path)
    assert (ledger["s_ap"], ledger["s_auroc"]) == pytest.approx(
        (Fraction(ap), Fraction(auroc)), abs=1e-15
    )
    points = [[float(part) for part in point.split(":")] for point in curve.split()]
    expected = [
        [threshold, tp / points[-1][1], tp / (tp + fp), "s"] for threshold, tp, fp in points
    ]
    published_curve = pd.read_csv(tmp_path / "outputs/curves.csv")
    assert published_curve.to_numpy().tolist() == expected
    assert ledger["s_threshold"] == best_threshold
    sign = -1 if settings == LOWER_IS_POSITIVE else 1
    displayed_threshold = float(read_ledger(tmp_path, "display")["s_threshold"])
    selected_count = sum(
        sign * float(score) >= sign * displayed_threshold for score in scores.split()
    )
    assert selected_count == ledger["s_selected"]


@pytest.mark.parametrize(
    ("labels", "scores", "value", "expected"),
    [
        ("1010", ".4 .3 .2 .1", 0.5, [5 / 6, 0, 0, 2, 2, None, 0, None]),
        ("0101", "0 0 .2 .6", 0, [3 / 4, 2, 2, 0, 0, 0.5, 1, None]),
    ],
)
def test_a_threshold_at_either_end_leaves_undefined_values_null(
    tmp_path, labels, scores, value, expected
):
    config = MINIMAL_CONFIG | {"operating_point": {"rule": "fixed", "value": value}}
    ledger = read_ledger(build_project(tmp_path, config, {"test.csv": build_csv(labels, scores)}))
    names = ("ap", "tp", "fp", "fn", "tn", "precision", "recall", "mcc")
    assert [ledger[f"s_{name}"] for name in names] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("csv_text", "settings", "message"),
    [
        (build_csv("0000", ".6 .4 .3 .2"), {}, 'test.csv, column "y": there is only one class'),
        ("y,s\nbenign,.2\ntumour,.7\n", {}, "positive label must be named"),
        (build_csv("1010", "inf 2 1 0"), {}, 'test.csv, line 2, column "s": "inf" is not finite'),
        (
            build_csv("0101", ".2 nan .4 .9"),
            {},
            'test.csv, line 3, column "s": "nan" is a missing value',
        ),
        (
            build_csv("01", ".2 1.5"),
            {"models": {"s": {"probability": True}}},
            "is not a probability",
        ),
        (MINIMAL_CSV, {"models": {"s": {"column": "Y"}}}, "is the outcome"),
        (
            MINIMAL_CSV,
            {"operating_point": {"rule": "youden"}},
            "A threshold chosen on the test data biases the result",
        ),
        (MINIMAL_CSV, {"figures": ["calibration"]}, "`probability: true`"),
        (MINIMAL_CSV, {"figures": ["rocc"]}, 'Did you mean "roc"'),
        (MINIMAL_CSV, {"datasets": {"test": "absent.csv"}}, "there is no file"),
        (MINIMAL_CSV, {"title": "模型"}, 'no glyph for "模"'),
    ],
)
def test_unusable_input_stops_with_a_message(tmp_path, csv_text, settings, message):
    assert message in run_rejected_project(
        tmp_path, MINIMAL_CONFIG | settings, {"test.csv": csv_text}
    )


def build_published_example(positive_ranks):
    top_percentages = [
        96,
        91,
        87,
        82,
        78,
        73,
        68,
        62,
        57,
        52,
        47,
        42,
        37,
        32,
        28,
        24,
        20,
        16,
        12,
        8,
    ]
    score = np.r_[np.array(top_percentages) / 100, np.linspace(0.07, 0.001, 80)]
    return pd.DataFrame({"y": np.isin(np.arange(1, 101), positive_ranks).astype(int), "s": score})


def test_a_threshold_is_chosen_on_validation_and_reported_on_test(tmp_path):
    config = (
        MINIMAL_CONFIG
        | BEST_F1_SETTINGS
        | {"operating_point": {"rule": "min_precision", "value": 0.6, "reference": 0.5}}
    )
    test_frame = build_published_example([1, 2, 5, 8, 12, 20, 24, 30])
    files = {"v.csv": build_published_example([1, 3, 4, 6, 9, 11, 16, 20]), "test.csv": test_frame}
    displayed = read_ledger(build_project(tmp_path, config, files), "display")
    names = ("threshold", "selected", "tp", "fp", "fn", "tn", "precision", "recall")
    for prefix, row in {
        "validation.s_": "0.730 6 4 2 4 90 0.667 0.500",
        "s_": "0.730 6 3 3 5 89 0.500 0.375",
        "s_reference_": "0.500 10 4 6 4 86 0.400 0.500",
    }.items():
        assert [displayed[prefix + name] for name in names] == row.split()
    other_ids = ("validation.s_ap", "s_ap", "all_negative_accuracy", "s_requirement_met")
    assert [displayed[key] for key in other_ids] == ["0.628", "0.547", "0.920", "0"]

    decision_path = tmp_path / "outputs/decisions/s.json"
    assert prledger.Decision.load(decision_path).select([0.73, 0.72]).tolist() == [True, False]
    original_decision = decision_path.read_bytes()
    rerun = run_cli(
        "run", write_project(tmp_path, None, {"test.csv": test_frame.assign(y=1 - test_frame.y)})
    )
    assert "statistics (test)" in rerun.steps
    assert "choose" not in rerun.steps
    assert decision_path.read_bytes() == original_decision


def test_an_unreachable_requirement_names_the_best_attainable_value(tmp_path):
    config = (
        MINIMAL_CONFIG
        | BEST_F1_SETTINGS
        | {"operating_point": {"rule": "min_precision", "value": 0.9}}
    )
    assert "The best is 0.666667" in run_rejected_project(
        tmp_path, config, {"test.csv": MINIMAL_CSV + "0,0\n", "v.csv": MINIMAL_CSV}
    )
