"""Applying edits to Markdown and LaTeX sources."""

import random
import re

import pytest

from prledger.errors import InputError
from prledger.manuscript.document import Edit
from tests.support.markup import (
    GRID_TABLE,
    RENDERING_CASES,
    TABLE_CASES,
    join_passage_texts,
    parse_markup,
    replace_text,
)


def test_a_grid_table_stays_aligned(tmp_path):
    assert replace_text(
        parse_markup(tmp_path, "md", GRID_TABLE), "0.25", "0.3"
    ).decode() == GRID_TABLE.replace("0.25", "0.3 ")
    with pytest.raises(InputError, match="too narrow"):
        replace_text(parse_markup(tmp_path, "md", GRID_TABLE), "0.25", "0.2512")


@pytest.mark.parametrize(
    ("suffix", "source", "old_text", "new_text", "expected"),
    [
        ("tex", r"\textbf{85.1}\%", "85.1%", "9.5%", r"\textbf{9.5}\%"),
        ("tex", "$-$0.05", "−0.05", "0.02", "0.02"),
        ("tex", "0.05", "0.05", "−0.02", "$-$0.02"),
        ("tex", "$0{,}05$", "0,05", "−1,2", "$-1{,}2$"),
        ("tex", r"1\,234", "1\u2009234", "1\u2009000\u2009234", r"1\,000\,234"),
        ("tex", r"\def\a{0.1}\a, \a", "0.1", "0.2", r"\def\a{0.2}\a, \a"),
        ("tex", r"$2 \times 10^{-5}$", "2 × 10^−5", "3 × 10^−12", r"$3 \times 10^{-12}$"),
        ("md", "[a](0.5) **&minus;0.5**", "−0.5", "−0.61", "[a](0.5) **&minus;0.61**"),
    ],
)
def test_an_edit_preserves_the_escapes_of_the_source(
    tmp_path, suffix, source, old_text, new_text, expected
):
    assert (
        replace_text(parse_markup(tmp_path, suffix, source), old_text, new_text).decode()
        == expected
    )


def test_an_edit_that_would_change_other_text_is_rejected(tmp_path):
    manuscript = parse_markup(tmp_path, "tex", r"\def\a{0.1}\a, \a")
    with pytest.raises(InputError, match="several places"):
        manuscript.apply_edits([Edit(manuscript.passages[0], 0, 3, "0.2")])
    with pytest.raises(InputError, match="by hand"):
        replace_text(parse_markup(tmp_path, "tex", "$10^5$"), "10^5", "10^12")


@pytest.mark.parametrize("suffix", ["md", "tex"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encoding_and_line_ends_survive(tmp_path, suffix, codec):
    source = "Le modèle a été validé.\r\n\r\nSa précision\nest de 0.25 ici.\r\n"
    manuscript = parse_markup(tmp_path, suffix, source.encode(codec))
    assert replace_text(manuscript, "0.25", "0.3") == source.replace("0.25", "0.3").encode(codec)
    assert manuscript.passages[1].get_line_number(20) == 4


@pytest.mark.parametrize("suffix", ["md", "tex"])
def test_shuffled_markup_is_read_and_rewritten_or_rejected(tmp_path, suffix):
    rng = random.Random(0)
    tokens = re.findall(
        r"\\[a-z]+|\w+|.|\n", "\n\n".join(row[1] for row in RENDERING_CASES + TABLE_CASES)
    )
    for _ in range(150):
        starts = [rng.randrange(len(tokens)) for _ in range(4)]
        source = " 7.77 ".join(
            "".join(tokens[start : start + rng.randrange(40)]) for start in starts
        )
        manuscript = parse_markup(tmp_path, suffix, source)
        if "7.77" in join_passage_texts(manuscript):
            result = replace_text(manuscript, "7.77", "8.88").decode()
            assert result != source == result.replace("8.88", "7.77")
