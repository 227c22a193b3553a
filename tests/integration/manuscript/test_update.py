"""`prledger update`, from the command line, after the data changed."""

import random
import shutil
from pathlib import Path

import pytest
import yaml

from tests.support.manuscripts import (
    SENTENCES,
    acknowledge_open_numbers,
    check_claims,
    write_manuscript,
)
from tests.support.projects import (
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    build_project,
    read_ledger,
    run_cli,
    write_project,
)

REWORDED_SENTENCES = [
    SENTENCES[2].replace("had an", "reached an"),
    "A new paragraph, with no number.",
    SENTENCES[0].replace("in the test set", "on the held-out test set, as expected"),
    SENTENCES[1],
]


@pytest.fixture(scope="module")
def corrected_project(demo, tmp_path_factory):
    config = (demo / "config.yaml").read_text().replace("20261026", "7")
    return build_project(tmp_path_factory.mktemp("corrected"), config, None)


@pytest.fixture(scope="module")
def perfect_project(tmp_path_factory):
    rows = "y,s\n1,0.8\n1,0.7\n0,0.1\n"
    return build_project(tmp_path_factory.mktemp("perfect"), MINIMAL_CONFIG, {"test.csv": rows})


@pytest.fixture(scope="module")
def imperfect_project(tmp_path_factory):
    return build_project(
        tmp_path_factory.mktemp("worse"), MINIMAL_CONFIG, {"test.csv": MINIMAL_CSV}
    )


@pytest.mark.parametrize(("sentence_index", "expected_count"), [(0, "1 number"), (2, "2 numbers")])
def test_link_and_update_pluralise_their_counts(
    demo, corrected_project, tmp_path, sentence_index, expected_count
):
    paper_path = write_manuscript(
        tmp_path / "paper.md", [SENTENCES[sentence_index]], read_ledger(demo)
    )
    assert f": {expected_count} linked," in run_cli("link", paper_path, "--against", demo).stdout
    assert (
        f"Updated {expected_count}."
        in run_cli("update", paper_path, "--against", corrected_project).stdout
    )


def test_update_names_a_part_that_it_could_not_read(demo, corrected_project, tmp_path):
    included_path = write_manuscript(tmp_path / "results.tex", SENTENCES[:1], read_ledger(demo))
    paper_path = tmp_path / "paper.tex"
    paper_path.write_text("\\input{results}\n")
    assert "1 number linked" in run_cli("link", paper_path, "--against", demo).stdout
    included_path.unlink()
    result = run_cli("update", paper_path, "--against", corrected_project)
    stdout = result.stdout
    assert result.status == 3
    assert stdout.startswith("Not read, so not updated: ") and "results" in stdout
    assert "No linked number is stale" not in stdout


@pytest.mark.parametrize("name", ["paper.md", "paper.qmd", "paper.tex", "paper.docx"])
def test_stale_numbers_are_found_and_updated_after_the_text_has_moved(
    demo, corrected_project, tmp_path, name
):
    paper_path = write_manuscript(tmp_path / name, SENTENCES, read_ledger(demo))
    assert run_cli("link", paper_path, "--against", demo).status == 0
    assert run_cli("check", paper_path).status == 3
    acknowledge_open_numbers(paper_path)
    assert run_cli("check", paper_path).status == 0
    original = write_manuscript(paper_path, REWORDED_SENTENCES, read_ledger(demo)).read_bytes()
    status, claims = check_claims(paper_path, "--against", corrected_project)
    assert (status, [claim[1] for claim in claims]) == (1, ["stale"] * 3 + ["acknowledged"] * 2)
    result = run_cli("update", paper_path, "--against", corrected_project)
    assert result.status == 0
    assert f"[0.237 -> {read_ledger(corrected_project)['clinical_ap']:.3f}]" in result.stdout
    assert run_cli("check", paper_path).status == 0
    assert paper_path.with_stem("paper.before-update").read_bytes() == original
    expected = write_manuscript(
        paper_path.with_stem("expected"), REWORDED_SENTENCES, read_ledger(corrected_project)
    )
    if paper_path.suffix == ".docx":
        numbers = (
            [claim[0] for claim in check_claims(path, "--against", corrected_project)[1]]
            for path in (paper_path, expected)
        )
        assert next(numbers) == next(numbers)
    else:
        assert paper_path.read_bytes() == expected.read_bytes()


