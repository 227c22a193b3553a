"""The bundles and project directories that each release stored."""

import json
import shutil
import zipfile

from tests.support.projects import REPOSITORY_ROOT

RELEASES_DIRECTORY = REPOSITORY_ROOT / "tests/releases"
RELEASES = sorted(path.stem for path in RELEASES_DIRECTORY.glob("*.zip"))


def get_bundle_path(release):
    return RELEASES_DIRECTORY / f"{release}.zip"


def read_released_bytes(release, file_name):
    """Return the content of a file in the `outputs` directory of the release's bundle."""
    with zipfile.ZipFile(get_bundle_path(release)) as archive:
        return archive.read(f"bundle/data/outputs/{file_name}")


def read_released_record(release, file_name):
    return json.loads(read_released_bytes(release, file_name))


def extract_bundle(release, directory):
    """Extract the release's bundle into `directory`, and return the root of the bag."""
    shutil.unpack_archive(get_bundle_path(release), directory)
    return directory / "bundle"


def extract_project(release, directory):
    """Extract the release's project, with its source data, into `directory`, and return that."""
    shutil.unpack_archive(RELEASES_DIRECTORY / f"projects/{release}.zip", directory)
    return directory
