"""Lists of labels, and outcomes in which 1 may not be the event."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import prledger
from prledger.errors import InputError
from tests.support.tables import build_config, get_outcomes, load_content


def load_labels(directory, labels, column="y", **settings):
    rows = "".join(f"{label},{index / 7}\n" for index, label in enumerate(labels))
    return load_content(directory, f"{column},s\n{rows}", columns={"outcome": column}, **settings)


def load_labelled_codes(directory, codes, value_labels, **settings):
    frame = pd.DataFrame({"y": codes, "s": np.linspace(0.1, 0.9, len(codes))})
    pyreadstat.write_sav(frame, directory / "test.csv", variable_value_labels={"y": value_labels})
    return load_content(directory, None, columns={"outcome": "y"}, **settings)


@pytest.mark.parametrize("seed", range(5))
def test_each_label_gets_the_class_that_lists_it(tmp_path, seed):
    rng = np.random.default_rng(seed)
    names = rng.permutation(["1", "-1", "0", "", "NA", "mild"]).tolist()
    labels = [*names, *rng.choice(names, 20)]
    dataset = load_labels(tmp_path, labels, positive=names[:2], negative=names[2:])
    assert get_outcomes(dataset) == [label in names[:2] for label in labels]


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        ("1 0 2", {"positive": 1, "negative": 0}, 'line 4, column "y": "2" is in neither'),
        ("1 0 NA", {"positive": 1, "negative": [0, ""]}, "is a missing value"),
        ("1 0 2 3", {"positive": [1, 2]}, r'every other label \("0".*"3"\) as negative'),
        ("a b c", {"positive": ["a", "bb"], "one_vs_rest": True}, '"bb" is not among'),
        ("1 2", {"positive": [1, 2]}, "only one class"),
    ],
)
def test_a_label_that_the_lists_do_not_explain_is_rejected(tmp_path, labels, settings, message):
    with pytest.raises(InputError, match=message):
        load_labels(tmp_path, labels.split(), **settings)


def test_a_missing_code_is_not_an_empty_cell(tmp_path):
    settings = {"positive": [1, 2], "negative": "", "missing_codes": ["refused"], "missing": "drop"}
    dataset = load_labels(tmp_path, ["1", "", "refused"], **settings)
    assert (get_outcomes(dataset), dataset.rows_dropped) == ([True, False], 1)


def test_a_label_cannot_be_in_both_lists():
    with pytest.raises(ValueError, match="in both"):
        build_config(positive=[1, 2], negative=["2.0"])


def test_lists_may_mix_codes_and_value_labels(tmp_path):
    value_labels = {0: "Well", 1: "Mild", 2: "Severe"}
    settings = {"positive": [1, "Severe"], "negative": ["Well", ""]}
    dataset = load_labelled_codes(tmp_path, [0, 1, 2, np.nan], value_labels, **settings)
    assert get_outcomes(dataset) == [False, True, True, False]


@pytest.mark.parametrize("value_labels", [{0: "Ill", 1: "Well"}, {0: "Yes", 1: "No"}, {0: "Ill"}])
def test_value_labels_other_than_no_and_yes_need_positive(tmp_path, value_labels):
    with pytest.raises(InputError, match=f'(?s)0 is labelled "{value_labels[0]}".*`positive`'):
        load_labelled_codes(tmp_path, [0, 1, 1], value_labels)
    dataset = load_labelled_codes(tmp_path, [0, 1, 1], value_labels, positive=0)
    assert get_outcomes(dataset) == [True, False, False]


@pytest.mark.parametrize("labels", [("No", "YES"), ("0. no", "1. yes"), ("Nein", "Ja")])
def test_value_labels_of_no_and_yes_need_no_setting(tmp_path, labels):
    dataset = load_labelled_codes(tmp_path, [0, 1, 1], dict(enumerate(labels)))
    assert get_outcomes(dataset) == [False, True, True]


@pytest.mark.parametrize("name", ["CNSR", "PFSCNSR", "isCensored", "cens", "censor_flag"])
def test_a_censoring_flag_needs_positive(tmp_path, name):
    with pytest.raises(InputError, match=f"(?s){name}.*`positive`"):
        load_labels(tmp_path, [0, 1], name)
    with pytest.raises(InputError, match="censoring flag"):
        prledger.average_precision(pd.Series([0, 1], name=name), [0.1, 0.2])
    assert get_outcomes(load_labels(tmp_path, [0, 1], name, positive=0)) == [True, False]


@pytest.mark.parametrize("name", ["census", "licensed", "death_censored_graft_loss", "Survived"])
def test_an_ordinary_name_needs_no_setting(tmp_path, name):
    assert get_outcomes(load_labels(tmp_path, [0, 1], name)) == [False, True]


def test_a_decision_stores_several_positive_labels(tmp_path):
    y, score = [2, 1, 0, 0], [0.9, 0.6, 0.7, 0.1]
    decision = prledger.choose_threshold(y, score, "fixed", 0.5, positive=[1, 2])
    decision.save(tmp_path / "decision.json")
    assert prledger.Decision.load(tmp_path / "decision.json") == decision
    assert decision.apply(y, score).precision == 2 / 3
