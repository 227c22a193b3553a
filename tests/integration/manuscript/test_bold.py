"""`check` and `update` on the bold of a linked table, after the best model changed."""

import shutil
import zipfile

import docx
import pytest
import yaml

from prledger.io.files import compute_sha256, read_json, write_json
from prledger.manuscript.commands.check import check_manuscripts
from prledger.manuscript.commands.link import link_manuscript
from prledger.manuscript.commands.update import update_manuscript

IDS = ["clinical_ap", "clinical_auroc", "extended_ap", "extended_auroc"]
OLD_VALUES, NEW_VALUES = [0.31, 0.72, 0.42, 0.83], [0.55, 0.72, 0.42, 0.83]
MARKDOWN = "| Model | AP | AUROC |\n|--|--|--|\n| First | %s | 0.72 |\n| %s | %s | **0.83** |\n"
LATEX = (
    r"\newcommand{\best}[1]{\textbf{#1}}\begin{tabular}{lll}Model & AP & AUROC\\"
    r"First & %s & 0.72\\ Second & %s & \textbf{0.83}\\\end{tabular}"
)


def set_values(project, values):
    ledger_path, provenance_path = project / "numbers.json", project / "provenance.json"
    ledger, provenance = read_json(ledger_path), read_json(provenance_path)
    for entry in ledger["numbers"]:
        if entry["id"] in IDS:
            value = values[IDS.index(entry["id"])]
            entry.update(value=value, display=f"{value:.3f}")
    write_json(ledger_path, ledger)
    provenance["files"]["outputs/numbers.json"] = compute_sha256(ledger_path)
    write_json(provenance_path, provenance)


@pytest.fixture
def project(demo, tmp_path):
    directory = shutil.copytree(demo / "outputs", tmp_path / "published")
    set_values(directory, OLD_VALUES)
    return directory


def link_table(paper, project, ids=IDS):
    link_manuscript(paper, project, None, interactive=False)
    links_path = paper.with_name(paper.name + ".links.yaml")
    content = yaml.safe_load(links_path.read_text())
    ids_by_text = dict(zip(map(str, OLD_VALUES), ids, strict=True))
    for block in content["passages"]:
        for link in block["numbers"]:
            link["id"] = ids_by_text.get(link["typed"], "not ours")
    links_path.write_text(yaml.safe_dump(content))


def update_table(paper, project, values=NEW_VALUES):
    link_table(paper, project)
    assert check_manuscripts([paper], project).exit_status == 0
    set_values(project, values)
    report, exit_status = update_manuscript(paper, project)
    assert exit_status != 1, report


@pytest.mark.parametrize(
    ("plain", "bold"),
    [
        ("%s", r"\textbf{%s}"),
        ("$%s$", r"$\mathbf{%s}$"),
        ("%s", r"\bfseries %s"),
        ("%s", r"{\bf %s}"),
        ("%s", r"\best{%s}"),
        (r"%s $\pm$ 0.01", r"\textbf{%s $\pm$ 0.01}"),
        (r"$%s \pm 0.01$", r"$\mathbf{%s} \pm 0.01$"),
    ],
)
def test_update_moves_latex_bold_in_the_same_markup(project, tmp_path, plain, bold):
    paper = tmp_path / "paper.tex"
    paper.write_text(LATEX % (plain % 0.31, bold % 0.42))
    update_table(paper, project)
    assert paper.read_text() == LATEX % (bold % 0.55, plain % 0.42)


@pytest.mark.parametrize(
    ("legend", "label", "new_ap", "expected_cells"),
    [
        ("", "Second", 0.55, ("**0.55**", "0.42")),
        ("", "Second", 0.4201, ("**0.42**", "**0.42**")),
        ("", "**Second**", 0.55, ("0.55", "**0.42**")),
        ("", "Ours", 0.55, ("0.55", "**0.42**")),
        ("\nTable: The best is in bold.\n", "**Ours**", 0.55, ("**0.55**", "0.42")),
        ("\nBold marks a significant gain.\n", "Second", 0.55, ("0.55", "**0.42**")),
    ],
)
def test_update_moves_only_bold_that_marks_the_best(
    project, tmp_path, legend, label, new_ap, expected_cells
):
    paper = tmp_path / "paper.md"
    paper.write_text(MARKDOWN % ("0.31", label, "**0.42**") + legend)
    update_table(paper, project, [new_ap, *OLD_VALUES[1:]])
    assert paper.read_text() == MARKDOWN % (expected_cells[0], label, expected_cells[1]) + legend


def test_bold_on_a_lower_value_fails_although_the_numbers_are_right(project, tmp_path):
    paper = tmp_path / "paper.md"
    paper.write_text(
        "| Metric | First | Second |\n|--|--|--|\n| AP | **0.31** | 0.42 |\n"
        "| AUROC | 0.72 | **0.83** |\n\nTable: Bold is the best in each row.\n"
    )
    link_table(paper, project)
    assert check_manuscripts([paper], project).exit_status == 1
    update_manuscript(paper, project)
    assert "| AP | 0.31 | **0.42** |" in paper.read_text()
    assert check_manuscripts([paper], project).exit_status == 0


@pytest.mark.parametrize(("bold_index", "expected_status"), [(0, 0), (1, 1)])
def test_the_lowest_brier_score_is_the_best(project, tmp_path, bold_index, expected_status):
    ledger_path, provenance_path = project / "numbers.json", project / "provenance.json"
    ledger, provenance = read_json(ledger_path), read_json(provenance_path)
    for entry in ledger["numbers"]:
        if entry["id"] in IDS[::2]:
            entry["about"]["measure"] = "brier"
    write_json(ledger_path, ledger)
    provenance["files"]["outputs/numbers.json"] = compute_sha256(ledger_path)
    write_json(provenance_path, provenance)
    paper, cells = tmp_path / "paper.md", ["0.31", "0.42"]
    cells[bold_index] = f"**{cells[bold_index]}**"
    paper.write_text(
        f"| Model | Brier |\n|--|--|\n| First | {cells[0]} |\n| Second | {cells[1]} |\n"
        "\nTable: The best is in bold.\n"
    )
    link_table(paper, project)
    assert check_manuscripts([paper], project).exit_status == expected_status


def test_word_bold_moves_as_a_tracked_format_change(project, tmp_path):
    paper, document = tmp_path / "paper.docx", docx.Document()
    rows = [("Model", "AP", "AUROC"), ("First", "0.31", "0.72"), ("Second", "0.42", "0.83")]
    table = document.add_table(3, 3)
    for row, texts in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.paragraphs[0].add_run(text).bold = text in ("0.42", "0.83") or None
    document.save(paper)
    update_table(paper, project)
    bold_texts = docx.Document(paper).element.xpath("//w:r[w:rPr/w:b[not(@w:val)]]/w:t/text()")
    assert bold_texts == ["0.55", "0.83"]
    with zipfile.ZipFile(paper) as archive:
        assert archive.read("word/document.xml").count(b"<w:rPrChange ") == 2