def test_supplied_results_are_tracked_and_marked(demo, tmp_path):
    write_project(
        tmp_path, None, {"p.md": "Mean age was 63.2.", "r.csv": "id,value\nmean_age,63.24\n"}
    )
    run_cli("link", tmp_path / "p.md", "--against", demo, "--supplied", tmp_path / "r.csv")
    assert (
        "right: 63.2 (mean_age, supplied and not audited)"
        in run_cli("check", tmp_path / "p.md").stdout
    )
    write_project(tmp_path, None, {"r.csv": "id,value\nmean_age,64.96\n"})
    assert run_cli("update", tmp_path / "p.md").status == 0
    assert (tmp_path / "p.md").read_text() == "Mean age was 65.0."


def test_sentences_of_the_same_words_keep_their_links_when_values_are_exchanged(tmp_path):
    def build_variant(name, test_extra_rows, other_extra_rows):
        files = {
            "test.csv": MINIMAL_CSV + "0,0.9\n" * test_extra_rows,
            "other.csv": MINIMAL_CSV + "0,0.95\n" * other_extra_rows,
        }
        datasets = {"test": "test.csv", "other": "other.csv"}
        return build_project(tmp_path / name, MINIMAL_CONFIG | {"datasets": datasets}, files)

    def format_paper(test_ap, other_ap):
        text = "In year 1 the AP of s was {:.3f}.\n\nIn year 2 the AP of s was {:.3f}.\n"
        return text.format(test_ap, other_ap)

    old_project, new_project = build_variant("old", 0, 1), build_variant("new", 1, 2)
    old_values, new_values = (
        (values["s_ap"], values["other.s_ap"])
        for values in map(read_ledger, (old_project, new_project))
    )
    assert new_values[0] == old_values[1]
    (paper_path := tmp_path / "paper.md").write_text(format_paper(*old_values))
    run_cli("link", paper_path, "--against", old_project)
    content = yaml.safe_load((links_path := tmp_path / "paper.md.links.yaml").read_text())
    for block, entry_id in zip(content["passages"], ("s_ap", "other.s_ap"), strict=True):
        block["numbers"][0]["id"], block["numbers"][1]["id"] = "not ours", entry_id
    links_path.write_text(yaml.safe_dump(content))
    assert check_claims(paper_path)[0] == 0
    paper_path.write_text(format_paper(*old_values[::-1]))
    assert check_claims(paper_path)[0] == 1
    paper_path.write_text(format_paper(*new_values))
    expected_claims = [  # each correction reopens the year in its sentence
        ("1", "not checked", None),
        (f"{new_values[0]:.3f}", "right", "s_ap"),
        ("2", "not checked", None),
        (f"{new_values[1]:.3f}", "right", "other.s_ap"),
    ]
    assert check_claims(paper_path, "--against", new_project) == (3, expected_claims)
    paper_path.write_text(format_paper(*old_values))
    assert run_cli("update", paper_path, "--against", new_project).status == 3
    assert paper_path.read_text() == format_paper(*new_values)
    assert check_claims(paper_path, "--against", new_project) == (3, expected_claims)


def test_an_integer_is_not_a_rounding_of_a_proportion(perfect_project, imperfect_project, tmp_path):
    (paper_path := tmp_path / "paper.md").write_text("The AP of s was 1 in the test set.\n")
    assert "1 number linked" in run_cli("link", paper_path, "--against", perfect_project).stdout
    assert check_claims(paper_path, "--against", imperfect_project) == (1, [("1", "stale", "s_ap")])
    run_cli("update", paper_path, "--against", imperfect_project)
    assert paper_path.read_text() == "The AP of s was 0.58 in the test set.\n"


