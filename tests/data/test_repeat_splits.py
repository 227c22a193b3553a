"""Repeats that differ in their subjects."""

import numpy as np
import pytest

from prledger.errors import InputError
from tests.support.layouts import SINGLE_MODEL, load_rows

COLUMNS = {"outcome": "y", "id": "id", "repeat": "seed"}


def load_repeats(directory, subjects_by_seed, **settings):
    rows = [
        {"id": subject, "seed": seed, "y": subject % 2, "a": (subject + seed) / 100}
        for seed, subjects in enumerate(subjects_by_seed)
        for subject in subjects
    ]
    return load_rows(directory, rows, columns=COLUMNS, **SINGLE_MODEL, **settings)


OVERLAPPING_SUBJECTS = [range(36), range(2, 38), range(4, 40)]


def test_repeats_that_share_most_subjects_need_the_setting(tmp_path):
    with pytest.raises(InputError, match=r"\(92% .*all 40(?s:.*)repeat_splits: shared"):
        load_repeats(tmp_path, OVERLAPPING_SUBJECTS)


def test_a_shared_split_treats_skipped_subjects_as_unscored(tmp_path):
    with pytest.raises(InputError, match="has no row for the id"):
        load_repeats(tmp_path, OVERLAPPING_SUBJECTS, repeat_splits="shared")
    dataset = load_repeats(
        tmp_path, OVERLAPPING_SUBJECTS, repeat_splits="shared", missing="rank_last"
    )
    subjects = np.array(dataset.ids.to_pylist(), int)
    assert sorted(subjects) == sorted([*range(40)] * 3)
    assert (dataset.table.outcome == subjects % 2).all()
    assert np.isfinite(dataset.table.scores["a"]).sum() == 3 * 36
    dataset = load_repeats(tmp_path, OVERLAPPING_SUBJECTS, repeat_splits="shared", missing="drop")
    assert dataset.table.row_count == 3 * 36


@pytest.mark.parametrize(
    ("subjects_by_seed", "setting"),
    [
        (OVERLAPPING_SUBJECTS, "separate"),
        ([range(40), range(30)], "separate"),
        ([range(20), range(15, 35), range(30, 50)], None),
    ],
)
def test_separate_splits_keep_their_rows(tmp_path, subjects_by_seed, setting):
    dataset = load_repeats(tmp_path, subjects_by_seed, repeat_splits=setting)
    assert dataset.table.row_count == sum(map(len, subjects_by_seed))
