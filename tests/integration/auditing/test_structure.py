"""The audit rejects a false `pages.json`, even if the rendered files are edited to match."""

import json
import re

import pytest

import prledger
from prledger.auditing.context import AuditContext
from prledger.auditing.documents.structure import verify_structure
from prledger.auditing.results import Failure
from prledger.publication.opening import open_publication
from tests.support.forgery import (
    edit_file,
    forge_environment,
    make_replacement,
    make_swap,
    repair_checksums,
    unzip_bundle,
)
from tests.support.projects import (
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    build_project,
    run_rejected_project,
    write_project,
)
from tests.support.sweeps import choose_sweep_size


def format_reference(key):
    return f'{{"number":"{key}"}}'


FORGERIES = {
    "another model's number": (
        make_swap(format_reference("clinical_ap"), format_reference("extended_ap")),
        "another model",
    ),
    "swapped names": (make_swap('{"model":"clinical"}', '{"model":"extended"}'), "another model"),
    "another measure": (
        make_swap(format_reference("clinical_ap"), format_reference("clinical_auroc")),
        "shown for ap",
    ),
    "another set": (
        make_swap(format_reference("extended_ap"), format_reference("validation.extended_ap")),
        "another data set",
    ),
    "a limit": (
        make_swap(format_reference("clinical_ap"), format_reference("clinical_ap_high")),
        "its own other limit",
    ),
    "another count": (
        make_swap(format_reference("n_test"), format_reference("n_negative")),
        "shown for n_per_task or n_test",
    ),
    "a setting": (
        make_swap(format_reference("clinical_ap"), format_reference("clinical_requirement")),
        "shown for ap",
    ),
    "a p-value": (make_swap("clinical_ap_p", "clinical_ap_se"), "another part"),
    "typed digits": (
        make_replacement(format_reference("clinical_ap"), '"0.985"'),
        "a ledger entry for each number",
    ),
    "one more digit": (
        make_replacement(format_reference("n_test"), format_reference("n_test") + ',"0"'),
        "a ledger entry for each",
    ),
    "a typed name": (make_replacement('{"model":"clinical"}', '"Extended model"'), "its own model"),
    "a caveat": (make_replacement("The data is simulated", "The data is real"), "the caveat"),
    "a tick": (make_replacement('[0.25,["0.25"]]', '[0.25,["0.35"]]'), "a tick of 0.25"),
    "swapped axes": (
        make_swap("Recall (sensitivity)", "Precision (positive predictive value)"),
        "axis",
    ),
    "a colour": (make_replacement('"#66c2a5"', '"#fc8d62"'), "#66c2a5"),
    "another set's figure": (
        make_swap("outputs/figure.", "outputs/datasets/validation/figure."),
        "the test set",
    ),
    "another set's table": (
        make_swap("outputs/table.", "outputs/datasets/validation/table."),
        "the test set",
    ),
}


def list_failures(bundle_directory):
    with open_publication(bundle_directory) as publication:
        return [
            str(finding)
            for finding in verify_structure(AuditContext(publication))
            if isinstance(finding, Failure)
        ]


@pytest.mark.parametrize(("change", "cause"), FORGERIES.values(), ids=FORGERIES)
def test_a_number_shown_for_something_else_is_caught(demo, tmp_path, change, cause):
    bundle_directory = unzip_bundle(demo, tmp_path)
    edit_file(bundle_directory / "data/outputs/pages.json", change)
    assert any(cause in failure for failure in list_failures(bundle_directory))


def test_any_number_replaced_from_another_model_or_data_set_is_caught(rich, tmp_path):
    path = unzip_bundle(rich, tmp_path) / "data/outputs/pages.json"
    text = path.read_text("utf-8")
    ids = set(re.findall(r'"number":"([^"]+)"', text))
    references = [
        match
        for match in re.finditer(r'"number":"([^"]*net_[^"]*)"', text)
        if "benefit" not in match[1]
    ]
    forgery_count = 0
    stride = choose_sweep_size(sample=5, full=1)
    for match in references[:: 19 * stride]:
        for other_id in (match[1].replace("net_", "fitted_"), f"validation.{match[1]}"):
            if other_id in ids:
                path.write_text(text[: match.start(1)] + other_id + text[match.end(1) :], "utf-8")
                assert list_failures(tmp_path / "bundle"), (match[1], other_id)
                forgery_count += 1
    assert forgery_count > 15 / stride


def test_a_number_retyped_in_every_page_and_the_structure_alike_fails(demo, tmp_path):
    outputs = forge_environment(unzip_bundle(demo, tmp_path)) / "data/outputs"
    pages = json.loads((outputs / "pages.json").read_bytes())
    (methods,) = (
        document for document in pages["documents"] if document["files"] == ["outputs/methods.md"]
    )
    methods["rows"][0]["cells"][0].append(" AP was 0.985.")
    (outputs / "pages.json").write_text(json.dumps(pages))
    edit_file(outputs / "methods.md", lambda text: text.rstrip() + " AP was 0.985.\n")
    report = prledger.audit(repair_checksums(tmp_path / "bundle"))
    assert [check.name for check in report.checks if check.status != "pass"] == ["pages"]


@pytest.mark.parametrize(
    ("settings", "setting"),
    [
        ({"figure": {"legend": "{label} (AP = 0.912)"}}, "figure.legend"),
        ({"figure": {"legend": "{label}: 0.912"}}, "figure.legend"),
        ({"figure": {"legend": "{label} (AP = {auroc})"}}, "figure.legend"),
        ({"figure": {"note": "Bars are 90% CI"}}, "figure.note"),
        ({"title": "Cohort, n = 3000"}, "title"),
        ({"models": {"s": {"label": "Ours, AUC 0.97"}}}, "models.s.label"),
    ],
)
def test_config_wording_that_states_a_result_is_rejected(tmp_path, settings, setting):
    message = run_rejected_project(tmp_path, MINIMAL_CONFIG | settings, {"test.csv": MINIMAL_CSV})
    assert f"config.yaml, {setting}: " in message
    assert "{ap}" in message


def test_names_with_digits_and_free_templates_pass(tmp_path):
    figure = {"title": "{title}. Deaths (n = {n_positive}) of {n}", "legend": "AP/AUC {ap}/{auroc}"}
    figure |= {"note": "Positive when score ≥ 2", "formats": ["svg"]}
    labels = ["GPT-3.5", "AP", "Model 2. Recall", "a | b & c_d -- 'x'"]
    models = {f"m{i}": {"column": "s", "label": label} for i, label in enumerate(labels)}
    config = MINIMAL_CONFIG | {
        "title": "MIMIC-IV v2.2, 2008–2019",
        "figure": figure,
        "models": models,
    }
    assert (
        prledger.audit(
            build_project(write_project(tmp_path), config, {"test.csv": MINIMAL_CSV})
        ).verdict
        == "passed"
    )
