"""`prledger check`, from the command line."""

import hashlib
import shutil

import pytest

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
    run_command,
    write_project,
)

LINKED_TEXT = (
    "The clinical and extended models had an AP of 0.24 and 0.29, respectively. Age was 63.2."
)


@pytest.mark.parametrize(
    ("old_text", "new_text", "statuses"),
    [
        ("0.24 and 0.29", "0.29 and 0.24", ["wrong", "wrong", "acknowledged"]),
        ("0.29", "0.39", ["right", "wrong", "acknowledged"]),
        ("0.29", "0.285", ["right", "right", "acknowledged"]),
        ("63.2", "64.2", ["right", "right", "not checked"]),
        ("63.2.", "63.2. Weight was 70.5.", ["right", "right", "acknowledged", "not checked"]),
        ("Age was", "Their mean age was", ["right", "right", "acknowledged"]),
        ("an AP", "an AUROC", ["wrong", "wrong", "acknowledged"]),
        (
            LINKED_TEXT.partition(",")[0],
            "We saw 0.24 in a poll, and 0.29",
            ["not checked"] * 2 + ["acknowledged"],
        ),
    ],
)
def test_a_decision_is_valid_only_while_its_number_and_context_match(
    demo, tmp_path, old_text, new_text, statuses
):
    paper_path = write_project(tmp_path, None, {"p.md": LINKED_TEXT}) / "p.md"
    run_cli("link", paper_path, "--against", demo)
    acknowledge_open_numbers(paper_path)
    paper_path.write_text(LINKED_TEXT.replace(old_text, new_text))
    assert [status for _, status, _ in check_claims(paper_path)[1]] == statuses


@pytest.mark.parametrize(
    ("text", "missing_name"),
    [("\\input{gone}", "gone"), ("AP was \\ledger{clinical_app}.", "clinical_app")],
)
def test_an_unreadable_part_makes_the_check_incomplete(demo, tmp_path, text, missing_name):
    result = run_cli(
        "check", write_project(tmp_path, None, {"p.tex": text}) / "p.tex", "--against", demo
    )
    assert (result.status, missing_name in result.stdout.splitlines()[-1]) == (3, True)


def test_the_receipt_names_the_manuscript_and_the_bundle(demo, tmp_path):
    paper_path = write_manuscript(tmp_path / "p.md", SENTENCES[:1], read_ledger(demo))
    for publication_path in (demo, demo / "outputs/bundle.zip"):
        stdout = run_cli("check", paper_path, "--against", publication_path).stdout
        for path in (paper_path, demo / "outputs/bundle.zip"):
            assert hashlib.sha256(path.read_bytes()).hexdigest() in stdout
    ledger_only_project = write_project(tmp_path / "alone/outputs").parent
    shutil.copy(demo / "outputs/numbers.json", ledger_only_project / "outputs")
    assert run_cli("check", paper_path, "--against", ledger_only_project).status == 0


def test_outdated_outputs_are_rejected_and_a_previous_number_is_stale(tmp_path):
    project = build_project(tmp_path / "p", MINIMAL_CONFIG, {"test.csv": MINIMAL_CSV})
    previous_bundle = shutil.copy(project / "outputs/bundle.zip", tmp_path)
    config = MINIMAL_CONFIG | {"vocabulary": {"s": ["our panel"], "ap": ["mean precision"]}}
    paper_path = (
        write_project(project, config, {"p.qmd": "Our panel's mean precision was 0.58."}) / "p.qmd"
    )
    assert check_claims(paper_path) == (0, [("0.58", "right", "s_ap")])
    for changed_settings, files in (
        ({"title": "New"}, {}),
        ({}, {"test.csv": MINIMAL_CSV + "0,0.9\n"}),
    ):
        write_project(project, config | changed_settings, files)
        result = run_cli("check", paper_path)
        assert (result.status, "out of date" in result.stderr) == (2, True)
    build_project(project, None, None)
    assert check_claims(paper_path, "--previous", previous_bundle) == (
        1,
        [("0.58", "stale", "s_ap")],
    )


