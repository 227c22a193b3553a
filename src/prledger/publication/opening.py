"""Open a publication, whether it is a project directory, an unzipped bundle or a zip."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from prledger.errors import InputError
from prledger.io import layout
from prledger.io.archive import open_zip
from prledger.io.files import IGNORED_FILE_NAME, list_files

MIB = 2**20
UNLIMITED_BYTES = 2**62  # only the archive's limits apply
MAX_BYTES_BY_SUFFIX = {".svg": 16 * MIB, ".pdf": 16 * MIB, ".csv": UNLIMITED_BYTES}
DEFAULT_MAX_BYTES = 512 * MIB
BAG_MARKERS = ("bagit.txt", "manifest-sha256.txt")


def _validate_file(name: str, path: Path) -> None:
    """Reject a file that is not safe to parse."""
    if not path.is_file():
        raise InputError(f"{name} is not a regular file.")
    default_limit = UNLIMITED_BYTES if name == layout.BUNDLE else DEFAULT_MAX_BYTES
    limit = MAX_BYTES_BY_SUFFIX.get(path.suffix, default_limit)
    if path.stat().st_size > limit:
        raise InputError(f"{name} is larger than the limit of {limit // MIB} MiB.")
    # Removing null bytes finds the declaration in UTF-16 and UTF-32 too.
    if path.suffix == ".svg" and b"<!ENTITY" in path.read_bytes().replace(b"\0", b""):
        raise InputError(f"{name} declares XML entities, which are not allowed.")


@dataclass(frozen=True)
class Publication:
    """The files of a publication. The constructor rejects any that is not safe to parse.

    Attributes
    ----------
    files
        The published files, by their paths within the project.
    tags
        A bag's tag files, such as its manifests, by name. Empty unless this is a bag.
    project
        The directory of the user's config and source data, if it is available.
    archive
        The zip that the files were extracted from, if any.
    public_part
        If `files` include some of a project's full bundle, the project without them.
    """

    files: dict[str, Path]
    tags: dict[str, Path] = field(default_factory=dict)
    project: Path | None = None
    archive: Path | None = None
    public_part: Publication | None = None

    def __post_init__(self) -> None:
        """Validate every file."""
        for name, path in [*self.files.items(), *self.tags.items()]:
            _validate_file(name, path)

    @property
    def is_bag(self) -> bool:
        """Whether this is a bundle, zipped or not."""
        return bool(self.tags)

    def has_project_file(self, name: str) -> bool:
        """Return whether the project directory is available and contains `name`."""
        return self.project is not None and (self.project / name).exists()


def _list_published_files(directory: Path, prefix: str = "") -> dict[str, Path]:
    return {
        prefix + name: path
        for name, path in list_files(directory).items()
        if not IGNORED_FILE_NAME.search(name)
    }


def _find_bag(directory: Path, archive: Path | None) -> Publication | None:
    """Return the outermost bag in `directory`. A file outside it becomes an extra tag file."""
    files = _list_published_files(directory)
    marker_names = [name for name in files if name.endswith(BAG_MARKERS)]
    if not marker_names:
        return None
    bag_prefix = min((name[: name.rfind("/") + 1] for name in marker_names), key=len)
    payload_prefix = f"{bag_prefix}data/"
    payload, tags = {}, {}
    for name, path in files.items():
        if name.startswith(payload_prefix):
            payload[name.removeprefix(payload_prefix)] = path
        elif name.startswith(bag_prefix):
            tags[name.removeprefix(bag_prefix)] = path
        else:
            tags[f"../{name}"] = path
    return Publication(payload, tags, archive=archive)


def _find_in_directory(directory: Path) -> Publication | None:
    """Recognise a bag, a project, an `outputs` directory, or the parent of an unzipped bundle."""
    if any((directory / name).exists() for name in BAG_MARKERS):
        if (directory / "data" / ".prledger").exists():
            raise InputError(
                f"{directory} was regenerated in place, so it is no longer the bundle as shipped.\n"
                f"Use the zip for that, or {directory / 'data'} for the regenerated project."
            )
        return _find_bag(directory, None)
    if (directory / layout.OUTPUTS).is_dir():
        files = _list_published_files(directory / layout.OUTPUTS, layout.OUTPUTS)
        files |= _list_published_files(directory / layout.SIMULATED, layout.SIMULATED)
        return Publication(files, project=directory)
    if (directory / Path(layout.LEDGER).name).exists():
        if directory.resolve().name == "outputs" and (directory / "../config.yaml").exists():
            return _find_in_directory(directory.resolve().parent)
        return Publication(_list_published_files(directory, layout.OUTPUTS))
    return _find_in_directory(directory / "bundle") if (directory / "bundle").is_dir() else None


def _require_publication(publication: Publication | None, path: Path) -> Publication:
    if publication is None:
        raise InputError(
            f"{path} holds no prledger publication.\n"
            "Give a project directory after `prledger run`, or a bundle.zip."
        )
    return publication


@contextmanager
def open_publication(path: Path, only: tuple[str, ...] = ("",)) -> Iterator[Publication]:
    """Yield the publication at `path`. A zip is extracted into a temporary directory.

    Of a zip, only the files whose names end with one of `only` are extracted.
    """
    if not path.is_file():
        yield _require_publication(_find_in_directory(path), path)
        return
    with tempfile.TemporaryDirectory(prefix="prledger-") as temporary_directory:
        with open_zip(path) as archive:
            names = [name for name in archive.namelist() if name.endswith((*only, "bagit.txt"))]
            archive.extractall(temporary_directory, names)
        yield _require_publication(_find_bag(Path(temporary_directory), path), path)
