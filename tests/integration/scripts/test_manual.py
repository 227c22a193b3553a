"""Run the two scripts of the manual, and follow their results into a manuscript."""

import json
import re
import shutil

import pytest

from prledger.manuscript.parsers.dispatch import read_manuscript
from tests.support.manuscripts import list_passage_texts, write_manuscript
from tests.support.projects import REPOSITORY_ROOT, build_project, read_ledger, run_cli

PAGE = (REPOSITORY_ROOT / "docs/scripts.md").read_text("utf-8")
DATA_FILES = {
    "predictions.csv": "status,risk\nPoor,0.8\nGood,0.8\nPoor,0.3\nGood,0.1\n",
    "logs/times.csv": "epoch,seconds\n1,400\n2,350\n",
    # The first death is concordant with 3 later rows, and the second with 1 of 2: 4 of 5 pairs.
    "follow_up.csv": "years,died,risk\n1,1,0.9\n2,1,0.4\n3,0,0.6\n4,0,0.1\n",
}


def test_the_manuals_scripts_run_and_update_rewrites_their_numbers_in_word(tmp_path, program):
    program("Rscript")
    for name in ("analysis", "logs"):
        (tmp_path / name).mkdir()
    blocks = re.findall(r"(?ms)^```\w+\n(# (\S+)\n.*?)^```", PAGE)
    build_project(tmp_path, None, DATA_FILES | {name: text for text, name in blocks})
    ledger = read_ledger(tmp_path)
    assert (ledger["risk_training_minutes"], ledger["risk_harrell_c"]) == pytest.approx((12.5, 0.8))
    assert (tmp_path / "outputs/scripts/survival/survival.pdf").read_bytes().startswith(b"%PDF")
    audit_result = run_cli("audit", tmp_path, "--run-scripts")
    assert audit_result.status == 0, audit_result.stdout
    assert "pass         rerun figures" in audit_result.stdout

    sentence = re.search(r"```markdown\n(.*)\n", PAGE)[1]
    paper = write_manuscript(tmp_path / "paper.docx", [sentence], {})
    run_cli("link", paper)
    result = run_cli("check", paper)
    assert "Check passed: 0 verified, 2 from your scripts and not recomputed" in result.stdout
    markdown = tmp_path / "paper.md"
    shutil.copyfile(tmp_path / "outputs/scripts/survival/survival.pdf", tmp_path / "curve.pdf")
    markdown.write_text("Time: {{< var risk_training_minutes >}}\n\n![Survival](curve.pdf)\n")
    report = json.loads(run_cli("check", markdown, "--json").stdout)
    assert (report["counts"]["script"], report["counts"]["inserted"]) == (1, 0)
    assert report["coverage"]["figures"] == [1, 1]

    old_bundle = shutil.copyfile(tmp_path / "outputs/bundle.zip", tmp_path / "old.zip")
    (tmp_path / "logs/times.csv").write_text("epoch,seconds\n1,400\n2,350\n3,342\n")
    result = run_cli("update", paper)
    assert result.status == 2
    assert re.search("out of date: .?logs/times.csv", result.stderr)
    build_project(tmp_path, None, None)
    assert run_cli("check", paper).status == 1
    assert run_cli("update", paper).status == 0
    assert list_passage_texts(read_manuscript(paper)) == [sentence.replace("12.5", "18.2")]
    difference = run_cli("diff", old_bundle, tmp_path).stdout
    assert re.search(r"risk_training_minutes: 12.50* -> 18.2", difference)
    assert "script timing: logs/times.csv: SHA-256" in difference
