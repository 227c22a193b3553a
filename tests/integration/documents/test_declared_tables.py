"""A declared table is published, fits its width, is audited, and is recognised in a paper."""

import json
import re
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, f1_score

from prledger.auditing.context import AuditContext
from prledger.auditing.documents.exports import verify_documents
from prledger.auditing.documents.structure import verify_structure
from prledger.auditing.results import UnreadableError
from prledger.publication.opening import open_publication
from tests.support.forgery import edit_file, make_replacement, unzip_bundle
from tests.support.projects import build_project, run_cli, run_command, write_project

TASKS = ["AF", "left block", "1dAVb"]
MAIN = {"rows": "model", "columns": ["task", "metric"], "metrics": ["ap", "f1"], "decimals": 2}
CONFIG = {
    "datasets": {"test": "test.csv"},
    "columns": {"outcome": "y", "id": "id", "task": "task", "repeat": "seed"},
    "tasks": TASKS,
    "models": {"weak": {"label": "Rules & 50% prior"}, "strong": {"label": "ResNet-18"}},
    "metrics": {"ap": {}, "f1": {}},
    "operating_point": {"rule": "fixed", "value": 0.5},
    "scripts": {"timing": {"script": "timing.py"}},
    "figure": {"formats": ["svg"]},
    "tables": {
        "main": MAIN | {"spread": "sd", "bold": "best", "sort": "ap", "width": 3.3},
        "tall": {"rows": ["task", "metric"], "averages": "macro", "spread": "interval"},
        "cost": {
            "rows": "model",
            "columns": "metric",
            "metrics": ["f1", "gpu2_minutes"],
            "decimals": 1,
            "spread": "none",
            "bold": "best",
            "best": {"gpu2_minutes": "min"},
        },
        "tasks": {"rows": "task", "models": "weak", "averages": ["macro", "micro"], "sort": "f1"},
        "wide": MAIN | {"width": 1},
    },
}
SCRIPT = """import pathlib, sys
rows = "measure,model,value\\ngpu2_minutes,weak,1.26\\ngpu2_minutes,strong,40.04\\n"
pathlib.Path(sys.argv[1], "numbers.csv").write_text(rows)
"""


def make_predictions():
    rng = np.random.default_rng(0)
    frame = pd.MultiIndex.from_product([TASKS, [1, 2], range(90)], names=["task", "seed", "id"])
    frame = frame.to_frame(index=False).assign(y=lambda rows: (rows["id"] % 3 == 0) * 1)
    return frame.assign(weak=rng.normal(frame.y).round(3), strong=rng.normal(3 * frame.y).round(3))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {"test.csv": make_predictions(), "timing.py": SCRIPT}
    return build_project(tmp_path_factory.mktemp("declared"), CONFIG, files)


def test_cells_are_the_mean_and_sd_of_scikit_learn_over_the_repeats(project):
    table = pd.read_csv(project / "outputs/tables/main.csv", index_col=0)
    assert list(table.index) == ["ResNet-18", "Rules & 50% prior"]
    for task, task_rows in make_predictions().groupby("task"):
        repeats = [rows for _, rows in task_rows.groupby("seed")]
        for label, values in {
            "AP": [average_precision_score(rows.y, rows.strong) for rows in repeats],
            "F1": [f1_score(rows.y, rows.strong >= 0.5) for rows in repeats],
        }.items():
            expected = f"{np.mean(values):.2f} ± {np.std(values, ddof=1):.2f}"
            assert table.loc["ResNet-18", f"{task}, {label}"] == expected


def test_a_measure_of_a_script_is_a_column(project):
    table = pd.read_csv(project / "outputs/tables/cost.csv")
    assert list(table.columns) == ["Model", "Macro F1", "Gpu2 minutes"]
    assert list(table["Gpu2 minutes"]) == [1.3, 40.0]


def test_best_gives_the_direction_of_a_script_measure(project, tmp_path):
    text = (project / "outputs/tables/cost.md").read_text("utf-8")
    assert ("**1.3**" in text, "**40.0**" in text) == (True, False)
    paper = tmp_path / "paper.md"
    text = text.replace("**1.3**", "1.3").replace("40.0", "**40.0**")
    paper.write_text(f"{text}\nThe best values are in bold.\n", "utf-8")
    assert "wrong bold" in run_cli("check", paper, "--against", project).stdout


def test_the_estimated_width_is_just_above_that_of_pdflatex(project, program, tmp_path):
    pages = json.loads((project / "outputs/pages.json").read_bytes())
    layouts = [d["rows"][0]["layout"] for d in pages["documents"] if "layout" in d["rows"][0]]
    shutil.copytree(project / "outputs/tables", tmp_path, dirs_exist_ok=True)
    boxes = "".join(
        rf"\setbox0\hbox{{\input{{{layout['key']}}}\unskip}}\typeout{{WIDTH \the\wd0}}"
        for layout in layouts
    )
    source = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{boxes}"
    (tmp_path / "paper.tex").write_text(source + r"\end{document}")
    result = run_command(program("pdflatex"), "-interaction=nonstopmode", "paper", cwd=tmp_path)
    assert result.status == 0, result.stdout
    for layout, points in zip(layouts, re.findall(r"WIDTH (.+)pt", result.stdout), strict=True):
        assert 1 <= layout["required_width"] / (float(points) / 72.27) < 1.05
        assert (layout["required_width"] <= layout["width"]) == (layout["key"] != "wide")


