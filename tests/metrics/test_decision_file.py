"""The two schemas of a decision file."""

import json

import pytest

import prledger


@pytest.fixture
def record():
    document = json.loads(prledger.choose_threshold([1, 0], [2, 1], "fixed", 1.5).to_json())
    del document["schema"]
    return document


def write_grouped_file(directory, entries):
    path = directory / "decision.json"
    path.write_text(json.dumps({"schema": "prledger/decision/2", "cells": entries}))
    return path


def test_a_decision_without_a_repeat_applies_to_every_repeat_of_its_task(tmp_path, record):
    path = write_grouped_file(tmp_path, [{"task": "a", "repeat": None, **record}])
    assert prledger.Decision.load(path, task="a", repeat=3).threshold == 1.5
    with pytest.raises(prledger.InputError, match='No threshold was chosen for task "b"'):
        prledger.Decision.load(path, task="b")


@pytest.mark.parametrize("entry_count", [0, 2])
def test_a_grouped_file_must_list_each_group_once(tmp_path, record, entry_count):
    path = write_grouped_file(tmp_path, [{"task": "a", "repeat": None, **record}] * entry_count)
    with pytest.raises(prledger.InputError, match=r"decision\.json is not a usable .* once"):
        prledger.Decision.load(path, task="a")


def test_an_unknown_schema_is_rejected(tmp_path, record):
    path = tmp_path / "decision.json"
    path.write_text(json.dumps({"schema": "prledger/decision/9", **record}))
    with pytest.raises(prledger.InputError, match="a newer prledger may read it"):
        prledger.Decision.load(path)
