"""Mutated input gives a result or an InputError. Set PRLEDGER_FUZZ=10000 for a long run."""

import gzip
import io
import os
import random
import zipfile
from contextlib import suppress
from itertools import cycle, islice

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import prledger
from prledger.config.loading import load_config
from prledger.io.formats import delimited
from prledger.manuscript.commands.check import check_manuscripts
from prledger.manuscript.commands.link import link_manuscript
from prledger.manuscript.links import get_links_path
from tests.support.forgery import repair_checksums, unzip_bundle
from tests.support.projects import read_ledger, run_cli
from tests.support.sweeps import choose_sweep_size
from tests.support.tables import get_outcomes, get_scores, load_content

ROUNDS = int(os.environ.get("PRLEDGER_FUZZ", choose_sweep_size(sample=14, full=30)))
NOISE = [
    *",;\t\n\r\"' .-%\\{}[]()|&$<>#:*\0−é",
    "1e999",
    "NA",
    "0",
    "\ufeff",
    " and ",
    " vs ",
    "95% CI ",
    "p = ",
]
TABLE = "id,y,s,g\na,1,0.8,x\nb,0,0.75,y\nc,1,3e-1,x\nd,0,-0.1,y\n"


def mutate_bytes(original, rng):
    """Apply a few random insertions, deletions and replacements."""
    data = bytearray(original)
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        offset, copy_offset = (rng.randrange(len(data) + 1) for _ in range(2))
        replacement = rng.choice(
            [
                b"",
                rng.choice(NOISE).encode(),
                rng.randbytes(1),
                data[copy_offset : copy_offset + 30],
            ]
        )
        data[offset : offset + rng.choice([0, 1, 1, len(replacement), 9])] = replacement
    return bytes(data)


def read_zip_members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def mutate_zip_member(content, rng, name_part=""):
    """Mutate one member whose name contains `name_part`, and keep the archive valid."""
    members, buffer = read_zip_members(content), io.BytesIO()
    target_name = rng.choice([name for name in members if name_part in name])
    members[target_name] = mutate_bytes(members[target_name], rng)
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return buffer.getvalue()


def test_a_damaged_table_reads_the_same_by_row_and_in_bulk_or_is_rejected(tmp_path, monkeypatch):
    frame, workbook, rng = pd.read_csv(io.StringIO(TABLE)), io.BytesIO(), random.Random(0)
    frame.to_excel(workbook, index=False)
    text = TABLE.encode()
    originals = [
        text,
        text,
        text.replace(b",", b";"),
        text.replace(b",", b" "),
        gzip.compress(text),
        frame.to_parquet(),
    ]
    columns = {"outcome": "y", "id": "id", "subgroups": ["g"]}

    def try_loading(content, bulk_characters):
        monkeypatch.setattr(delimited, "BULK_CHARACTERS", bulk_characters)
        with suppress(prledger.InputError):
            dataset = load_content(tmp_path, content, columns=columns, missing="drop")
            return get_outcomes(dataset), get_scores(dataset), dataset.rows_dropped

    results = []
    for index in range(5 * ROUNDS):
        if index % 8:
            content = mutate_bytes(rng.choice(originals), rng)
        else:
            content = mutate_zip_member(workbook.getvalue(), rng)
        results.append(try_loading(content, 2**20))
        assert try_loading(content, 0) == results[-1], content
    assert None in results
    assert any(results)


def test_a_damaged_config_loads_or_is_rejected_by_name(rich, tmp_path):
    rng = random.Random(1)
    for _ in range(2 * ROUNDS):
        (tmp_path / "config.yaml").write_bytes(
            mutate_bytes((rich / "config.yaml").read_bytes(), rng)
        )
        try:
            assert load_config(tmp_path / "config.yaml").models
        except prledger.InputError as error:
            assert str(error).startswith("config.yaml")


