"""The bundle is a valid bag, regenerates itself, and holds nothing private."""

import getpass
import json
import shutil
import sys
import zipfile

import bagit
import jsonschema
import pytest

import prledger
from prledger.ledger.schema import Ledger
from tests.support.forgery import edit_file, make_replacement, unzip_bundle
from tests.support.projects import (
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    ONE_CORE,
    build_project,
    hash_files,
    read_ledger,
    run_cli,
    run_command,
    write_project,
)


def test_bagit_and_sha256sum_accept_the_bundle(demo, tmp_path, program):
    assert bagit.Bag(str(unzip_bundle(demo, tmp_path))).validate()
    assert (
        run_command(program("sha256sum"), "-c", "bundle.zip.sha256", cwd=demo / "outputs").status
        == 0
    )


def test_the_ledger_meets_its_schema(rich):
    ledger, schema = (
        json.loads((rich / f"outputs/numbers{infix}.json").read_bytes())
        for infix in ("", ".schema")
    )
    assert schema == Ledger.model_json_schema(), "run `make docs`"
    jsonschema.validate(ledger, schema)
    del ledger["numbers"][0]["display"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(ledger, schema)


def test_an_honest_project_passes_every_check_and_is_left_unchanged(rich):
    digests = hash_files(rich)
    assert {check.status for check in prledger.audit(rich).checks} == {"pass"}
    assert hash_files(rich) == digests


@pytest.mark.parametrize("zip_root", ["", "bundle"])
def test_a_rezipped_bundle_passes_but_has_another_checksum(demo, tmp_path, zip_root):
    (unzip_bundle(demo, tmp_path / "a") / "data/.DS_Store").write_bytes(b"ignored")
    rezipped_path = shutil.make_archive(tmp_path / "rezipped", "zip", tmp_path / "a" / zip_root)
    checksum = (demo / "outputs/bundle.zip.sha256").read_text().split()[0]
    report = prledger.audit(rezipped_path, checksum.upper())
    assert [check.name for check in report.checks if check.status != "pass"] == ["checksum"]


def test_the_audit_needs_no_snakemake(demo):
    checksum = (demo / "outputs/bundle.zip.sha256").read_text().split()[0]
    code = "import sys; sys.modules['snakemake'] = None;"
    code += "from prledger.cli import main; sys.exit(main())"
    result = run_command(
        sys.executable,
        "-c",
        code,
        "audit",
        demo / "outputs/bundle.zip",
        "--sha256",
        checksum,
        env=ONE_CORE,
    )
    assert (result.status, result.stderr) == (0, "")


def test_a_bundle_regenerates_itself_from_its_own_source(demo, tmp_path):
    payload = unzip_bundle(demo, tmp_path) / "data"
    for name in ("figure.png", "figure.svg", "numbers.json", "stats.csv"):
        (payload / "outputs" / name).unlink()
    result = run_command(sys.executable, "regenerate.py", cwd=payload)
    assert result.status == 0, result.stderr
    assert hash_files(payload / "outputs") == hash_files(demo / "outputs")


def test_a_users_bundle_holds_nothing_private_and_needs_none_of_their_files(rich, tmp_path):
    config = (
        (rich / "config.yaml").read_text().replace("training_data: true", "training_data: false")
    )
    config = config.split("intervals:")[0].replace(": test.csv", f": {rich / 'test.csv'}")
    files = {path.name: path.read_bytes() for path in rich.glob("*.csv")}
    payload = (
        unzip_bundle(
            build_project(tmp_path / "project", config + "figure: {formats: [svg]}\n", files),
            tmp_path,
        )
        / "data"
    )
    payload_bytes = b"".join(path.read_bytes() for path in payload.rglob("*") if path.is_file())
    for private_text in (
        "secret-",
        "hidden-",
        "private note",
        str(rich.parent),
        f"/{getpass.getuser()}/",
    ):
        assert private_text.encode() not in payload_bytes
    assert not (payload / "outputs/training.csv").exists()
    report = prledger.audit(payload.parent)
    assert report.verdict == "passed"
    assert not {check.name for check in report.checks} & {"refit", "source data"}
    assert any("training data" in description for description in report.trusted)
    assert report.numbers["trust"] == list(read_ledger(payload, "check").values()).count("source")
    (payload / "outputs/numbers.json").unlink()
    assert run_cli("run", payload).status == 0
    assert read_ledger(payload) == read_ledger(tmp_path / "project")


def test_the_r_script_confirms_an_honest_bundle_and_no_other(rich, tmp_path, program):
    payload = unzip_bundle(rich, tmp_path) / "data"
    result = run_command(program("Rscript"), "verify.R", cwd=payload)
    assert (result.status, result.stdout.count("ok ")) == (0, 18), result.stdout + result.stderr
    edit_file(payload / "outputs/predictions/test.csv", make_replacement("\n0,", "\n1,"))
    assert run_command(program("Rscript"), payload / "verify.R").status == 1


def write_members(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, chunks in members.items():
            with archive.open(name, "w") as member:
                member.writelines(chunks)


BAG_MEMBERS = {"bagit.txt": [b""]}
UNSAFE_ARCHIVES = {
    "parent directory": ({"../escape": [b"x"]}, "points outside"),
    "absolute path": ({"/escape": [b"x"]}, "points outside"),
    "expansion": ({"zeros": [bytes(2**20)] * 140}, "beyond the limit"),
    "large xml": (
        BAG_MEMBERS | {"data/outputs/figure.svg": [b" " * 2**20] * 17},
        "larger than the limit",
    ),
    "entities": (
        BAG_MEMBERS | {"data/outputs/figure.svg": [b'<!DOCTYPE a [<!ENTITY b "c">]>']},
        "entities",
    ),
    "truncated": (None, "cannot be unzipped"),
}


@pytest.mark.parametrize(("members", "message"), UNSAFE_ARCHIVES.values(), ids=UNSAFE_ARCHIVES)
def test_a_broken_archive_is_rejected_under_a_memory_cap(demo, tmp_path, members, message):
    resource = pytest.importorskip("resource")
    path = tmp_path / "bad.zip"
    if members:
        write_members(path, members)
    else:
        path.write_bytes((demo / "outputs/bundle.zip").read_bytes()[:-300])
    result = run_command(
        "prledger",
        "audit",
        path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**28,) * 2),
    )
    assert result.status == 2
    assert message in result.stderr


