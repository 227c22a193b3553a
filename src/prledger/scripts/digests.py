"""The digests of scripts and their inputs, as `provenance.json` lists them among its inputs."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from prledger.config.project import Config
from prledger.config.script_paths import share_script_paths
from prledger.config.scripts import Script
from prledger.scripts.execution import compute_input_digest
from prledger.scripts.record import ScriptRecord

ROLE_PREFIX = "script "  # no data set's role has a space before its first dot


class SourceChange(NamedTuple):
    """A script or input, by its path in the config. `actual_sha256` is None if it is absent."""

    path: str
    expected_sha256: str
    actual_sha256: str | None


def _list_roles(key: str, script: Script) -> list[str]:
    """Return the role of the script and of each input, such as "script timing: logs/times.csv"."""
    settings = share_script_paths(script.model_dump())
    return [f"{ROLE_PREFIX}{key}: {path}" for path in (settings["script"], *settings["inputs"])]


def collect_script_digests(config: Config, records: Mapping[str, ScriptRecord]) -> dict[str, str]:
    """Return the SHA-256 that `records` have for each script and input, by role."""
    return {
        role: digest
        for key, record in records.items()
        for role, digest in zip(
            _list_roles(key, config.scripts[key]),
            (record.script_sha256, *record.input_sha256),
            strict=True,
        )
    }


def find_changed_sources(
    config: Config, project_directory: Path, recorded_digests: Mapping[str, str]
) -> Iterator[SourceChange]:
    """Yield each script or input that is absent, or differs from `recorded_digests` by role.

    A path without a recorded digest is a changed setting, and is not yielded.
    """
    for key, script in config.scripts.items():
        for role, name in zip(
            _list_roles(key, script), (script.script, *script.inputs), strict=True
        ):
            if role in recorded_digests:
                path = project_directory / name
                digest = compute_input_digest(path) if path.exists() else None
                if digest != recorded_digests[role]:
                    yield SourceChange(name, recorded_digests[role], digest)
