"""Test the numerals that `update` must skip."""

from prledger.ledger.schema import Ledger
from tests.support.manuscripts import check_claims
from tests.support.projects import (
    run_cli,
    write_project,
)


def update_linked_text(demo, tmp_path, text, entry_id, version=2):
    paper_path = write_project(tmp_path, None, {"p.md": text}) / "p.md"
    run_cli("link", paper_path, "--against", demo)
    links_path = tmp_path / "p.md.links.yaml"
    links = links_path.read_text().replace('id: "?"', f"id: {entry_id}")
    links_path.write_text(links.replace("links/2", f"links/{version}"))
    return run_cli("update", paper_path).status, paper_path.read_text()


def test_a_migrated_link_with_a_foreign_subject_is_not_updated(demo, tmp_path):
    text = "The XGBoost model had an AP of 0.91.\n\n| Method | AP |\n|-|-|\n| Surgeon | 0.92 |\n"
    assert update_linked_text(demo, tmp_path, text, "clinical_ap", 1) == (3, text)


def test_a_migrated_link_with_unknown_words_is_updated(demo, tmp_path):
    text = "Oddly, we obtained an AP of 0.91.\n"
    expected = (0, text.replace("0.91", "0.24"))
    assert update_linked_text(demo, tmp_path, text, "clinical_ap", 1) == expected


def test_an_unparsed_numeral_is_not_checked(demo, tmp_path):
    text = "The AP was 0.8120.014.\n"
    assert update_linked_text(demo, tmp_path, text, "clinical_ap")[1] == text
    assert check_claims(tmp_path / "p.md")[0] == 3


def test_a_broken_bound_on_a_p_value_becomes_an_equality(demo, tmp_path):
    ledger_bytes = (demo / "outputs/numbers.json").read_bytes()
    entry = max(
        (
            entry
            for entry in Ledger.from_json(ledger_bytes).by_key.values()
            if entry.about.part == "p"
        ),
        key=lambda entry: entry.value or 0,
    )
    _, text = update_linked_text(demo, tmp_path, "Oddly, p < 0.000001 here.\n", entry.id)
    assert text == f"Oddly, p = {entry.value:.6f} here.\n"
    assert check_claims(tmp_path / "p.md")[1] == [(f"{entry.value:.6f}", "right", entry.id)]


def test_a_false_bound_on_a_difference_is_not_satisfied_by_negating_it(demo, tmp_path):
    ledger = Ledger.from_json((demo / "outputs/numbers.json").read_bytes())
    entry = ledger.by_id["extended_minus_clinical_auroc"]
    assert entry.value > 0.001
    _, text = update_linked_text(demo, tmp_path, "Oddly, it is < 0.001 here.\n", entry.id)
    assert "0.001" not in text


def test_an_unverified_mark_survives_a_label_edit_and_lapses_with_positive(tmp_path):
    config = "datasets: {test: test.csv}\ncolumns: {outcome: y}\nmodels: {m: {label: A}}\n"
    config += "figure: {formats: [svg]}\n"
    rows = "".join(f"{int(index % 3 == 0)},{index / 40}\n" for index in range(40))
    files = {"config.yaml": config, "test.csv": f"y,m\n{rows}", "p.md": "Age was 63.2.\n"}
    project = write_project(tmp_path, None, files)
    assert run_cli("run", project).status == 0
    update_linked_text(project, project, files["p.md"], "unverified")
    for old, new, expected in (
        ("label: A", "label: B", "unverified"),
        ("models:", "positive: 0\nmodels:", "not checked"),
    ):
        (project / "config.yaml").write_text(config.replace(old, new))
        assert run_cli("run", project).status == 0
        assert check_claims(project / "p.md")[1] == [("63.2", expected, None)]
