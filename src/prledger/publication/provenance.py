"""`provenance.json`: the inputs, settings and software that produced a publication."""

import platform
import sys
from typing import Any, Literal

from pydantic import Field, InstanceOf

from prledger import __version__
from prledger.config.project import Config
from prledger.migrations.conventions import PublicationConventions
from prledger.migrations.records import VersionedRecord
from prledger.publication.environment import (
    PYTHON,
    compute_source_digest,
    get_library_versions,
    read_source_files,
)


class Provenance(VersionedRecord):
    """The content of `provenance.json`. It names no directory, user or time.

    Attributes
    ----------
    format
        The schema, whose version is also that of the bundle's layout.
    settings
        The config, without directory names.
    inputs
        The SHA-256 of each source file, by role.
    files
        The SHA-256 of each published file, by its path within the project.
    full_bundle_sha256
        In the public part of a public release only, the SHA-256 of the bundle that has the rows.
    conventions
        How to interpret the publication. It is set by `migrations`, and is never written.
    """

    format: Literal["prledger/provenance/3"] = Field("prledger/provenance/3", alias="schema")
    prledger: str
    source_sha256: str
    python: str
    platform: str
    libraries: dict[str, str]
    settings: dict[str, Any]
    inputs: dict[str, str]
    files: dict[str, str]
    full_bundle_sha256: str | None = Field(default=None, exclude_if=lambda digest: digest is None)
    conventions: InstanceOf[PublicationConventions] = Field(PublicationConventions(), exclude=True)

    @classmethod
    def from_config(
        cls, config: Config, input_digests: dict[str, str], file_digests: dict[str, str]
    ) -> Provenance:
        """Return the provenance of a run of `config` in the current environment."""
        return cls.model_construct(
            prledger=__version__,
            source_sha256=compute_source_digest(read_source_files()),
            python=PYTHON,
            platform=f"{sys.platform} {platform.machine()}",
            libraries=get_library_versions(),
            settings=config.to_shareable_dict(),
            inputs=input_digests,
            files=dict(sorted(file_digests.items())),
        )
