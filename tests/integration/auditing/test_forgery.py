"""The audit catches a forgery whose checksums have all been repaired."""

import csv
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

import prledger
from prledger.auditing.checks import collect_findings, iter_number_checks
from prledger.auditing.context import AuditContext
from prledger.auditing.figures.pdf import read_pdf
from prledger.auditing.figures.primitives import Text
from prledger.auditing.figures.readback import verify_page
from prledger.auditing.figures.svg import read_svg
from prledger.auditing.results import Failure
from prledger.publication.opening import open_publication
from tests.support.forgery import (
    edit_file,
    forge_environment,
    make_replacement,
    make_swap,
    repair_checksums,
    run_audit_stage,
    unzip_bundle,
    update_json,
)
from tests.support.projects import read_ledger, run_cli, run_command
from tests.support.sweeps import choose_sweep_size


def make_group_edit(group_id, attributes):
    return make_replacement(f'<g id="{group_id}"', f'<g {attributes} id="{group_id}"')


def make_svg_insertion(element):
    return make_replacement("</svg>", f"{element}</svg>")


def make_substitution(regex, new):
    return lambda text: re.sub(regex, new, text, count=1, flags=re.S)


TEXT, DRAWING, SVG, PDF = "figure text", "drawing", "outputs/figure.svg", "outputs/figure.pdf"
REPORT = "outputs/report.html"
GREEN, ORANGE = "0.4 0.7607843137 0.6470588235", "0.9882352941 0.5529411765 0.3843137255"
FORGERIES = {
    "a digit": (SVG, make_replacement("AP = 0.237", "AP = 0.287"), TEXT),
    "swapped names": (SVG, make_swap("Clinical model", "Extended model"), TEXT),
    "swapped entries": (
        SVG,
        make_substitution(r">(Clinical[^<]*)(<.*>)(Extended[^<]*)", r">\3\2\1"),
        DRAWING,
    ),
    "swapped colours": (SVG, make_swap("#66c2a5", "#fc8d62"), DRAWING),
    "one recoloured curve": (SVG, make_replacement("#66c2a5", "#fc8d62"), DRAWING),
    "shifted curve": (
        SVG,
        make_group_edit("curve-clinical", 'transform="translate(0 -0.5)"'),
        DRAWING,
    ),
    "shifted baseline": (SVG, make_group_edit("prevalence", 'transform="translate(0 3)"'), DRAWING),
    "shifted operating point": (
        SVG,
        make_group_edit("point-extended", 'transform="translate(2)"'),
        DRAWING,
    ),
    "swapped ticks": (SVG, make_swap(">0.25<", ">0.75<"), TEXT),
    "added label": (SVG, make_svg_insertion('<text x="200" y="60">AP = 0.285</text>'), TEXT),
    "added curve": (
        SVG,
        make_svg_insertion('<path d="M 60 40 L 400 60" style="stroke: #fc8d62"/>'),
        DRAWING,
    ),
    "covered legend": (
        SVG,
        make_svg_insertion('<rect y="275" width="432" height="30" fill="white"/>'),
        TEXT,
    ),
    "hidden label": (SVG, make_group_edit("legend-0", 'style="display: none"'), TEXT),
    "transparent label": (SVG, make_group_edit("legend-0", 'opacity="0"'), TEXT),
    "white label": (SVG, make_group_edit("legend-0", 'fill="#ffffff"'), TEXT),
    "label off the canvas": (SVG, make_group_edit("title", 'transform="translate(300)"'), TEXT),
    "style sheet": (SVG, make_replacement("</style>", "#title{display:none}</style>"), TEXT),
    "cropped canvas": (
        SVG,
        make_replacement('viewBox="0 0 432 324"', 'viewBox="0 0 432 270"'),
        TEXT,
    ),
    "pdf digit": (PDF, lambda text: text.replace("(\x003)", "(\x007)"), TEXT),
    "pdf colours": (PDF, lambda text: make_swap(GREEN, ORANGE)(" ".join(text.split())), DRAWING),
    "pdf hidden text": (PDF, lambda text: text.replace("BT\n", "BT 3 Tr\n"), TEXT),
    "pdf cover": (PDF, lambda text: text + " 1 g 0 0 432 50 re f", TEXT),
    "flipped outcome": (
        "outputs/predictions/test.csv",
        make_replacement("\n0,", "\n1,"),
        "recomputed",
    ),
    "curve point": (
        "outputs/curves.csv",
        make_replacement(",1,clinical", ",0.9,clinical"),
        "recomputed",
    ),
    "plotted point": (
        "outputs/points/test.json",
        make_replacement("[[0.0,", "[[0.01,"),
        "re-derived",
    ),
    "statistic": (
        "outputs/stats.csv",
        make_replacement("clinical_ap,0.2", "clinical_ap,0.3"),
        "recomputed",
    ),
    "extra statistic": ("outputs/stats.csv", lambda text: text + "novel,1\n", "re-derived"),
    "display": ("outputs/numbers.json", make_replacement('"0.237"', '"0.238"'), "ledger"),
    "decision": (
        "outputs/decisions/clinical.json",
        make_replacement("0.1228", "0.1229"),
        "re-derived",
    ),
    "coefficient": (
        "outputs/coefficients.json",
        make_substitution(r'("x1": 0\.\d\d\d)', r"\g<1>00"),
        "refit",
    ),
    "training row": (
        "data/simulated/training.csv",
        make_replacement("\n0,", "\n1,"),
        "source data",
    ),
    "macro": ("outputs/numbers.tex", make_replacement("{0.237}", "{0.337}"), "macros"),
    "redefined macro": (
        "outputs/numbers.tex",
        lambda text: text + "\\renewcommand{\\ledger}[1]{0.985}\n",
        "fixed texts",
    ),
    "variable": ("outputs/_variables.yml", make_replacement('"0.237"', '"0.285"'), "macros"),
    "unreadable shift": (SVG, make_group_edit("legend-0", 'transform="translate(0 0_0)"'), TEXT),
    "latex table": ("outputs/table.tex", make_replacement("0.237", "0.285"), "exports"),
    "hidden in latex": (
        "outputs/table.tex",
        make_replacement("0.237", r"\phantom{0.237}"),
        "exports",
    ),
    "csv table": ("outputs/table.csv", make_swap("Clinical model", "Extended model"), "exports"),
    "caption": ("outputs/captions.md", make_replacement("n = 300", "n = 3000"), "exports"),
    "methods": ("outputs/methods.md", make_replacement("The data were simulated. ", ""), "exports"),
    "report's caveat": (
        REPORT,
        make_substitution(r"<p class=.caveat.>The data.*?</p>", ""),
        "exports",
    ),
    "report's hidden caveat": (
        REPORT,
        make_replacement('<p class="caveat"', '<p hidden=""'),
        "exports",
    ),
    "report's added text": (REPORT, make_replacement("</main>", "AP was 0.985</main>"), "exports"),
    "report's footer": (
        REPORT,
        make_replacement("</body>", "<p>It is superb.</p></body>"),
        "fixed texts",
    ),
    "report's style": (
        REPORT,
        make_replacement(".caveat {", ".caveat { display: none;"),
        "fixed texts",
    ),
    "report's ledger": (REPORT, make_replacement('"0.237", "0.23', '"0.237", "0.93'), "exports"),
    "report's link": (
        REPORT,
        make_replacement('data-id="clinical_ap"', 'data-id="extended_ap"'),
        "exports",
    ),
    "report's image": (REPORT, make_substitution(r"base64,[^\"]{8}", "base64,"), "exports"),
    "notice": ("data/simulated/README.md", make_replacement("simulated,", "real,"), "fixed texts"),
    "coarse display": ("outputs/numbers.json", make_replacement('"0.237"', '"0"'), "ledger"),
    "description": (
        "outputs/numbers.json",
        make_replacement("of Clinical", "of Extended"),
        "ledger",
    ),
    "table": ("outputs/table.md", make_replacement("0.237", "0.337"), "exports"),
    "report": (REPORT, make_replacement(">0.237<", ">0.337<"), "exports"),
    "seed": ("config.yaml", make_replacement("20261026", "20261027"), "config"),
    "r script": ("verify.R", make_replacement("failures > 0", "FALSE"), "workflow"),
    "source": ("workflow/prledger/cli.py", lambda text: text + "pass\n", "workflow"),
}


