"""The macros, variables and tables, as LaTeX, Quarto and Word read them."""

import csv

import docx
import pypdf
import yaml

from prledger.documents import escaping
from prledger.documents.macros import (
    encode_latex_id,
    list_macro_spellings,
    render_latex_macros,
    render_quarto_variables,
)
from tests.support.projects import read_ledger, run_command, write_project
from tests.support.special_characters import DISPLAYS, IDS, LABELS, SPECIAL_LEDGER

DOCUMENT = r"""\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,booktabs}
\input{numbers.tex}\begin{document}\section{AP \ledger{%s}}
\ledger{sex=Female.net_ap}; \ledger{validation.assay_minus_net_ap_low}\par
\input{table.tex}\end{document}"""
SPECIAL_LABEL = "_net $2 <b>5%</b>"


def compile_latex(program, rich, directory, key):
    files = {name: (rich / "outputs" / name).read_bytes() for name in ("numbers.tex", "table.tex")}
    write_project(directory, None, files | {"paper.tex": DOCUMENT % key})
    return run_command(program("pdflatex"), "-interaction=nonstopmode", "paper.tex", cwd=directory)


def test_latex_compiles_the_macros_and_the_table(rich, tmp_path, program):
    result, displays = (
        compile_latex(program, rich, tmp_path, "net_ap"),
        read_ledger(rich, "display"),
    )
    assert result.status == 0, result.stdout
    text = "".join(page.extract_text() for page in pypdf.PdfReader(tmp_path / "paper.pdf").pages)
    for expected in (
        f"AP {displays['net_ap']}",
        displays["sex=Female.net_ap"],
        SPECIAL_LABEL,
        "Age & grade",
    ):
        assert expected in text


def test_an_unknown_id_stops_latex(rich, tmp_path, program):
    result = compile_latex(program, rich, tmp_path, "net_app")
    assert (result.status, "no number with the id net_app" in result.stdout) == (1, True)
    assert not (tmp_path / "paper.pdf").exists()


def test_quarto_variables_nest_at_dots(rich):
    variables, displays = (
        yaml.safe_load((rich / "outputs/_variables.yml").read_bytes()),
        read_ledger(rich, "display"),
    )
    assert variables["net_ap"] == displays["net_ap"]
    assert variables["validation"]["sex=Male"]["net_ap"] == displays["validation.sex=Male.net_ap"]


def test_quarto_renders_every_spelling_of_every_id(tmp_path, program):
    spellings = [
        (name, DISPLAYS[key]) for key in IDS for name in list_macro_spellings(key, "quarto", IDS)
    ]
    files = {
        "_quarto.yml": "project: {type: default}",
        "_variables.yml": render_quarto_variables(SPECIAL_LEDGER),
        "paper.qmd": "\n\n".join(f"Is {{{{< var {name} >}}}}" for name, _ in spellings),
    }
    write_project(tmp_path, None, files)
    result = run_command(program("quarto"), "render", "paper.qmd", "--to", "plain", cwd=tmp_path)
    assert result.status == 0, result.stdout
    rendered = (tmp_path / "paper.txt").read_text("utf-8").strip().split("\n\n")
    assert rendered == [f"Is {display}" for _, display in spellings]


def test_plain_pdflatex_compiles_any_label_and_id(tmp_path, program):
    characters = "".join(map(chr, range(0xA0, 0x250))) + "".join(escaping.LATEX)
    lines = [
        *map(escaping.escape_latex, [*LABELS, *characters]),
        *(rf"\ledger{{{encode_latex_id(key)}}}" for key in IDS),
    ]
    paper = r"\documentclass{article}\input{numbers}\begin{document}%s\end{document}"
    files = {
        "numbers.tex": render_latex_macros(SPECIAL_LEDGER),
        "paper.tex": paper % "\n\n".join(lines),
    }
    write_project(tmp_path, None, files)
    result = run_command(program("pdflatex"), "-interaction=nonstopmode", "paper.tex", cwd=tmp_path)
    assert result.status == 0, result.stdout
    text = "".join(page.extract_text() for page in pypdf.PdfReader(tmp_path / "paper.pdf").pages)
    for expected in ("Score≥2", "CHA2DS2-VASc", "TNF-α", "[U+6F22]", *DISPLAYS.values()):
        assert expected in "".join(text.split())


def test_users_text_stays_text_in_tables(rich):
    with (rich / "outputs/table.csv").open(encoding="utf-8") as stream:
        rows = {row["id"]: row for row in csv.DictReader(stream)}
    assert (rows["assay_ap"]["model"], rows["net_ap"]["model"]) == ("'=Assay", SPECIAL_LABEL)
    assert rows["net_ap"]["estimate"] == read_ledger(rich, "display")["net_ap"]
    assert SPECIAL_LABEL in [
        cell.text for cell in docx.Document(rich / "outputs/table.docx").tables[0].rows[0].cells
    ]
    assert r"\_net \$2 &lt;b&gt;" in (rich / "outputs/table.md").read_text("utf-8")


def test_the_methods_say_what_this_run_did(rich, demo):
    rich_methods, demo_methods = (
        (directory / "outputs/methods.md").read_text("utf-8") for directory in (rich, demo)
    )
    for phrase in ("rows left out", "clusters, not rows", "without rounding", "200 bootstrap"):
        assert phrase in rich_methods
        assert phrase not in demo_methods
