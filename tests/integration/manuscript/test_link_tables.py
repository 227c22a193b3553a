"""Linking a table by its headings, at the prompt and in the links file."""

import random
import re

import pytest

from prledger.errors import InputError
from prledger.ledger.measures import StatisticKey
from prledger.ledger.schema import Entry, Ledger
from prledger.manuscript.commands import inputs
from prledger.manuscript.commands.link import link_manuscript
from prledger.manuscript.links import read_links_file
from prledger.manuscript.reference_values import ReferenceValues
from prledger.manuscript.resolution import resolve_numbers

MEASURES = ["ap", "auroc", "recall", "precision", "specificity", "npv", "mcc", "brier"]
COLUMNS = [(name, "test") for name in MEASURES] + [(name, "external") for name in MEASURES[:3]]
MODELS = [f"m{letter}" for letter in "abcdefghijklmnopqrstuvw"]


def build_entry(key, value):
    fields = {"source": None, "check": None, "description": f"{key.measure}."}
    return Entry(id=key.id, value=value, display=f"{value:.3f}", about=key, **fields)


@pytest.fixture
def paper(tmp_path, monkeypatch):
    """Write a table of 23 methods and 11 columns, none of whose headings is a known name."""
    generator, entries = random.Random(1), []
    lines = ["| Method | " + " | ".join(f"Q{c}" for c in "abcdefghijk") + " |", "|---" * 12 + "|"]
    for model in MODELS:
        cells = []
        for measure, dataset in COLUMNS:
            value = generator.uniform(0.5, 0.9)
            for part, offset in ((None, 0), ("low", -0.05), ("high", 0.05)):
                key = StatisticKey(measure, dataset, model, part=part)
                entries.append(build_entry(key, value + offset))
            interval = f" ({value - 0.05:.2f}-{value + 0.05:.2f})" if measure == "ap" else ""
            cells.append(f"{value:.2f}{interval}")
        lines.append(f"| Zq{model} | {' | '.join(cells)} |")
    models, datasets = {key: key for key in MODELS}, {"test": "Test", "external": "External"}
    ledger = Ledger.model_construct(models=models, datasets=datasets, numbers=entries)
    values = ReferenceValues(ledger, None, {}, {"ledger": "0"})
    monkeypatch.setattr(inputs, "load_reference_values", lambda *_, **__: values)
    (tmp_path / "p.md").write_text("\n".join(lines) + "\n")
    return tmp_path / "p.md"


def run_prompt(path, monkeypatch, answers):
    """Run `link` with scripted input and then Ctrl-C. Return the count of answers read."""
    remaining = list(answers)

    def read_input(_):
        if not remaining:
            raise KeyboardInterrupt
        return remaining.pop(0)

    monkeypatch.setattr("builtins.input", read_input)
    link_manuscript(path, path.parent, None, interactive=True)
    return len(answers) - len(remaining)


def resolve_paper(path):
    loaded = inputs.load_inputs(path, None)
    arguments = loaded.manuscript, loaded.reference_values, loaded.links_file
    return resolve_numbers(*arguments, auto_link=False)[0]


def test_one_answer_per_heading_links_every_cell(paper, monkeypatch, capsys):
    assert run_prompt(paper, monkeypatch, ["dataset=test", *["1"] * 300]) == 1 + 11 + 23
    assert "12 of 35" in capsys.readouterr().out
    expected_ids = [
        f"{'external.' * (dataset == 'external')}{model}_{measure}{suffix}"
        for model in MODELS
        for measure, dataset in COLUMNS
        for suffix in (("", "_low", "_high") if measure == "ap" else ("",))
    ]
    resolutions = resolve_paper(paper)
    assert [item.link.id for item in resolutions] == expected_ids
    assert {item.status for item in resolutions} == {"right"}


def test_a_false_cell_stays_wrong_and_a_foreign_row_stays_foreign(paper, monkeypatch):
    lines = paper.read_text().splitlines()
    foreign_row = lines[3].replace("Zqmb", "Radiologist")
    lines[2] = re.sub(r"0\.\d\d \|$", "0.11 |", lines[2])
    paper.write_text("\n".join([*lines, foreign_row]) + "\n")
    run_prompt(paper, monkeypatch, ["dataset=test", *["1"] * 34, "n"])
    paper.write_text("\n".join([*lines[:2], foreign_row, *reversed(lines[2:])]) + "\n")
    link_manuscript(paper, None, None, interactive=False)
    resolutions = resolve_paper(paper)
    assert [item.status for item in resolutions] == ["acknowledged"] * 15 + ["right"] * 344 + [
        "wrong"
    ]
    assert resolutions[-1].entry.id == "external.ma_recall"


def test_back_replaces_an_answer_and_an_interrupt_saves_it(paper, monkeypatch):
    run_prompt(paper, monkeypatch, ["b", "dataset=test", "n", "b", "measure=nope", "measure=ap"])
    headings = read_links_file(paper.with_name("p.md.links.yaml")).headings
    assert [item.means for item in headings[:3]] == ["dataset=test", "measure=ap", "?"]


def test_headings_can_be_answered_in_the_links_file(paper):
    link_manuscript(paper, paper.parent, None, interactive=False)
    links_path = paper.with_name("p.md.links.yaml")
    text = links_path.read_text()
    assert text.count('  means: "?"') == 35
    links_path.write_text(re.sub(r'means: "\?"(\n  maybe:\n    (".*?"))', r"means: \2\1", text))
    assert {item.status for item in resolve_paper(paper)} == {"right"}
    links_path.write_text(text.replace('  means: "?"', "  means: forest", 1))
    with pytest.raises(InputError, match=r'table "p\.md": "forest" is not a valid meaning'):
        resolve_paper(paper)


@pytest.mark.parametrize("part", ["sd", "se"])
def test_a_plus_minus_value_keeps_the_part_that_its_table_uses(tmp_path, monkeypatch, part):
    def set_errors(*error_pairs):
        entries = []
        for model, errors in zip(MODELS, error_pairs, strict=False):
            parts = (None, part, "se" if part == "sd" else "sd")
            for name, value in zip(parts, (0.8, *errors), strict=True):
                entries.append(build_entry(StatisticKey("ap", "test", model, part=name), value))
        models = {key: key for key in MODELS[:2]}
        ledger = Ledger.model_construct(models=models, datasets={"test": "Test"}, numbers=entries)
        values = ReferenceValues(ledger, None, {}, {"ledger": "0"})
        monkeypatch.setattr(inputs, "load_reference_values", lambda *_, **__: values)

    path = tmp_path / "p.md"
    path.write_text("| Method | Qa |\n|--|--|\n| Zqa | 0.80 ± 0.02 |\n| Zqb | 0.80 ± 0.03 |\n")
    set_errors((0.02, 0.02), (0.03, 0.06))
    (tmp_path / "p.md.links.yaml").write_text(
        "schema: prledger/links/2\nagainst: .\npassages: []\nheadings:\n"
        "- {table: p.md, means: dataset=test}\n- {table: p.md, column: Qa, means: measure=ap}\n"
        "- {table: p.md, row: Zqa, means: model=ma}\n- {table: p.md, row: Zqb, means: model=mb}\n"
    )
    link_manuscript(path, tmp_path, None, interactive=False)
    assert resolve_paper(path)[1].link.id == f"ma_ap_{part}"
    set_errors((0.05, 0.02), (0.07, 0.03))
    assert [item.status for item in resolve_paper(path)] == ["right", "stale"] * 2
