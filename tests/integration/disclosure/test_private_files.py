"""With `rows: false`, `outputs/` is the public release, and the rows are in `private/` only."""

import shutil
import zipfile

import pytest

from tests.integration.disclosure.test_release import simulate_rows
from tests.support.projects import MINIMAL_CONFIG, build_project, hash_files, run_cli, run_command

CONFIG = MINIMAL_CONFIG | {"operating_point": {"rule": "fixed", "value": 0.5}}
PUBLIC_CONFIG = CONFIG | {"bundle": {"rows": False}}
FILES = {"test.csv": simulate_rows(3)[["y", "s"]]}
ROW_LEVEL_NAMES = ["predictions/test.csv", "curves.csv", "decisions/s.json", "stats.csv"]


@pytest.fixture(scope="module")
def switched_project(tmp_path_factory):
    """A project that published rows, had curves.csv edited, and then set `rows: false`.

    Its earlier outputs are in the sibling directory `earlier`.
    """
    directory = build_project(tmp_path_factory.mktemp("switched") / "project", CONFIG, FILES)
    shutil.copytree(directory / "outputs", directory.parent / "earlier")
    with (directory / "outputs/curves.csv").open("a") as stream:
        stream.write("my note\n")
    return build_project(directory, PUBLIC_CONFIG, None)


@pytest.fixture
def project_copy(switched_project, tmp_path):
    return shutil.copytree(switched_project, tmp_path / "project")


def test_outputs_hold_exactly_the_public_bundles_files(switched_project, tmp_path):
    shutil.unpack_archive(switched_project / "outputs/bundle.zip", tmp_path)
    digests = hash_files(switched_project / "outputs")
    del digests["bundle.zip"], digests["bundle.zip.sha256"]
    assert digests == hash_files(tmp_path / "bundle/data/outputs")
    assert digests.keys() & ROW_LEVEL_NAMES == {"stats.csv"}


def test_switching_loses_no_row_level_file_and_no_edit(switched_project):
    earlier_digests = hash_files(switched_project.parent / "earlier")
    private_digests = hash_files(switched_project / "private/outputs")
    for name in ROW_LEVEL_NAMES:
        assert private_digests[name] == earlier_digests[name], name
    (backup_path,) = (switched_project / "private/edited-outputs").iterdir()
    assert backup_path.read_text().endswith("my note\n")


def test_git_stages_only_the_config_the_source_and_outputs(project_copy, program):
    run_command(program("git"), "init", cwd=project_copy)
    names = run_command("git", "ls-files", "--others", "--exclude-standard", cwd=project_copy)
    top_level_names = {name.partition("/")[0] for name in names.stdout.split()}
    assert top_level_names == {"config.yaml", "test.csv", "outputs"}


def test_the_audit_recomputes_only_if_the_full_bundle_is_present(project_copy):
    assert run_cli("audit", project_copy).status == 0
    (project_copy / "private/bundle.full.zip").write_bytes(b"another file")
    result = run_cli("audit", project_copy)
    assert (result.status, "were not recomputed" in result.stdout) == (3, True)


@pytest.mark.parametrize("name", ["stats.csv", "predictions/test.csv"])
def test_the_audit_fails_if_a_private_file_is_in_outputs(project_copy, name):
    (project_copy / "outputs" / name).parent.mkdir(exist_ok=True)
    shutil.copyfile(project_copy / "private/outputs" / name, project_copy / "outputs" / name)
    result = run_cli("audit", project_copy)
    assert (result.status, f"outputs/{name}" in result.stdout) == (1, True)


def test_a_rerun_does_nothing_and_a_manuscript_links_to_the_project(switched_project, tmp_path):
    assert not run_cli("run", switched_project).steps
    paper = tmp_path / "paper.md"
    paper.write_text("The test set had 400 patients.\n")
    assert run_cli("link", paper, "--against", switched_project).status == 0
    assert run_cli("check", paper, "--against", switched_project).status == 0
    assert run_cli("update", paper, "--against", switched_project).status == 0


def test_a_frozen_project_reruns_after_its_rows_have_left_outputs(switched_project, tmp_path):
    with zipfile.ZipFile(switched_project / "private/bundle.full.zip") as archive:
        archive.extractall(tmp_path)
    directory = build_project(tmp_path / "bundle/data", None, None)
    assert not (directory / "outputs/predictions").exists()
    shutil.rmtree(directory / ".prledger")
    build_project(directory, None, None)
    assert hash_files(directory / "outputs") == hash_files(switched_project / "outputs")