@pytest.mark.parametrize(
    "name", ["captions.md", "methods.md", "table.md", "table.tex", "table.docx"]
)
def test_generated_documents_pass_with_no_links(demo, name):
    status, claims = check_claims(demo / "outputs" / name, "--against", demo)
    assert (status, len(claims) > 2) == (0, True)


PROOF = r"""\documentclass{article}\begin{document}
The clinical model had an AP of 0.237 in the test set. Mean age was 63.2 years.

\begin{tabular}{lrr} Model & AUROC & True positives \\
Clinical model & 0.628 & 23 \\ Extended model & 0.744 & 18 \end{tabular}
\end{document}"""


@pytest.mark.parametrize(
    ("old_text", "new_text", "status"),
    [("", "", 0), ("0.237", "0.273", 1), ("0.744", "0.774", 1), ("18", "13", 1)],
)
def test_a_proof_is_verified_against_the_manuscripts_links(
    demo, tmp_path, program, old_text, new_text, status
):
    write_project(tmp_path, None, {"p.tex": PROOF, "proof.tex": PROOF.replace(old_text, new_text)})
    run_cli("link", tmp_path / "p.tex", "--against", demo)
    acknowledge_open_numbers(tmp_path / "p.tex")
    assert run_command(program("pdflatex"), "proof.tex", cwd=tmp_path).status == 0
    result = run_cli("check", tmp_path / "proof.pdf", "--links", tmp_path / "p.tex.links.yaml")
    assert result.status == status, result.stdout


def test_a_number_in_the_authors_own_style_file_is_read(demo, tmp_path):
    (tmp_path / "mine.sty").write_text(r"\newcommand{\best}{0.999}\def\@gap{0.5\p@}")
    (paper_path := tmp_path / "p.tex").write_text(
        r"\documentclass{article}\usepackage[final]{booktabs, mine}\begin{document}"
        r"The clinical model had an AP of \best.\end{document}"
    )
    assert check_claims(paper_path, "--against", demo) == (1, [("0.999", "wrong", "clinical_ap")])


TABLE = "Table: In the {}.\n\n| Model | AP |\n|---|---|\n| Extended model | {} |\n\n"
LONG_SENTENCE_START = (
    "In the {}, which was drawn from two other hospitals over the same period, the AP of the "
)


@pytest.mark.parametrize(
    "text",
    [
        "## Validation set\n\nThe AP of the extended model was {v}.\n",
        LONG_SENTENCE_START.format("validation set") + "extended model was {v}.\n",
        TABLE.format("validation set", "{v}") + TABLE.format("test set", "{t}"),
        "| Extended model | AP |\n|---|---|\n| Validation cohort | {v} |\n",
        "The difference in AP, extended model minus clinical model, was {gap}.\n",
    ],
)
def test_a_link_is_invalidated_when_its_subject_changes(demo, tmp_path, text):
    displays, paper_path = read_ledger(demo, "display"), tmp_path / "paper.md"
    ids = {"v": "validation.extended_ap", "t": "extended_ap", "gap": "extended_minus_clinical_ap"}
    paper_path.write_text(
        text := text.format_map({key: displays[entry_id] for key, entry_id in ids.items()})
    )
    run_cli("link", paper_path, "--against", demo)
    links_path = tmp_path / "paper.md.links.yaml"  # unrecognised words leave a number open
    links_path.write_text(links_path.read_text().replace('id: "?"', f"id: {ids['v']}"))
    assert check_claims(paper_path)[0] == 0
    for old_text, new_text in (
        ("alidation set", "test set"),
        ("| Extended model | AP", "| Clinical model | AP"),
        ("extended model minus clinical", "clinical model minus extended"),
    ):
        text = text.replace(old_text, new_text).replace("Vtest", "Test").replace("vtest", "test")
    paper_path.write_text(text)
    assert check_claims(paper_path)[0] in (1, 3)