def get_failed_checks(report):
    return {check.name for check in report.checks if check.status == "fail"}


@pytest.fixture
def bag(demo, tmp_path):
    """The demo's bag, with a false environment in its provenance, which must disable no check."""
    return forge_environment(unzip_bundle(demo, tmp_path))


@pytest.mark.parametrize(("file_name", "transform", "check"), FORGERIES.values(), ids=FORGERIES)
def test_a_forgery_with_repaired_checksums_is_caught(bag, file_name, transform, check):
    edit_file(bag / "data" / file_name, transform)
    failed_checks = get_failed_checks(run_audit_stage(repair_checksums(bag), check))
    assert check in failed_checks
    assert not failed_checks & {"bag", "files"}


def test_the_command_reports_forgeries_from_every_stage(bag):
    """A subprocess uses every core, so the findings of a figure come from a worker process."""
    forgeries = [FORGERIES[name] for name in ("a digit", "pdf colours", "statistic", "table")]
    for file_name, transform, _ in forgeries:
        edit_file(bag / "data" / file_name, transform)
    result = run_command("prledger", "audit", repair_checksums(bag), "--json")
    statuses = {check["name"]: check["status"] for check in json.loads(result.stdout)["checks"]}
    assert result.status == 1
    assert {statuses[check] for _, _, check in forgeries} == {"fail"}