@pytest.mark.parametrize(
    "name", ["captions.md", "methods.md", "table.md", "table.tex", "table.docx", "figure.pdf"]
)
def test_a_damaged_manuscript_is_checked_or_rejected(demo, tmp_path, name):
    rng, original, claim_count = random.Random(2), (demo / "outputs" / name).read_bytes(), 0
    for _ in range(ROUNDS // 3):
        content = (
            mutate_zip_member(original, rng, "document")
            if name.endswith("docx")
            else mutate_bytes(original, rng)
        )
        (tmp_path / name).write_bytes(content)
        with suppress(prledger.InputError):
            claim_count += len(check_manuscripts([tmp_path / name], demo, demo).claims)
    assert claim_count


def test_a_damaged_links_file_is_used_or_rejected_and_never_passes_a_wrong_number(demo, tmp_path):
    rng, paper, statuses = random.Random(5), tmp_path / "paper.md", set()
    correct_value = read_ledger(demo, "display")["extended_ap"]
    paper.write_text(f"The extended model had an AP of {correct_value}.")
    link_manuscript(paper, demo, None, interactive=False)
    assert check_manuscripts([paper], demo, None).exit_status == 0
    paper.write_text("The extended model had an AP of 0.987.")
    original = get_links_path(paper).read_bytes()
    for _ in range(ROUNDS):
        get_links_path(paper).write_bytes(content := mutate_bytes(original, rng))
        result = run_cli("check", paper, "--against", demo)
        assert result.status != 0, content
        statuses.add(result.status)
    assert statuses >= {1, 2}


def serialize_table(format_name, path):
    frame = pd.read_csv(io.StringIO(TABLE))
    if format_name == "npy":
        with path.open("wb") as file:
            np.save(file, frame[["y", "s"]].to_numpy())
    elif format_name == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        labels = (
            {"variable_value_labels": {"y": {0: "no", 1: "yes"}}} if format_name != "xport" else {}
        )
        getattr(pyreadstat, f"write_{format_name}")(frame, str(path), **labels)
    return path.read_bytes()


@pytest.mark.parametrize("format_name", ["npy", "jsonl", "dta", "sav", "xport"])
def test_a_damaged_typed_file_is_read_or_rejected_by_name(tmp_path, format_name):
    rng, original = random.Random(6), serialize_table(format_name, tmp_path / "original")
    entry = {"header": ["y", "s"]} if format_name == "npy" else {}
    assert sorted(get_scores(load_content(tmp_path, original, entry))) == [-0.1, 0.3, 0.75, 0.8]
    rejected_count = 0
    for _ in range(3 * ROUNDS):
        try:
            dataset = load_content(tmp_path, mutate_bytes(original, rng), entry)
            assert len(get_outcomes(dataset)) == len(get_scores(dataset)) > 0
        except prledger.InputError as error:
            assert "test.csv" in str(error)
            rejected_count += 1
    assert rejected_count


def test_a_damaged_member_fails_the_audit_and_is_named(demo, tmp_path):
    rng, original = random.Random(4), (demo / "outputs/bundle.zip").read_bytes()
    original_members = read_zip_members(original)
    for extension in islice(cycle([".json", ".csv", ".svg", ".pdf"]), ROUNDS // 7):
        changed_names = []
        while not changed_names:
            content = mutate_zip_member(original, rng, extension)
            changed_names = [
                name
                for name, member in read_zip_members(content).items()
                if member != original_members[name]
            ]
        (tmp_path / "b.zip").write_bytes(content)
        report = prledger.audit(tmp_path / "b.zip")
        assert report.verdict == "failed", changed_names
        assert changed_names[0].removeprefix("bundle/data/") in str(report)


def test_a_damaged_zip_passes_only_with_every_member_intact(demo, tmp_path):
    rng, original, rejected_count = random.Random(3), (demo / "outputs/bundle.zip").read_bytes(), 0
    for _ in range(ROUNDS // 7):
        (tmp_path / "b.zip").write_bytes(content := mutate_bytes(original, rng))
        if run_cli("audit", tmp_path / "b.zip").status in (1, 2):
            rejected_count += 1
        else:
            assert read_zip_members(content) == read_zip_members(original)
    assert rejected_count


@pytest.mark.parametrize("name", ["figure.svg", "figure.pdf"])
def test_a_damaged_figure_fails_in_its_own_name_though_its_checksums_are_repaired(
    demo, tmp_path, name
):
    bag = unzip_bundle(demo, tmp_path)
    path = bag / "data/outputs" / name
    path.write_bytes(path.read_bytes()[: random.Random(3).randrange(path.stat().st_size // 2)])
    report = prledger.audit(repair_checksums(bag))
    assert report.verdict == "failed"
    assert f"outputs/{name}" in {failure.file for failure in report.failures}
