"""Split a public release between `outputs/` and `private/`, and join the parts for an audit.

`outputs/` holds the payload of the public bundle. `private/` holds the full bundle, and a copy of
each file that `outputs/` omits or holds in a suppressed form.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from prledger.errors import InputError
from prledger.io import layout
from prledger.io.files import compute_sha256
from prledger.io.layout import FULL_BUNDLE_STEM, PRIVATE_DIRECTORY
from prledger.plan import Plan
lazy from prledger.disclosure.bundle import list_public_number_paths
lazy from prledger.publication.opening import Publication, open_publication
lazy from prledger.publication.provenance import Provenance

REWRITTEN_NAMES = (layout.STATS, layout.PROVENANCE)  # these have a public and a full version


def list_withheld_names(plan: Plan) -> list[str]:
    """Return the files that a run builds and `outputs/` must not hold."""
    if not plan.config.is_public_release:
        return []
    public_names = {*list_public_number_paths(plan.config), *plan.simulation_paths}
    return [name for name in plan.list_number_paths() if name not in public_names]


def list_private_names(plan: Plan) -> list[str]:
    """Return the files whose full version is copied to `private/`, under the same path."""
    if not plan.config.is_public_release:
        return []
    # A frozen project reads every script's files from there, those of a public script too.
    return list(dict.fromkeys([*list_withheld_names(plan), *plan.script_paths, layout.STATS]))


def find_frozen_directory(project_directory: Path, dataset: str) -> Path | None:
    """Return the directory whose `outputs/` holds the frozen predictions of `dataset`, if any."""
    directories = (project_directory, project_directory / PRIVATE_DIRECTORY)
    metadata_name = layout.get_metadata_path(dataset)
    return next((path for path in directories if (path / metadata_name).exists()), None)


@contextmanager
def open_publishable_files(plan: Plan, files: Mapping[str, Path]) -> Iterator[Mapping[str, Path]]:
    """Yield the files to publish in the project, given every built file by its published name."""
    if not plan.config.is_public_release:
        yield files
        return
    withheld_names = set(list_withheld_names(plan))
    public_files = {name: path for name, path in files.items() if name not in withheld_names}
    with open_publication(files[layout.BUNDLE], REWRITTEN_NAMES) as bundle:
        yield public_files | {name: bundle.files[name] for name in REWRITTEN_NAMES}


def _find_full_bundle(publication: Publication) -> Path | None:
    """Return the zip in `private/` whose SHA-256 the project's public provenance records."""
    if publication.project is None or layout.PROVENANCE not in publication.files:
        return None
    paths = sorted((publication.project / PRIVATE_DIRECTORY).glob(f"{FULL_BUNDLE_STEM}*.zip"))
    if not paths:
        return None
    try:
        digest = Provenance.read_file(publication.files[layout.PROVENANCE]).full_bundle_sha256
    except OSError, ValueError, InputError:  # the audit reports an unreadable provenance
        return None
    return next((path for path in paths if path.is_file() and compute_sha256(path) == digest), None)


@contextmanager
def include_private_files(publication: Publication) -> Iterator[Publication]:
    """Yield `publication` with the files of its full bundle, if it is a project that has one.

    Every public file is still the project's own, so that an edit of it fails the audit.
    """
    full_bundle_path = _find_full_bundle(publication)
    if full_bundle_path is None:
        yield publication
        return
    public_names = Provenance.read_file(publication.files[layout.PROVENANCE]).files.keys()
    with open_publication(full_bundle_path) as full_bundle:
        private_files = {
            name: path
            for name, path in full_bundle.files.items()
            if name in REWRITTEN_NAMES
            or (name.startswith(layout.OUTPUTS) and name not in public_names)
        }
        yield replace(publication, files=publication.files | private_files, public_part=publication)