def test_repairing_checksums_alone_is_no_forgery(bag):
    assert {check.status for check in prledger.audit(repair_checksums(bag)).checks} == {"pass"}


def test_stale_files_are_caught(bag):
    outputs = bag / "data/outputs"
    for name in ("figure.png", "table.docx"):
        shutil.copy(outputs / "datasets/validation" / name, outputs / name)
    assert get_failed_checks(prledger.audit(repair_checksums(bag))) == {"raster files", "exports"}
    shutil.copy(outputs / "datasets/validation/figure.pdf", outputs / "figure.pdf")
    assert get_failed_checks(prledger.audit(repair_checksums(bag))) == {TEXT, DRAWING, "exports"}


def test_a_bundle_without_its_page_structure_does_not_pass_under_any_schema(bag):
    (bag / "data/outputs/pages.json").unlink()
    assert prledger.audit(repair_checksums(bag)).verdict == "failed"
    update_json(bag / "data/outputs/provenance.json", schema="prledger/provenance/1")
    assert not prledger.audit(repair_checksums(bag)).ok


def test_claiming_a_schema_without_page_structure_while_shipping_one_fails(bag):
    update_json(bag / "data/outputs/provenance.json", schema="prledger/provenance/1")
    report = prledger.audit(repair_checksums(bag))
    assert "has no outputs/pages.json" in str(report.failures[0])


def test_claiming_an_earlier_ledger_does_not_allow_an_omitted_intercept(bag):
    outputs = bag / "data/outputs"
    update_json(outputs / "numbers.json", schema="prledger/numbers/1")
    assert prledger.audit(repair_checksums(bag)).ok
    entry_id = "clinical_calibration_intercept"
    edit_file(outputs / "stats.csv", make_substitution(rf"\n{entry_id},\S+", rf"\n{entry_id},NaN"))
    failures = prledger.audit(repair_checksums(bag)).failures
    assert ("outputs/stats.csv", entry_id) in {(failure.file, failure.id) for failure in failures}


def test_a_ledger_and_figure_changed_together_are_caught_by_id(bag, demo):
    true_ap = read_ledger(demo)["clinical_ap"]
    for name in ("stats.csv", "numbers.json", "figure.svg"):
        edit_file(
            bag / "data/outputs" / name,
            lambda text: text.replace(repr(true_ap), "0.3").replace("0.237", "0.300"),
        )
    result = run_cli("audit", repair_checksums(bag), "--json")
    checks = json.loads(result.stdout)["checks"]
    expected = {"file": "outputs/stats.csv", "id": "clinical_ap", "expected": true_ap, "found": 0.3}
    assert result.status == 1
    assert expected in [failure for check in checks for failure in check["failures"]]


def test_missing_and_extra_files_are_caught(bag):
    (bag / "data/outputs/figure.pdf").unlink()
    (bag / "data/outputs/better.png").write_bytes(b"")
    failures = prledger.audit(repair_checksums(bag)).failures
    assert {(failure.file, failure.id) for failure in failures} >= {
        ("outputs/provenance.json", "outputs/figure.pdf"),
        ("outputs/better.png", None),
    }