def test_diff_lists_changed_numbers_inputs_and_settings(tmp_path):
    rows = MINIMAL_CSV + "".join(f"{index % 2},{index / 1000}\n" for index in range(500))
    old_bundle = shutil.copy(
        build_project(tmp_path / "project", MINIMAL_CONFIG, {"test.csv": rows})
        / "outputs/bundle.zip",
        tmp_path,
    )
    assert run_cli("diff", old_bundle, tmp_path / "project").status == 0
    write_project(
        tmp_path / "project", MINIMAL_CONFIG | {"title": "Corrected"}, {"test.csv": rows + "0,0\n"}
    )
    failed_files = {failure.file for failure in prledger.audit(tmp_path / "project").failures}
    assert failed_files >= {"config.yaml", "test.csv"}
    run_cli("run", tmp_path / "project")
    differences = json.loads(run_cli("diff", old_bundle, tmp_path / "project", "--json").stdout)
    numbers = {change["id"]: change for change in differences["numbers"]}
    assert (numbers["n_test"]["old"], numbers["n_test"]["new"]) == (504, 505)
    assert numbers["n_test"]["display_changed"]
    assert not numbers["s_ap_se"]["display_changed"]
    assert "n_positive" not in numbers
    assert [change["name"] for change in differences["inputs"] + differences["settings"]] == [
        "test.file",
        "title",
    ]
