"""Parsing proofs that pdfLaTeX typesets."""

import re
import subprocess

import pytest

from prledger.errors import InputError
from prledger.manuscript.parsers.pdf import read_pdf
from tests.support.manuscripts import list_passage_texts

SENTENCE = (
    r"The classification coefficient of variant {} was $-0.07$ (0.21--0.35) in 1\,234 "
    r"representative participants\textsuperscript{{12}} at $2\times10^{{-5}}$."
)


@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_a_proof_has_the_text_of_its_source(tmp_path, program, columns):
    names = [f"{first}{second}" for first in "ABCDEFGH" for second in "KLMNOPQRST"]
    (tmp_path / "proof.tex").write_text(
        rf"\documentclass[{columns}]{{article}}\usepackage{{lineno}}\linenumbers"
        r"\pagestyle{myheadings}\markright{Journal of Tests}\begin{document}"
        + " ".join(map(SENTENCE.format, names))
        + r"\par\bigskip\begin{tabular}{lrr}Old&120&345\\New&0.28&0.81\end{tabular}"
        + r"\clearpage\nolinenumbers\rule{1cm}{1cm}\end{document}"
    )
    command = [program("pdflatex"), "-interaction=batchmode", "proof.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=60)
    manuscript = read_pdf(tmp_path / "proof.pdf")
    expected = [
        f"The classification coefficient of variant {name} was −0.07 (0.21–0.35) in 1\u2009234 "
        "representative participants^12 at 2×10^−5."
        for name in names
    ]
    full_text = " ".join(list_passage_texts(manuscript))
    assert re.sub(" ?× ?", "×", full_text) == " ".join([*expected, "Old 120 345 New 0.28 0.81"])
    assert manuscript.passages[0].heading == "page 1"
    assert len(manuscript.parse_errors) == 1
    with pytest.raises(InputError, match="PDF"):
        manuscript.apply_edits([])
