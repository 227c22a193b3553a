"""Every reader upgrades an earlier schema, and rejects a later one."""

import json

import pytest

from prledger.documents.pages import Pages
from prledger.errors import InputError
from prledger.fit.models import Coefficients
from prledger.freeze.storage import PredictionMetadata
from prledger.ledger.curve_data import read_curve_data
from prledger.ledger.schema import Ledger
from prledger.migrations import records
from prledger.migrations.records import upgrade_json, upgrade_record
from prledger.publication.provenance import Provenance
from tests.support.releases import RELEASES, read_released_bytes, read_released_record


def read_pages(path):
    return Pages.read_file(path, Ledger.from_json(read_released_bytes("0.2.0", "numbers.json")))


READERS = {
    "coefficients.json": Coefficients.read_file,
    "numbers.json": lambda path: Ledger.from_json(path.read_bytes()),
    "pages.json": read_pages,
    "points/test.json": read_curve_data,
    "predictions/test.json": PredictionMetadata.read_file,
    "provenance.json": Provenance.read_file,
}
MODELS = {
    "coefficients.json": Coefficients,
    "numbers.json": Ledger,
    "predictions/test.json": PredictionMetadata,
    "provenance.json": Provenance,
}


def read_record(directory, file_name, record):
    path = directory / file_name.rpartition("/")[2]
    path.write_text(json.dumps(record))
    return READERS[file_name](path)


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("file_name", MODELS)
def test_a_released_file_is_read_without_changing_a_field(tmp_path, release, file_name):
    record = read_released_record(release, file_name)
    model = read_record(tmp_path, file_name, record)
    fields = model.model_dump(mode="json", exclude_defaults=file_name == "numbers.json")
    for name in record.keys() - {"schema", "font_sha256"}:
        assert fields[name] == record[name], name


@pytest.mark.parametrize("file_name", MODELS)
def test_a_model_rejects_an_earlier_schema_that_was_not_upgraded(file_name):
    with pytest.raises(ValueError, match="schema\n  Input should be"):
        MODELS[file_name].model_validate_json(read_released_bytes("0.1.0", file_name))


@pytest.mark.parametrize("file_name", READERS)
def test_a_later_schema_is_rejected_with_the_remedy(tmp_path, file_name):
    record = read_released_record("0.2.0", file_name)
    record["schema"] = record["schema"].rpartition("/")[0] + "/99"
    message = rf"is from a newer prledger: its schema is {record['schema']}, .*\nUpgrade prledger"
    with pytest.raises(InputError, match=message):
        read_record(tmp_path, file_name, record)


@pytest.mark.parametrize("schema", ["prledger/provenance/0", "prledger/numbers/1", None, 2, []])
def test_a_schema_that_is_no_version_of_the_format_is_rejected(tmp_path, schema):
    record = read_released_record("0.2.0", "provenance.json") | {"schema": schema}
    with pytest.raises(InputError, match="is damaged"):
        read_record(tmp_path, "provenance.json", record)


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("file_name", ["provenance.json", "predictions/test.json"])
@pytest.mark.parametrize("is_relabelled", [False, True])
def test_a_file_cannot_declare_its_own_conventions(tmp_path, release, file_name, is_relabelled):
    record = read_released_record(release, file_name) | {"conventions": {}}
    if is_relabelled:
        record["schema"] = MODELS[file_name].model_fields["format"].default
    with pytest.raises(InputError, match="conventions"):
        read_record(tmp_path, file_name, record)


@pytest.mark.parametrize(
    ("file_name", "fields"),
    [
        ("coefficients.json", {"decimals": {"fitted": 2}}),
        ("coefficients.json", {"models": None}),
        ("coefficients.json", {"uncertainty": {}}),
        ("provenance.json", {"files": {"outputs/pages.json": "0"}}),
        ("provenance.json", {"full_bundle_sha256": "0"}),
    ],
)
def test_version_1_is_rejected_with_fields_that_it_never_had(tmp_path, file_name, fields):
    with pytest.raises(InputError, match="is damaged"):
        read_record(tmp_path, file_name, read_released_record("0.1.0", file_name) | fields)


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_ledger_is_parsed_only_once(monkeypatch, release):
    content = read_released_bytes(release, "numbers.json")
    monkeypatch.setattr(records, "json", None)
    assert Ledger.from_json(content).by_id["n_test"].value > 0


def test_a_ledger_is_upgraded_wherever_its_schema_key_is():
    record = read_released_record("0.1.0", "numbers.json")
    reordered_content = json.dumps(dict(reversed(record.items()))).encode()
    assert Ledger.from_json(reordered_content) == Ledger.from_json(json.dumps(record).encode())


@pytest.mark.parametrize("content", [b"", b"[]", b"{", b"\xff", b'{"numbers": NaN}'])
def test_a_malformed_ledger_is_reported_as_damaged(content):
    with pytest.raises(InputError, match=r"numbers\.json is damaged"):
        Ledger.from_json(content)


def test_json_text_is_upgraded_like_its_record():
    content = b'{"schema": "prledger/audit/1", "files": ["a"]}'
    expected = {"schema": "prledger/audit/2", "files": {"a": None}}
    assert json.loads(upgrade_json(content, "prledger/audit/2", "audit.json")) == expected
    assert upgrade_record(json.loads(content), "prledger/audit/2", "audit.json") == expected
