"""The bundle of a public release. It contains only the files listed here, never a new one."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from prledger.config.project import Config
from prledger.disclosure.scripts import list_public_script_paths
from prledger.io import layout
from prledger.io.files import compute_sha256
from prledger.ledger.measures import Statistic
from prledger.ledger.schema import write_stats
from prledger.publication.bundle import write_bundle
from prledger.publication.provenance import Provenance
from prledger.publication.reader import PublicationReader


def list_public_number_paths(config: Config) -> list[str]:
    """Return the files of numbers that a public bundle contains."""
    points_paths = map(layout.get_points_path, config.evaluated_datasets)
    return [layout.STATS, layout.LEDGER, *points_paths, *list_public_script_paths(config)]


def list_public_paths(config: Config, rendered_paths: Iterable[str]) -> set[str]:
    """Return every file that a public bundle's provenance lists.

    `rendered_paths` are rendered from the ledger and the curve data alone, so they reveal no more.
    """
    return {*list_public_number_paths(config), *layout.FROM_LEDGER, layout.AUDIT, *rendered_paths}


def build_public_provenance(
    provenance: Provenance,
    public_paths: Iterable[str],
    stats_sha256: str,
    full_bundle_sha256: str | None,
) -> Provenance:
    """Return the provenance of a public bundle, given that of the full publication.

    `stats_sha256` is the digest of the public stats.csv, the only file that differs between them.
    """
    digests = {name: provenance.files[name] for name in sorted(public_paths)}
    digests[layout.STATS] = stats_sha256
    changes = {"files": digests, "full_bundle_sha256": full_bundle_sha256}
    return provenance.model_copy(update=changes)


def write_public_bundle(
    bundle_path: Path,
    files: Mapping[str, Path],
    rendered_paths: Iterable[str],
    full_bundle_path: Path,
) -> None:
    """Write a bundle without rows, which records the SHA-256 of the full bundle.

    Its stats.csv has the ledger's rounded and suppressed values, not the full bundle's exact ones.
    """
    reader = PublicationReader(files)
    public_paths = sorted(list_public_paths(reader.config, rendered_paths))
    statistics = [Statistic(entry.about, entry.value) for entry in reader.ledger.numbers]
    with TemporaryDirectory(dir=bundle_path.parent) as directory:
        stats_path, provenance_path = Path(directory, "stats"), Path(directory, "provenance")
        write_stats(stats_path, statistics)
        provenance = build_public_provenance(
            reader.provenance,
            public_paths,
            compute_sha256(stats_path),
            compute_sha256(full_bundle_path),
        )
        provenance.write_file(provenance_path)
        public_files = {name: files[name] for name in public_paths}
        public_files |= {layout.STATS: stats_path, layout.PROVENANCE: provenance_path}
        write_bundle(bundle_path, public_files, provenance)
