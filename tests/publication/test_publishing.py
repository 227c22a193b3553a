"""Publishing loses none of the user's files."""

import json
import os
import threading
from pathlib import Path

import pytest

from prledger.errors import InputError
from prledger.publication import atomic_replace
from tests.support.projects import write_project
from tests.support.publishing import publish_texts


def test_files_that_another_program_creates_during_the_swap_are_all_kept(tmp_path):
    publish_texts(tmp_path, {"a.txt": "first"})
    created_names, stop_event = [], threading.Event()

    def create_files():
        while not stop_event.is_set() and len(created_names) < 400:
            name = f"user-{len(created_names)}.txt"
            (tmp_path / "outputs" / name).write_text(name)
            created_names.append(name)
            stop_event.wait(0.0005)

    thread = threading.Thread(target=create_files)
    thread.start()
    for iteration in range(15):
        publish_texts(tmp_path, {f"{index}.txt": str(iteration) for index in range(30)})
    stop_event.set()
    thread.join()
    assert len(created_names) > 20
    assert [(tmp_path / "outputs" / name).read_text() for name in created_names] == created_names


def test_each_edit_is_backed_up_even_if_the_file_is_obsolete(tmp_path):
    next_publications = {"one": {"m.md": "new"}, "two": {"m.md": "new"}, "three": {"n": "x"}}
    backup_paths = []
    for edited_text, texts in next_publications.items():
        assert publish_texts(tmp_path, {"m.md": "generated"}) == {}
        (tmp_path / "outputs/m.md").write_text(edited_text)
        backup_paths.append(publish_texts(tmp_path, texts)["outputs/m.md"])
    assert [(tmp_path / path).read_text() for path in backup_paths] == ["one", "two", "three"]
    assert not (tmp_path / "outputs/m.md").exists()


def test_an_unmanaged_file_is_never_replaced(tmp_path):
    write_project(tmp_path / "outputs", None, {"a.txt": "the user's"})
    with pytest.raises(InputError, match=r"a\.txt is in the way"):
        publish_texts(tmp_path, {"a.txt": "generated"})
    assert (tmp_path / "outputs/a.txt").read_text() == "the user's"


def test_a_file_that_only_an_audit_of_version_1_lists_is_backed_up_and_replaced(tmp_path):
    record = {"schema": "prledger/audit/1", "files": ["outputs/a.txt"]}
    write_project(tmp_path / "outputs", None, {"a.txt": "old", "audit.json": json.dumps(record)})
    backups = publish_texts(tmp_path, {"a.txt": "new"})
    assert (tmp_path / "outputs/a.txt").read_text() == "new"
    assert (tmp_path / backups["outputs/a.txt"]).read_text() == "old"


def test_publishing_needs_no_call_that_windows_lacks(tmp_path, monkeypatch):
    monkeypatch.delattr(Path, "is_mount")
    publish_texts(tmp_path, {"a.txt": "first"})
    assert (tmp_path / "outputs/a.txt").read_text() == "first"


@pytest.mark.parametrize("next_names", [("a.txt", "table.docx"), ("a.txt",)])
def test_an_open_file_is_named_before_any_is_replaced(tmp_path, monkeypatch, next_names):
    publish_texts(tmp_path, {"a.txt": "old", "table.docx": "old"})

    def replace_unless_open(source, target, replace=os.replace):
        if Path(target) == tmp_path / "outputs/table.docx":
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_open)
    monkeypatch.setattr(atomic_replace, "CAN_SWAP_DIRECTORIES", False)
    with pytest.raises(InputError, match=r"table\.docx is open in another program"):
        publish_texts(tmp_path, dict.fromkeys(next_names, "new"))
    assert (tmp_path / "outputs/a.txt").read_text() == "old"


def test_publishing_without_a_swap_keeps_the_users_files(tmp_path, monkeypatch):
    monkeypatch.setattr(atomic_replace, "CAN_SWAP_DIRECTORIES", False)
    publish_texts(tmp_path, {"a.txt": "old", "obsolete.txt": "old"})
    (tmp_path / "outputs/notes.txt").write_text("mine")
    publish_texts(tmp_path, {"a.txt": "new"})
    texts = {path.name: path.read_text() for path in tmp_path.glob("outputs/*.txt")}
    assert texts == {"a.txt": "new", "notes.txt": "mine"}
