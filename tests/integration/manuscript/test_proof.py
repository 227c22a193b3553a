"""`prledger check` on two-column proofs that pdfLaTeX typesets."""

import shutil
import subprocess

import pytest

from prledger.cli import main
from prledger.documents.macros import encode_latex_id
from prledger.errors import InputError
from prledger.manuscript.proof.command import check_proof
from prledger.manuscript.reference_values import load_reference_values

PAPER = r"""\documentclass[twocolumn]{article}\begin{document}
The classification coefficient was $-0.07$ (0.21--0.35) in 1,234 participants.
\begin{table}[t]\begin{tabular}{lrr} Model & Recall & Precision \\
Lasso & 0.628 & 0.23 \\ Ridge & 0.744 & 0.18 \end{tabular}\end{table}
\end{document}"""


def typeset_proof(directory, program, source):
    (directory / "proof.tex").write_text(source)
    command = [program("pdflatex"), "-interaction=batchmode", "proof.tex"]
    subprocess.run(command, cwd=directory, check=True, capture_output=True, timeout=60)
    return directory / "proof.pdf"


@pytest.mark.parametrize(
    ("old_text", "new_text", "status"),
    [("", "", 0), ("Recall & Precision", "Precision & Recall", 1), ("(0.21--0.35)", "", 3)],
)
def test_a_proof_needs_no_ledger(tmp_path, program, old_text, new_text, status):
    (paper_path := tmp_path / "paper.tex").write_text(PAPER)
    proof_path = typeset_proof(tmp_path, program, PAPER.replace(old_text, new_text))
    for option in ("--manuscript", "--against"):
        assert main(["check", str(proof_path), option, str(paper_path)]) == status


def test_macro_values_come_from_the_ledger(demo, tmp_path, program):
    entry = next(item for item in load_reference_values(demo).ledger.numbers if "_ap" in item.id)
    macro = rf"\ledger{{{encode_latex_id(entry.id)}}}"
    (paper_path := tmp_path / "paper.tex").write_text(PAPER.replace("0.628", macro))
    proof_path = typeset_proof(tmp_path, program, PAPER.replace("0.628", entry.display))
    assert check_proof([proof_path], paper_path, demo).verdict == "passed"
    typeset_proof(tmp_path, program, PAPER.replace("0.628", "9.999"))
    assert check_proof([proof_path], paper_path, demo).verdict == "failed"


def test_a_links_file_without_its_manuscript_is_an_error(tmp_path):
    with pytest.raises(InputError, match="--manuscript"):
        check_proof([tmp_path / "proof.pdf"], None, links_path=tmp_path / "paper.md.links.yaml")


@pytest.mark.parametrize(("recall", "verdict"), [("0.628", "passed"), ("0.629", "failed")])
def test_tick_labels_of_a_vector_figure_are_no_results(demo, tmp_path, program, recall, verdict):
    shutil.copy(demo / "outputs/figure.pdf", tmp_path)
    source = PAPER.replace(
        r"\begin{document}",
        r"\usepackage{graphicx}\begin{document}\includegraphics[width=7cm]{figure.pdf}" + "\n\n",
    )
    (paper_path := tmp_path / "paper.tex").write_text(source)
    proof_path = typeset_proof(tmp_path, program, source.replace("0.628", recall))
    report = check_proof([proof_path], paper_path)
    assert (report.verdict, report.figure_page_count) == (verdict, 1)
