"""Comparing a manuscript with the text of a proof."""

import random
from pathlib import Path

import pytest

from prledger.manuscript.document import Passage
from prledger.manuscript.parsers.dispatch import read_manuscript
from prledger.manuscript.proof.comparison import compare_passages

PREFIX, SUFFIX = "In the second cohort we found", "for all of the enrolled patients."


def list_statuses(tmp_path, source, *proof_texts):
    (path := tmp_path / "paper.md").write_text(source, encoding="utf-8")
    passages = [Passage(text, Path("proof.pdf"), "page 1") for text in proof_texts]
    return sorted({item.status for item in compare_passages(read_manuscript(path), passages)[1]})


@pytest.mark.parametrize(
    ("source", "proof", "expected"),
    [
        ("0.81 (0.75-0.90)", "0·81 (0·75 to 0·90)", []),
        ("-0.07 and p <= 0.05", "−.07 and P⩽.05", []),
        ("12,345 and 10 000 cases", "12\u2009345 and 10,000 cases", []),
        ("2e-05", "2 × 10^−5", []),
        ("a gain [3, 4] of 0.2", "a gain^17,18 of 0.2", []),
        ("a gain (Lee et al., 2019) of 0.2", "a gain [7] of 0.2", []),
        ("0.81", "0.87", ["wrong"]),
        ("0.80", "0.8", ["wrong"]),
        ("-0.07", "0.07", ["wrong"]),
        ("0.07", "− 0.07", ["wrong"]),
        ("p < 0.05", "p > 0.05", ["wrong"]),
        ("p < 0.05", "p = 0.05", ["wrong"]),
        ("2e-05", "2 × 10^5", ["wrong"]),
        ("5 [3-7] visits", "5 [3-8] visits", ["wrong"]),
        ("0.8 in men and 0.7 in women", "0.8 in women and 0.7 in men", ["wrong"]),
        ("0.8 in men and 0.7 in women", "0.7 in men and 0.8 in women", ["wrong"]),
        ("lasso and ridge at 0.8 and 0.7", "ridge and lasso at 0.8 and 0.7", ["wrong"]),
        ("0.8 (SD 0.1)", "0.8", ["not checked"]),
        ("0.8", "0.8 (SD 0.1)", ["not checked"]),
        ("0.8", "\ufffd0.8", ["not checked"]),
        ("-0.8", "\ufffd0.8", ["not checked"]),
        ("{{< var m_ap >}}", "0.8", ["not checked"]),
    ],
)
def test_sentence_differences_are_classified(tmp_path, source, proof, expected):
    texts = (f"{PREFIX} {text} {SUFFIX}" for text in (source, proof))
    assert list_statuses(tmp_path, *texts) == expected


@pytest.mark.parametrize("seed", range(20))
def test_a_moved_table_passes_and_each_mutation_fails(tmp_path, seed):
    generator = random.Random(seed)
    values = iter(generator.sample(range(100, 1000), 12))
    rows = [["Model", "Recall", "Precision", "Brier score"]] + [
        [label, *(f"0.{next(values)}" for _ in range(3))]
        for label in ("Lasso", "Ridge", "Random forest", "Deep forest")
    ]
    lines = ["|".join(["", *row, ""]) for row in [rows[0], ["---"] * 4, *rows[1:]]]
    source = "\n".join([f"{PREFIX} 0.5 {SUFFIX}", "", *lines])

    def list_statuses_after_swap(first, second):
        grid = [list(row) for row in rows]
        grid[first[0]][first[1]] = rows[second[0]][second[1]]
        grid[second[0]][second[1]] = rows[first[0]][first[1]]
        return list_statuses(tmp_path, source, PREFIX, *map(" ".join, grid), f"0.5 {SUFFIX}")

    row, other_row = generator.sample(range(1, 5), 2)
    column, other_column = generator.sample(range(1, 4), 2)
    assert list_statuses_after_swap((0, 0), (0, 0)) == []
    assert "wrong" in list_statuses_after_swap((row, 0), (other_row, 0))
    assert "wrong" in list_statuses_after_swap((0, column), (0, other_column))
    assert "wrong" in list_statuses_after_swap((row, column), (other_row, column))


@pytest.mark.parametrize(
    ("header", "expected"), [("Model Recall Brier", []), ("Model Brier Recall", ["wrong"])]
)
def test_a_repeated_header_is_compared(tmp_path, header, expected):
    source = "|Model|Recall|Brier|\n|-|-|-|\n|Lasso|0.1|0.2|\n|Deep forest|0.3|0.4|"
    lines = ["Model Recall Brier", "Lasso 0.1 0.2", header, "Deep forest 0.3 0.4"]
    assert list_statuses(tmp_path, source, *lines) == expected


@pytest.mark.parametrize(
    ("header", "expected"), [("Recall Precision", []), ("Precision Recall", ["wrong"])]
)
def test_a_repeated_two_word_header_is_compared(tmp_path, header, expected):
    source = "|Recall|Precision|\n|-|-|\n|0.11|0.12|\n|0.21|0.22|\n|0.31|0.32|\n|0.41|0.42|"
    rows = ["Recall Precision", "0.11 0.12", "0.21 0.22", header, "0.31 0.32", "0.41 0.42"]
    assert list_statuses(tmp_path, source, *rows) == expected