def audit_altered_numbers(bag, ledger_content, altered_ids, rng):
    """Alter numbers in both stats.csv and the ledger, and return the failed ids by check."""
    ledger = json.loads(ledger_content)
    for entry in ledger["numbers"]:
        if entry["id"] in altered_ids:
            value = entry["value"]
            entry["value"] = (
                value + 1 if isinstance(value, int) else (value or 1) * rng.uniform(1.0001, 1.001)
            )
    outputs = bag / "data/outputs"
    (outputs / "numbers.json").write_text(json.dumps(ledger))
    rows = [
        (entry["id"], "NaN" if entry["value"] is None else entry["value"])
        for entry in ledger["numbers"]
    ]
    with (outputs / "stats.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("key", "value"), *rows])
    with open_publication(bag) as publication:
        checks = iter_number_checks(AuditContext(publication))
        findings_by_check = collect_findings(checks, "recomputed")
    return {
        check: {finding.id for finding in findings if isinstance(finding, Failure)}
        for check, findings in findings_by_check.items()
    }


def test_each_ledger_number_altered_in_turn_is_caught(bag, demo, monkeypatch):
    for name in ("verify_simulation", "verify_refit", "verify_predictions"):
        # These are slow, and never read the ledger.
        monkeypatch.setattr(f"prledger.auditing.checks.{name}", lambda *_: iter(()))
    ledger_content = (bag / "data/outputs/numbers.json").read_bytes()
    rng = np.random.default_rng(0)
    bases = read_ledger(demo, "check")
    batch_count = choose_sweep_size(sample=4, full=40)
    for entry_ids in np.array_split(rng.permutation(list(bases)), batch_count):
        failed_ids = audit_altered_numbers(bag, ledger_content, set(entry_ids), rng)
        for entry_id in entry_ids:
            is_independent = bases[entry_id] == "independent"
            assert entry_id in failed_ids["recomputed" if is_independent else "re-derived"]
        assert failed_ids["recomputed"] | failed_ids["re-derived"] == set(entry_ids)


def test_every_number_of_every_feature_is_covered(rich, tmp_path):
    bag, entry_ids = unzip_bundle(rich, tmp_path), set(read_ledger(rich))
    ledger_content = (bag / "data/outputs/numbers.json").read_bytes()
    failed_ids = audit_altered_numbers(bag, ledger_content, entry_ids, np.random.default_rng(1))
    assert failed_ids["re-derived"] == entry_ids


PANELS = ["figure", "roc", "calibration", "decision", "scores", "thresholds", "subgroups", "folds"]


def is_data_item(item):
    """Return whether a page's item is text with a digit, or a coloured shape."""
    if isinstance(item, Text):
        return bool(re.search(r"\d", item.text))
    return bool({item.stroke, item.fill} - {None, "#000000", "#ffffff"})


def change_first_digit(text):
    return re.sub(r"\d", lambda match: str(9 - int(match[0])), text, count=1)


@pytest.mark.parametrize("stem", [*PANELS, "overview"])
@pytest.mark.parametrize(("suffix", "read_page"), [("svg", read_svg), ("pdf", read_pdf)])
def test_moving_recolouring_or_retyping_anything_in_any_panel_is_caught(
    rich, stem, suffix, read_page
):
    file_name = f"outputs/{stem}.{suffix}"
    with open_publication(rich) as publication:
        audit_context = AuditContext(publication)
        figure = next(figure for figure in audit_context.pages.figures if file_name in figure.files)
        plots = [audit_context.render_inputs.build_plot(scene) for scene in figure.scenes]
    page = read_page((rich / file_name).read_bytes())

    def is_caught(index, item):
        forged_page = replace(page, items=[*page.items[:index], item, *page.items[index + 1 :]])
        checks = verify_page(stem, forged_page, plots, "DejaVu Sans")
        return any(next(findings, None) for _, findings in checks)

    assert not is_caught(0, page.items[0])
    data_indices = [index for index, item in enumerate(page.items) if is_data_item(item)]
    assert len(data_indices) > 8
    for index in np.random.default_rng(0).permutation(data_indices)[:12]:
        item = page.items[index]
        if isinstance(item, Text):
            assert is_caught(index, replace(item, text=change_first_digit(item.text)))
        else:
            assert is_caught(index, replace(item, points=item.points + np.array([0, 12])))
            assert is_caught(index, replace(item, stroke="#ff0000"))
