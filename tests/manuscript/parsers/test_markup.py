"""Parsing Markdown and LaTeX."""

import pytest

from tests.support.markup import (
    RENDERING_CASES,
    TABLE_CASES,
    join_passage_texts,
    parse_markup,
    replace_text,
)


@pytest.mark.parametrize(("suffix", "source", "expected"), RENDERING_CASES)
def test_passages_contain_the_rendered_text(tmp_path, suffix, source, expected):
    manuscript = parse_markup(tmp_path, suffix, source)
    assert (join_passage_texts(manuscript), manuscript.parse_errors) == (expected, [])


@pytest.mark.parametrize(("suffix", "source"), TABLE_CASES)
def test_a_cell_has_its_headings_and_can_be_rewritten(tmp_path, suffix, source):
    manuscript = parse_markup(tmp_path, suffix, source)
    (cell,) = (passage.cell for passage in manuscript.passages if passage.text == "0.75")
    assert (cell.caption, cell.row_heading, cell.column_heading) == ("Results", "Net", "Test AUC")
    assert replace_text(manuscript, "0.75", "0.81").decode() == source.replace("0.75", "0.81")


def test_included_files_are_parsed_in_order(tmp_path):
    subfile = r"\documentclass[../paper]{subfiles}\begin{document}C\end{document}"
    other_files = {
        "a.tex": "A",
        "b.tex": "B",
        "c.tex": subfile,
        "d/d.tex": r"\subimport{./}{e}",
        "d/e.tex": "E",
    }
    source = "\\input a\n\\include{b}\n\n\\subfile{c}\\import{d/}{d} Z"
    assert (
        join_passage_texts(parse_markup(tmp_path, "tex", source, **other_files))
        == "A / B / C / E Z"
    )
    source = '{{< include "a b.qmd" >}}\n\nM\n{{< include c.qmd >}}\n\n<!-- {{< include x >}} -->'
    manuscript = parse_markup(
        tmp_path, "qmd", source, **{"a b.qmd": "A", "c.qmd": "\n{{< var 'a=b.c' >}}"}
    )
    assert (join_passage_texts(manuscript), len(manuscript.paths)) == ("A / M / \ufffc", 3)
    assert [(macro.key, macro.location) for macro in manuscript.macro_references] == [
        ("'a=b.c'", "c.qmd, line 2")
    ]


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("tex", r"\input{absent}"),
        ("tex", r"\input{paper}"),
        ("tex", r"\iffalse 0.1"),
        ("tex", r"\caption{0.1"),
        ("tex", r"\def\a{\a}\a"),
        ("tex", r"\documentclass{article} 0.1"),
        ("md", "{{< include absent.qmd >}}"),
        ("md", "```\n0.1"),
        ("tex", r"The AP was \undefined{} here."),
        ("tex", r"$p = \undefined$"),
        ("tex", r"\Sexpr{auc}"),
        ("tex", r"\NewDocumentCommand{\ap}{s}{0.1}\ap"),
        ("tex", r"\documentclass{a}\setvalue{\ap}{0.1}\begin{document}\ap"),
        ("Rmd", "AP `r auc`"),
        ("qmd", "AP `{python} auc`"),
        ("qmd", "AP {{< meta auc >}}"),
        ("qmd", "```{r}\nknitr::kable(results)\n```"),
        ("md", "+---+---+\n| 0.1 | 0.2 |\n+---+---+"),
    ],
)
def test_unreadable_markup_is_a_parse_error_with_its_line(tmp_path, suffix, source):
    (error,) = parse_markup(tmp_path, suffix, "\n\n" + source).parse_errors
    assert error.startswith(f"paper.{suffix}, line 3: ")
