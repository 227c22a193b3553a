"""A caption names its data set once, and the audit and `check` tie its numbers to that set."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from prledger.auditing.context import AuditContext
from prledger.auditing.documents.structure import verify_structure
from prledger.auditing.results import Failure
from prledger.publication.opening import open_publication
from tests.support.manuscripts import check_claims
from tests.support.projects import build_project, read_ledger, run_cli

TITLES = {"test": "St. Olav's, Trondheim", "external": "IMPACT studies", "validation": "Москва"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Three data sets of equal size, each with one incomplete row. One panel is of another set."""
    rng = np.random.default_rng(0)
    files = {}
    for dataset in TITLES:
        risks = rng.beta(2, 4, 201).round(4)
        rows = pd.DataFrame({"y": rng.binomial(1, risks), "a": risks})
        files[f"{dataset}.csv"] = rows.assign(a=rows.a.where(rows.index > 0))
    config = {
        "datasets": {key: {"file": f"{key}.csv", "title": title} for key, title in TITLES.items()},
        "columns": {"outcome": "y"},
        "models": {"a": {"label": "Radiologists"}},
        "missing": "drop",
        "operating_point": {"rule": "youden"},
        "figures": ["pr", "thresholds", "roc"],
        "figure": {"formats": ["svg"]},
    }
    return build_project(tmp_path_factory.mktemp("captions"), config, files)


def read_caption(project, stem):
    text = (project / "outputs/captions.md").read_text("utf-8")
    return text.partition(f"## `{stem}`\n\n")[2].splitlines()[0]


@pytest.mark.parametrize("stem", ["figure", "roc", "overview"])
def test_a_caption_names_its_data_set_once(project, stem):
    caption = read_caption(project, f"datasets/external/{stem}")
    assert caption.count("IMPACT") == 1
    assert "in the IMPACT studies (n = 200;" in caption
    assert caption.count("1 of 201") == 1


def test_an_overview_names_a_data_set_wherever_it_changes(project):
    names = re.findall("“(.*?)”", read_caption(project, "overview"))
    assert names == [TITLES["test"], TITLES["validation"], TITLES["test"]]


def write_paper(directory, text):
    paper_path = directory / "paper.md"
    paper_path.write_text(text + "\n", "utf-8")
    return paper_path


def test_pasted_captions_and_methods_are_linked_and_verified(project, tmp_path):
    stems = ["datasets/external/overview", "overview", "datasets/validation/figure"]
    paragraphs = [read_caption(project, stem) for stem in stems]
    paragraphs.append((project / "outputs/methods.md").read_text("utf-8"))
    paper_path = write_paper(tmp_path, "\n\n".join(paragraphs))
    assert run_cli("link", paper_path, "--against", project).status == 0
    status, claims = check_claims(paper_path, "--against", project)
    assert (status, {claim_status for _, claim_status, _ in claims}) == (0, {"right"})
    area_ids = [key for *_, key in claims if key.endswith(("_ap", "_auroc"))]
    assert area_ids == ["external.a_ap", "external.a_auroc", "a_ap", "a_auroc", "validation.a_ap"]


def test_a_changed_number_in_a_second_data_sets_caption_is_wrong(project, tmp_path):
    display = read_ledger(project, "display")["external.a_ap"]
    text = read_caption(project, "datasets/external/figure").replace(display, "0.987")
    status, claims = check_claims(write_paper(tmp_path, text), "--against", project)
    assert status == 1
    assert ("0.987", "wrong", "external.a_ap") in claims


@pytest.mark.parametrize("opening", ["", "Curves in the data set “Москва”."])
def test_a_copied_sentence_is_not_verified_under_another_data_set(project, tmp_path, opening):
    caption = read_caption(project, "datasets/external/figure")
    text = f"{opening} {caption[caption.index('Average precision') :]}"
    status, claims = check_claims(write_paper(tmp_path, text), "--against", project)
    assert status != 0
    assert "right" not in [state for _, state, key in claims if key != "confidence_percent"]


def list_failures_after_edit(project, directory, stem, transform):
    """Apply `transform` to the JSON of one caption in `pages.json`, and audit the structure."""
    outputs = shutil.copytree(project / "outputs", directory / "outputs")
    shutil.copy(project / "config.yaml", directory)
    pages = json.loads((outputs / "pages.json").read_bytes())
    (rows,) = (item["rows"] for item in pages["documents"] if "captions" in item["files"][0])
    row = rows[[row["cells"] for row in rows].index([[{"file": stem}]]) + 1]
    row["cells"] = json.loads(transform(json.dumps(row["cells"])))
    (outputs / "pages.json").write_text(json.dumps(pages))
    with open_publication(directory) as publication:
        findings = verify_structure(AuditContext(publication))
        return [str(finding) for finding in findings if isinstance(finding, Failure)]


def remove_last_name(text):
    return '"this set"'.join(text.rsplit('{"dataset": "test"}', 1))


FORGERIES = {
    "another set's value in a later sentence": (
        "datasets/external/figure",
        lambda text: text.replace("external.a_ap", "a_ap"),
        "another data set",
    ),
    "the first set's value in another set's panel": (
        "overview",
        lambda text: text.replace("validation.a_threshold", "a_threshold"),
        "another data set",
    ),
    "no name after another set's panel": ("overview", remove_last_name, "another data set"),
    "no name at all": ("figure", remove_last_name, "another data set"),
    "another figure's caption": (
        "datasets/external/figure",
        lambda text: text.replace("external", "validation"),
        "a caption of external",
    ),
}


def test_unchanged_captions_pass_the_audit(project, tmp_path):
    assert list_failures_after_edit(project, tmp_path, "overview", str) == []


@pytest.mark.parametrize("name", FORGERIES)
def test_the_audit_rejects_a_forged_caption(project, tmp_path, name):
    stem, transform, expected = FORGERIES[name]
    failures = list_failures_after_edit(project, tmp_path, stem, transform)
    assert any(expected in failure for failure in failures), failures
