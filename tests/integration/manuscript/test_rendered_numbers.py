"""Compare the parsers with Pandoc and pdfLaTeX on generated manuscripts.

Set PRLEDGER_SEED_COUNT to run more seeds.
"""

import os

import pypdfium2
import pytest

from prledger.manuscript.linker.extraction import Exclusion, scan_digits
from prledger.manuscript.parsers.dispatch import read_manuscript
from tests.support.generated_manuscripts import GENERATED_NUMBER, generate_manuscript
from tests.support.projects import run_command
from tests.support.sweeps import choose_sweep_size

SEEDS = range(int(os.environ.get("PRLEDGER_SEED_COUNT", choose_sweep_size(sample=1, full=2))))
MIN_RENDERED_COUNT = 50


def find_unaccounted_numbers(path, rendered_text):
    """Return each rendered number that is not listed, excluded, or on a line with a parse error."""
    manuscript, accounted = read_manuscript(path), set()
    for passage in manuscript.passages:
        for item in scan_digits(passage, ()):
            if not isinstance(item, Exclusion):
                accounted.add(item.text.lstrip("-−–"))
            elif item.reason != "version":  # which two joined numbers would resemble
                accounted.update(GENERATED_NUMBER.findall(item.text))
    if path.suffix != ".docx":
        for line_number, line in enumerate(path.read_text().splitlines(), 1):
            if any(f", line {line_number}: " in error for error in manuscript.parse_errors):
                accounted.update(GENERATED_NUMBER.findall(line))
    rendered = set(GENERATED_NUMBER.findall(rendered_text))
    assert len(rendered) >= MIN_RENDERED_COUNT
    texts = [passage.text for passage in manuscript.passages]
    return {number: [text for text in texts if number in text] for number in rendered - accounted}


@pytest.mark.parametrize("seed", SEEDS)
def test_every_number_that_pandoc_renders_is_accounted_for(tmp_path, program, seed):
    def run_pandoc(*arguments):
        result = run_command(program("quarto"), "pandoc", *arguments, cwd=tmp_path)
        assert result.status == 0, result.stderr
        return result.stdout

    (tmp_path / "paper.md").write_text(generate_manuscript("md", seed))
    run_pandoc("paper.md", "-o", "paper.docx")
    for name in ("paper.md", "paper.docx"):
        rendered_text = run_pandoc(name, "--standalone", "--to=plain", "--wrap=none")
        assert find_unaccounted_numbers(tmp_path / name, rendered_text) == {}, name


@pytest.mark.parametrize("seed", SEEDS)
def test_every_number_that_pdflatex_renders_is_accounted_for(tmp_path, program, seed):
    (tmp_path / "paper.tex").write_text(generate_manuscript("tex", seed))
    result = run_command(program("pdflatex"), "-interaction=nonstopmode", "paper.tex", cwd=tmp_path)
    assert result.status == 0, result.stdout
    with pypdfium2.PdfDocument(tmp_path / "paper.pdf") as document:
        rendered_text = " ".join(page.get_textpage().get_text_range() for page in document)
    assert find_unaccounted_numbers(tmp_path / "paper.tex", rendered_text) == {}
