"""`prledger diff`: compare the numbers, inputs, settings and software of two publications."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prledger.config.comparison import flatten_settings
from prledger.errors import InputError
from prledger.io import layout
from prledger.ledger.schema import Ledger
from prledger.publication.opening import open_publication
from prledger.publication.provenance import Provenance


@dataclass(frozen=True)
class Change:
    """A named value that differs. It is None in a publication that lacks it."""

    name: str
    old: Any
    new: Any


@dataclass(frozen=True)
class NumberChange:
    """A ledger entry that differs. Its display is None in a publication that lacks the id."""

    id: str
    old: float | None
    new: float | None
    old_display: str | None
    new_display: str | None
    display_changed: bool


@dataclass(frozen=True)
class Diff:
    """The differences between two publications. `inputs` compares the source files' digests."""

    numbers: list[NumberChange]
    inputs: list[Change]
    settings: list[Change]
    software: list[Change]

    def __str__(self) -> str:
        """Return the differences as `prledger diff` prints them."""
        sections = {
            "Numbers that changed as displayed": [
                f"{change.id}: {change.old_display or 'absent'} -> {change.new_display or 'absent'}"
                for change in self.numbers
                if change.display_changed
            ],
            "Numbers that changed but display the same": [
                f"{change.id}: {change.old} -> {change.new}, still {change.new_display}"
                for change in self.numbers
                if not change.display_changed
            ],
            "Inputs that differ": [
                f"{change.name}: SHA-256 {change.old!s:.12} -> {change.new!s:.12}"
                for change in self.inputs
            ],
            "Settings that differ": [
                f"{change.name}: {change.old} -> {change.new}" for change in self.settings
            ],
            "Software that differs": [
                f"{change.name}: {change.old!s:.12} -> {change.new!s:.12}"
                for change in self.software
            ],
        }
        lines = [] if self.numbers else ["No number changed."]
        for title, rows in sections.items():
            if rows:
                lines += [f"{title} ({len(rows)}):", *(f"  {row}" for row in rows)]
        return "\n".join(lines)


def _read_records(path: Path) -> tuple[Ledger, Provenance]:
    """Read the ledger and the provenance of the publication at `path`, without auditing it."""
    file_names = (layout.LEDGER, layout.PROVENANCE)
    with open_publication(path, file_names) as publication:
        for name in file_names:
            if name not in publication.files:
                raise InputError(f"{path} has no {Path(name).name}. Run `prledger run` first.")
        ledger = Ledger.from_json(publication.files[layout.LEDGER].read_bytes())
        return ledger, Provenance.read_file(publication.files[layout.PROVENANCE])


def _list_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Change]:
    return [
        Change(name, old.get(name), new.get(name))
        for name in {**old, **new}
        if old.get(name) != new.get(name)
    ]


def _list_number_changes(old_ledger: Ledger, new_ledger: Ledger) -> list[NumberChange]:
    old_entries = {entry.id: (entry.value, entry.display) for entry in old_ledger.numbers}
    new_entries = {entry.id: (entry.value, entry.display) for entry in new_ledger.numbers}
    number_changes = []
    for change in _list_changes(old_entries, new_entries):
        old_value, old_display = change.old or (None, None)
        new_value, new_display = change.new or (None, None)
        display_changed = old_display != new_display
        number_changes.append(
            NumberChange(
                change.name, old_value, new_value, old_display, new_display, display_changed
            )
        )
    return number_changes


def _get_software_versions(provenance: Provenance) -> dict[str, str]:
    return {
        "prledger": provenance.prledger,
        "source": provenance.source_sha256,
        "python": provenance.python,
        **provenance.libraries,
    }


def diff_publications(old_path: Path, new_path: Path) -> Diff:
    """Compare two publications, each of which is a project directory or a bundle."""
    old_ledger, old = _read_records(old_path)
    new_ledger, new = _read_records(new_path)
    return Diff(
        numbers=_list_number_changes(old_ledger, new_ledger),
        inputs=_list_changes(old.inputs, new.inputs),
        settings=_list_changes(flatten_settings(old.settings), flatten_settings(new.settings)),
        software=_list_changes(_get_software_versions(old), _get_software_versions(new)),
    )
