"""The upgrades give each released file the meaning that it had in its release."""

import copy
import json
import re

import pytest
import yaml
from packaging.version import Version

import prledger
from prledger.config.loading import load_config
from prledger.documents.fixed_texts import compute_fixed_digests
from prledger.manuscript.links import read_links_file, write_links_file
from prledger.migrations.conventions import PublicationConventions
from prledger.migrations.upgrades import UPGRADES
from prledger.publication.opening import open_publication
from prledger.publication.reader import PublicationReader
from tests.support.projects import REPOSITORY_ROOT
from tests.support.releases import (
    RELEASES,
    extract_bundle,
    extract_project,
    get_bundle_path,
    read_released_bytes,
    read_released_record,
)

PACKAGE_DIRECTORY = REPOSITORY_ROOT / "src/prledger"
RELEASED_RECORDS = {
    "prledger/audit/1": ("0.1.0", "audit.json"),
    "prledger/coefficients/1": ("0.1.0", "coefficients.json"),
    "prledger/coefficients/2": ("0.2.0", "coefficients.json"),
    "prledger/numbers/1": ("0.1.0", "numbers.json"),
    "prledger/numbers/2": ("0.2.0", "numbers.json"),
    "prledger/pages/1": ("0.2.0", "pages.json"),
    "prledger/predictions/1": ("0.1.0", "predictions/test.json"),
    "prledger/provenance/1": ("0.1.0", "provenance.json"),
    "prledger/provenance/2": ("0.2.0", "provenance.json"),
}


@pytest.fixture(scope="module")
def readers(tmp_path_factory):
    """A reader of each release's bundle."""
    readers = {}
    for release in RELEASES:
        with open_publication(extract_bundle(release, tmp_path_factory.mktemp("bag"))) as bundle:
            readers[release] = PublicationReader(bundle.files)
    return readers


def contains_fields(actual, expected):
    """Return whether `actual` has every nested field of `expected`, with its value."""
    if not isinstance(expected, dict):
        return actual == expected
    return all(
        key in actual and contains_fields(actual[key], value) for key, value in expected.items()
    )


@pytest.mark.parametrize("schema", UPGRADES)
def test_each_upgrade_is_of_a_released_schema_and_leaves_its_argument_unchanged(schema, tmp_path):
    if schema == "prledger/links/1":
        project = extract_project("0.2.0", tmp_path)
        record = yaml.safe_load((project / "paper.md.links.yaml").read_bytes())
    else:
        record = read_released_record(*RELEASED_RECORDS[schema])
    original_record = copy.deepcopy(record)
    UPGRADES[schema](record)
    assert record == original_record
    assert record["schema"] == schema


def test_no_other_package_names_a_superseded_schema_or_the_first_release():
    pattern = re.compile("|".join(map(re.escape, [*UPGRADES, "0.1.0"])))
    paths = set(PACKAGE_DIRECTORY.rglob("*.py")) - set(PACKAGE_DIRECTORY.glob("migrations/*.py"))
    assert [path.name for path in paths if pattern.search(path.read_text("utf-8"))] == []


def test_fitted_risks_of_the_first_release_have_four_decimals(readers):
    assert readers["0.1.0"].frozen_config.models["fitted"].rounding == 4


def test_the_number_of_rows_read_is_unknown_only_in_the_first_release(readers):
    assert readers["0.1.0"].prediction_metadata["test"].rows_read is None
    assert readers["0.2.0"].prediction_metadata["test"].rows_read == 300


@pytest.mark.parametrize("release", RELEASES)
def test_the_conventions_describe_the_files_of_the_release(readers, release):
    files, conventions = readers[release].files, readers[release].provenance.conventions
    assert conventions.has_page_structure == ("outputs/pages.json" in files)
    assert f"workflow/prledger/{conventions.template_directory}/verify.R" in files
    current_paths = {
        "test": "outputs/curves.csv",
        "validation": "outputs/datasets/validation/curves.csv",
    }
    assert {conventions.convert_curves_path(*item) for item in current_paths.items()} <= set(files)


@pytest.mark.parametrize("release", RELEASES)
def test_conventions_that_allow_a_pass_relax_no_check(readers, release):
    conventions, current = readers[release].provenance.conventions, PublicationConventions()
    if conventions.has_page_structure:
        assert conventions.default_calibration_clip == current.default_calibration_clip
        assert not conventions.optional_measures


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_config_keeps_every_setting(readers, release):
    path = readers[release].files["config.yaml"]
    settings = load_config(path).model_dump(mode="json", by_alias=True)
    for key, value in yaml.safe_load(path.read_bytes()).items():
        assert contains_fields(settings[key], value), key


@pytest.mark.parametrize(
    ("release", "model"),
    [("0.1.0", "assay"), ("0.1.0", "fitted"), ("0.1.0", "net"), ("0.2.0", "clinical")],
)
def test_a_released_decision_keeps_every_field(tmp_path, release, model):
    path = tmp_path / "decision.json"
    path.write_bytes(read_released_bytes(release, f"decisions/{model}.json"))
    record, decision = json.loads(path.read_bytes()), prledger.Decision.load(path)
    decision.save(tmp_path / "saved.json")
    assert contains_fields(json.loads((tmp_path / "saved.json").read_bytes()), record)
    scores = [record["threshold"] + offset for offset in (-0.01, 0, 0.01)]
    selects_low_scores = model == "assay"
    assert decision.select(scores).tolist() == [selects_low_scores, True, not selects_low_scores]


def test_each_repeats_decision_of_the_second_release_keeps_its_threshold(tmp_path):
    path = extract_project("0.2.0", tmp_path) / "outputs/decisions/a.json"
    groups = json.loads(path.read_bytes())["cells"]
    assert len(groups) == 3
    for group in groups:
        decision = prledger.Decision.load(path, repeat=group["repeat"])
        scores = [group["threshold"] + offset for offset in (-1e-6, 0, 1e-6)]
        assert decision.select(scores).tolist() == [False, True, True]


def test_a_released_links_file_keeps_every_field_when_it_is_rewritten(tmp_path):
    path = extract_project("0.2.0", tmp_path) / "paper.md.links.yaml"
    released = yaml.safe_load(path.read_bytes())
    write_links_file(path, read_links_file(path))
    rewritten = yaml.safe_load(path.read_bytes())
    assert rewritten["against"] == released["against"]
    for block, released_block in zip(rewritten["passages"], released["passages"], strict=True):
        links = zip(block["numbers"], released_block.pop("numbers"), strict=True)
        assert contains_fields(block, released_block)
        assert all(contains_fields(link, released_link) for link, released_link in links)


def test_latest_release_is_cited_and_has_a_stored_bundle():
    citation = yaml.safe_load((REPOSITORY_ROOT / "CITATION.cff").read_bytes())
    cited, current = Version(citation["version"]), Version(prledger.__version__)
    assert cited < current if current.is_devrelease else cited == current
    assert get_bundle_path(str(cited)).exists(), "copy outputs/bundle.zip there"


def test_later_releases_will_know_this_releases_fixed_texts():
    digests_path = PACKAGE_DIRECTORY / "auditing/documents/released_digests.txt"
    released_digests = set(digests_path.read_text().split())
    assert set(compute_fixed_digests().values()) <= released_digests, "run `make docs`"


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_coefficients_before_version_3_have_no_standard_errors(readers, release):
    assert readers[release].coefficients.uncertainty == {}
