import pytest

from prledger.errors import InputError
from prledger.publication.opening import open_publication
from tests.support.releases import extract_bundle, extract_project, get_bundle_path


def list_file_names(path):
    with open_publication(path) as publication:
        return set(publication.files), set(publication.tags)


def test_a_zip_its_bag_and_the_bags_parent_hold_the_same_files(tmp_path):
    bag = extract_bundle("0.2.0", tmp_path)
    (bag / "data/outputs/.DS_Store").write_bytes(b"")
    file_names, tag_names = list_file_names(get_bundle_path("0.2.0"))
    assert list_file_names(bag) == list_file_names(tmp_path) == (file_names, tag_names)
    assert {"outputs/numbers.json", "config.yaml"} <= file_names
    assert tag_names == {
        "bagit.txt",
        "bag-info.txt",
        "manifest-sha256.txt",
        "tagmanifest-sha256.txt",
    }


def test_an_outputs_directory_belongs_to_a_project_only_beside_a_config(tmp_path):
    outputs = extract_project("0.2.0", tmp_path) / "outputs"
    with open_publication(outputs) as publication:
        assert publication.project == tmp_path.resolve()
    (tmp_path / "config.yaml").unlink()
    with open_publication(outputs) as publication:
        assert publication.project is None
        assert "outputs/numbers.json" in publication.files


def test_an_empty_directory_is_rejected(tmp_path):
    with pytest.raises(InputError, match="holds no prledger publication"):
        list_file_names(tmp_path)


def test_metadata_and_lock_files_are_not_part_of_a_publication(tmp_path):
    project = extract_project("0.2.0", tmp_path)
    file_names, _ = list_file_names(project)
    for name in ("Desktop.ini", "points/Thumbs.db", "~$table.docx", ".~lock.stats.csv#", "my.ini"):
        (project / "outputs" / name).write_bytes(b"")
    assert list_file_names(project)[0] == file_names | {"outputs/my.ini"}