def test_the_report_warns_of_the_table_that_does_not_fit(project):
    report = (project / "outputs/report.html").read_text("utf-8")
    assert re.findall(r"The table (\w+) does not fit", report) == ["wide"]


def list_failures(bag, verify):
    with open_publication(bag) as publication:
        return list(verify(AuditContext(publication)))


def remove_column(rows):
    for row in rows:
        row["cells"].pop()
        row["best"] = [index for index in row.get("best", ()) if index < len(row["cells"])]


def remove_bold(rows):
    for row in rows:
        row.pop("best", None)


def change_decimals(rows):
    rows[2]["cells"][1][0]["rounded"][1] = 1


def swap_headings(rows):
    cells = rows[0]["cells"]
    cells[1], cells[2] = cells[2], cells[1]


@pytest.mark.parametrize(
    "tamper", [list.pop, remove_column, remove_bold, change_decimals, swap_headings]
)
def test_the_audit_compares_the_page_structure_with_the_config(project, tmp_path, tamper):
    bag = unzip_bundle(project, tmp_path)
    path = bag / "data/outputs/pages.json"
    pages = json.loads(path.read_bytes())
    tamper(next(d["rows"] for d in pages["documents"] if "outputs/tables/main.md" in d["files"]))
    path.write_text(json.dumps(pages))
    assert any("tables/main" in str(failure) for failure in list_failures(bag, verify_structure))


def test_the_audit_detects_the_label_of_another_average(project, tmp_path):
    bag = unzip_bundle(project, tmp_path)
    edit_file(bag / "data/outputs/pages.json", make_replacement("Micro average", "Macro average"))
    assert "a macro average" in str(list_failures(bag, verify_structure))


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("tex", r"\textbf{", "{"),
        ("tex", "0.9", "0.8"),
        ("tex", r"\multicolumn{2}", r"\multicolumn{1}"),
        ("tex", r"\toprule", "\\toprule\n\\iffalse"),
        ("md", "0.9", "0.8"),
        ("md", "**", ""),
        ("csv", "0.9", "0.8"),
    ],
)
def test_the_audit_detects_an_edited_file(project, tmp_path, suffix, old, new):
    bag = unzip_bundle(project, tmp_path)
    edit_file(bag / f"data/outputs/tables/main.{suffix}", make_replacement(old, new))
    try:
        failures = list_failures(bag, verify_documents)
    except UnreadableError as error:
        failures = [error]
    assert f"main.{suffix}" in str(failures[0])


def edit_word_file(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert old in members["word/document.xml"]
    members["word/document.xml"] = members["word/document.xml"].replace(old, new, 1)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(("old", "new"), [(b"<w:b/>", b""), (b">0.9", b">0.8")])
def test_the_audit_detects_an_edited_word_file(project, tmp_path, old, new):
    bag = unzip_bundle(project, tmp_path)
    edit_word_file(bag / "data/outputs/tables/main.docx", old, new)
    assert "main.docx" in str(list_failures(bag, verify_documents)[0])


@pytest.mark.parametrize("key", ["main", "tall", "cost", "tasks"])
@pytest.mark.parametrize("suffix", ["tex", "md", "docx"])
def test_a_paper_with_the_table_passes_check_until_a_cell_is_out_of_date(
    project, tmp_path, key, suffix
):
    paper = table = shutil.copy(
        project / f"outputs/tables/{key}.{suffix}", tmp_path / f"t.{suffix}"
    )
    if suffix == "tex":
        paper = tmp_path / "paper.tex"
        paper.write_text(
            r"\documentclass{article}\begin{document}\begin{table}\caption{Our results.}"
            r"\input{t}\end{table}\end{document}"
        )
    result = run_cli("check", paper, "--against", project)
    assert result.status == 0, result.stdout
    if suffix == "docx":
        edit_word_file(table, b">0.", b">1.")
    else:
        edit_file(table, lambda text: re.sub(r"0\.(?!5em)", "1.", text, count=1))
    assert run_cli("check", paper, "--against", project).status == 1


def test_removing_a_table_removes_its_files_and_recomputes_no_statistic(project):
    tables = {"main": CONFIG["tables"]["main"]}
    result = run_cli("run", write_project(project, CONFIG | {"tables": tables}))
    assert result.status == 0, result.stderr
    assert not re.search(r"done (statistics|ledger|recompute)", result.stdout + result.stderr)
    assert {path.stem for path in (project / "outputs/tables").iterdir()} == {"main"}


def test_adding_a_table_computes_the_macro_mean_of_a_metric_that_only_it_lists(project):
    table = {"rows": "model", "columns": "metric", "metrics": "recall", "spread": "none"}
    result = run_cli("run", write_project(project, CONFIG | {"tables": {"main": table}}))
    assert result.status == 0, result.stderr
    positives = make_predictions().query("y == 1")
    cells = pd.read_csv(project / "outputs/tables/main.csv", index_col=0)
    expected = (positives.strong >= 0.5).mean()  # every task and seed has 30 positives
    assert cells.loc["ResNet-18"].item() == pytest.approx(expected, abs=5e-4)
