"""`update` changes every file or none."""

import errno
import shutil
from pathlib import Path

import pytest

from prledger.errors import InputError
from prledger.ledger.measures import StatisticKey
from tests.support.updating import LinkedPaper

AP = StatisticKey("ap", "test", "old")
SENTENCE = "The clinical model had an AP of 0.61."


@pytest.mark.parametrize(
    ("name", "lock_name", "editor"),
    [
        ("report.docx", "~$report.docx", "Word"),
        ("article.docx", "~$rticle.docx", "Word"),
        ("manuscript.docx", "~$nuscript.docx", "Word"),
        ("manuscript.docx", ".~lock.manuscript.docx#", "LibreOffice"),
    ],
)
def test_an_open_paper_is_not_changed(tmp_path, name, lock_name, editor):
    paper = LinkedPaper(tmp_path / name, SENTENCE, {AP: 0.61}, [AP])
    paper.write_ledger({AP: 0.48})
    (tmp_path / "~$other.docx").touch()
    (tmp_path / lock_name).touch()
    expected_files = paper.read_files()
    with pytest.raises(InputError, match=f"is open in {editor}"):
        paper.run_update()
    assert paper.read_files() == expected_files
    (tmp_path / lock_name).unlink()
    assert paper.run_update()[1] == 0


@pytest.mark.parametrize("error_number", [errno.ENOSPC, errno.EACCES])
@pytest.mark.parametrize(
    ("owner", "function_name", "call_count"),
    [(Path, "write_bytes", 3), (Path, "replace", 5), (shutil, "copy2", 2)],
)
def test_a_failure_of_any_write_leaves_the_directory_unchanged(
    tmp_path, monkeypatch, error_number, owner, function_name, call_count
):
    (tmp_path / "results.tex").write_text(f"Again: {SENTENCE}\n")
    text = f"{SENTENCE}\n\n\\input{{results}}\n"
    paper = LinkedPaper(tmp_path / "paper.tex", text, {AP: 0.61}, [AP, AP])
    paper.write_ledger({AP: 0.48})
    expected_files, function = paper.read_files(), getattr(owner, function_name)
    for failing_index in range(call_count):
        call_indices = iter(range(-failing_index, 100))

        def fail_once(*arguments, call_indices=call_indices):
            if next(call_indices):
                return function(*arguments)
            if function_name != "replace":  # the disk fills after the file was created
                function(*arguments)
            raise OSError(error_number, "simulated failure")

        with monkeypatch.context() as patch:
            patch.setattr(owner, function_name, fail_once)
            with pytest.raises(InputError, match=r"simulated failure.*nothing was changed"):
                paper.run_update()
        assert paper.read_files() == expected_files