def test_a_number_edited_to_a_wrong_value_is_never_updated(demo, corrected_project, tmp_path):
    paper_path = write_manuscript(tmp_path / "paper.md", SENTENCES[::2], read_ledger(demo))
    run_cli("link", paper_path, "--against", demo)
    paper_path.write_text(
        paper_path.read_text().replace(f"{read_ledger(demo)['clinical_ap']:.3f}", "0.999")
    )
    for _ in range(2):
        assert run_cli("update", paper_path, "--against", corrected_project).status == 1
    assert "0.999" in paper_path.read_text()


def test_a_macros_uses_are_updated_though_another_number_cannot_be(
    demo, corrected_project, tmp_path
):
    def format_paper(a_values, b_values):
        return (
            f"\\def\\a{{{a_values['clinical_ap']:.3f}}}\\def\\b{{{b_values['extended_ap']:.3f}}}\n"
            "The clinical model had an AP of \\a.\n\nThe extended model had an AP of \\b.\n\n"
            "Again, the clinical model had an AP of \\a.\n\nThe dose was \\b{} mg.\n"
        )

    (paper_path := tmp_path / "paper.tex").write_text(
        format_paper(read_ledger(demo), read_ledger(demo))
    )
    run_cli("link", paper_path, "--against", demo)
    result = run_cli("update", paper_path, "--against", corrected_project)
    assert (result.status, result.stdout.count("Correct by hand")) == (1, 1)
    assert paper_path.read_text() == format_paper(read_ledger(corrected_project), read_ledger(demo))


def test_of_two_numbers_that_fit_a_cell_only_alone_one_is_updated(
    perfect_project, imperfect_project, tmp_path
):
    cell = " The AP of s was 1, as its AP was 1    "
    border = f"+{'-' * len(cell)}+\n"
    (paper_path := tmp_path / "paper.md").write_text(f"{border}|{cell}|\n{border}")
    run_cli("link", paper_path, "--against", perfect_project)
    links_path = tmp_path / "paper.md.links.yaml"
    links_path.write_text(links_path.read_text().replace('id: "?"', "id: s_ap"))
    result = run_cli("update", paper_path, "--against", imperfect_project)
    assert (result.status, result.stdout.count("too narrow")) == (1, 1)
    assert "was 0.58, as its AP was 1 " in paper_path.read_text()


def test_a_table_of_one_metric_with_two_parameters_is_checked_and_updated(tmp_path):
    metrics = {
        name: {"metric": "partial_auroc", "max_fpr": max_fpr}
        for name, max_fpr in (("pauc", 0.1), ("wide", 0.4))
    }
    config = MINIMAL_CONFIG | {"metrics": metrics | {"roc": {"metric": "auroc"}}}
    projects = []
    for seed in (0, 1):
        rng = random.Random(seed)
        rows = "".join(f"{index % 2},{rng.gauss(index % 2):.3f}\n" for index in range(200))
        projects.append(build_project(tmp_path / str(seed), config, {"test.csv": f"y,s\n{rows}"}))
    old_project, new_project = projects
    for name in ("table.md", "table.tex", "table.docx", "methods.md"):
        assert check_claims(old_project / "outputs" / name)[0] == 0, name
    paper_path = Path(shutil.copy(old_project / "outputs/table.md", tmp_path))
    run_cli("link", paper_path, "--against", old_project)
    assert run_cli("update", paper_path, "--against", new_project).status == 0
    status, claims = check_claims(paper_path)
    assert (status, claims) == check_claims(new_project / "outputs/table.md")
    assert {"s_pauc", "s_wide"} <= {entry_id for _, _, entry_id in claims}
