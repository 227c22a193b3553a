"""Value labels that mark missing values in a numeric column."""

import pandas as pd
import pyreadstat
import pytest

from prledger import InputError
from tests.support.tables import get_scores, load_content


def write_scores(directory, scores, labels):
    frame = pd.DataFrame({"y": [index % 2 for index in range(len(scores))], "s": scores})
    pyreadstat.write_sav(frame, directory / "test.csv", variable_value_labels={"s": labels})


@pytest.mark.parametrize(
    ("scores", "labels", "code"),
    [
        ([0, 1, 2, 3, -1], {-1: "keine Angabe"}, -1),
        ([0, 1, 2, 3, 6], {6: "ne sait pas"}, 6),
        ([1, 2, 3, 4, 0], {0: "Not assessed"}, 0),
        ([1, 2, 3, -1], {1: "low", 2: "medium", 3: "high", -1: "keine Angabe"}, -1),
    ],
)
def test_a_labelled_code_among_scores_must_be_declared(tmp_path, scores, labels, code):
    write_scores(tmp_path, scores, labels)
    with pytest.raises(InputError, match=f'(?s)label "{labels[code]}".*missing_codes'):
        load_content(tmp_path, None)
    dataset = load_content(tmp_path, None, missing="drop", missing_codes={"s": [code]})
    assert get_scores(dataset) == scores[:-1]
    assert get_scores(load_content(tmp_path, None, missing_codes=[])) == scores


@pytest.mark.parametrize(
    ("scores", "labels"),
    [
        ([0, 1, 2, 3, 4], {0: "No pain", 4: "Worst pain"}),
        ([-2, -1, 0, 1, 2], {-2: "Against", 0: "Neutral", 2: "For"}),
        ([-1, 0, 1, 1], {-1: "Worse", 0: "Same", 1: "Better"}),
        ([1, 2, 3, 3], {1: "low", 2: "medium", 3: "high", -9: "Refused"}),
        ([70, 80, 85, 90], {90: "90 or older"}),
    ],
)
def test_the_labelled_points_of_a_scale_are_scores(tmp_path, scores, labels):
    write_scores(tmp_path, scores, labels)
    assert get_scores(load_content(tmp_path, None)) == scores
