"""Load the values that a manuscript is verified against: a ledger and any supplied results."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from prledger.config.comparison import find_changed_settings
from prledger.config.display_names import get_display_names
from prledger.config.loading import load_config
from prledger.config.project import Config
from prledger.config.tables import merge_script_directions
from prledger.data.locating import list_dataset_files
from prledger.errors import InputError, format_examples
from prledger.io import layout
from prledger.io.files import compute_sha256
from prledger.ledger.measures import MEASURES
from prledger.ledger.schema import Entry, Ledger
from prledger.manuscript.anchors import NUMBER_TOKEN, tokenize_context
from prledger.manuscript.document import Passage
from prledger.manuscript.linker.declared_tables import iter_declared_tables
from prledger.manuscript.linker.generated import GeneratedText
from prledger.manuscript.linker.matching import Linker
from prledger.manuscript.parsers.dispatch import parse_markup
from prledger.manuscript.supplied import read_supplied_entries
from prledger.publication.opening import Publication, open_publication
from prledger.publication.provenance import Provenance
from prledger.scripts.digests import ROLE_PREFIX, find_changed_sources

STOP_WORDS = frozenset({NUMBER_TOKEN, "of", "the", "and", "with", "in", "a"})


@dataclass(frozen=True)
class ReferenceValues:
    """A publication's ledger and config, and the supplied entries.

    `digests` maps "ledger", "bundle" and "supplied" to SHA-256 digests, for the receipt.
    `data_digest` identifies the source data. `is_supplied_outdated` is true if the supplied file
    was given for other data.
    `generated_text` is that of the publication's Markdown documents.
    """

    ledger: Ledger
    config: Config | None
    supplied_entries: dict[str, Entry]
    digests: dict[str, str]
    data_digest: str = ""
    is_supplied_outdated: bool = False
    generated_text: GeneratedText | None = None

    def find_entry(self, entry_id: str) -> Entry | None:
        """Return the ledger entry or supplied entry with this id, if there is one."""
        return self.ledger.by_id.get(entry_id) or self.supplied_entries.get(entry_id)

    @property
    def script_directions(self) -> dict[str, Literal["max", "min"]]:
        """By a script's measure, the end that the declared tables call best."""
        return merge_script_directions(self.config.tables) if self.config else {}

    def build_linker(self, ledger: Ledger | None = None) -> Linker:
        """Return a linker with the config's vocabulary, for `ledger` or else the current ledger."""
        ledger = ledger or self.ledger
        if self.config is None:
            return Linker(ledger, {}, None, self.generated_text)
        positive = self.config.positive
        positive_label = positive if isinstance(positive, str) else None
        cohort_table = self.config.cohort_table
        column_labels = get_display_names(cohort_table.columns if cohort_table else [])
        tables = iter_declared_tables(self.config, ledger, column_labels)
        time_unit = self.config.calendar_unit or self.config.time_unit
        return Linker(
            ledger,
            self.config.vocabulary,
            positive_label,
            self.generated_text,
            lambda: list(tables),
            time_unit,
            column_labels,
        )

    @cached_property
    def subject_words(self) -> set[str]:
        """The words that distinguish one model, data set, subgroup or measure from another."""
        ledger = self.ledger
        words = _find_distinguishing_words(ledger.models.values())
        words |= _find_distinguishing_words(
            f"{dataset} {title}" for dataset, title in ledger.datasets.items()
        )
        words |= _find_distinguishing_words(level for _, level in ledger.groups)
        words |= _find_distinguishing_words(
            name.replace("_", " ") for name in ledger.script_measures
        )
        for measure in MEASURES.values():
            for name in measure.output_names:
                if " " not in name:
                    words.update(tokenize_context(name))
        return words - STOP_WORDS


def _find_distinguishing_words(labels: Iterable[str]) -> set[str]:
    """Return the words that occur in at least one of the labels, but not in all."""
    word_sets = [set(tokenize_context(label)) for label in labels]
    return set.union(*word_sets) - set.intersection(*word_sets) if word_sets else set()


def find_project_directory(manuscript_path: Path) -> Path:
    """Return the manuscript's nearest ancestor with a ledger, or else the working directory."""
    for directory in manuscript_path.resolve().parents:
        if (directory / layout.LEDGER).exists():
            return directory
    return Path()


def load_reference_values(
    publication_path: Path, supplied_path: Path | None = None, *, require_current: bool = True
) -> ReferenceValues:
    """Load a project directory or bundle, and an optional supplied file.

    With `require_current`, raise InputError if the outputs are older than the config or the data.
    """
    with open_publication(
        publication_path, only=(layout.LEDGER, layout.PROVENANCE, ".md")
    ) as publication:
        files = publication.files
        if layout.LEDGER not in files:
            raise InputError(f"{publication_path} has no numbers.json. Run `prledger run` first.")
        ledger = Ledger.from_json(files[layout.LEDGER].read_bytes())
        provenance = None
        if layout.PROVENANCE in files:
            provenance = Provenance.read_file(files[layout.PROVENANCE])
        config = _load_publication_config(publication, provenance, require_current=require_current)
        digests = {"ledger": compute_sha256(files[layout.LEDGER])}
        documents = {
            path: path.read_bytes()
            for name, path in files.items()
            if name.endswith(".md") and name in (provenance.files if provenance else ())
        }
        if bundle_path := publication.archive or files.get(layout.BUNDLE):
            digests["bundle"] = compute_sha256(bundle_path)
    if supplied_path and supplied_path.is_file():
        digests["supplied"] = compute_sha256(supplied_path)
    supplied_entries = read_supplied_entries(supplied_path, ledger) if supplied_path else {}
    return ReferenceValues(
        ledger,
        config,
        supplied_entries,
        digests,
        data_digest=_compute_data_digest(provenance) or digests["ledger"],
        generated_text=GeneratedText(partial(_parse_documents, documents)),
    )


def _parse_documents(documents: Mapping[Path, bytes]) -> Iterator[Passage]:
    """Yield the passages of Markdown or LaTeX files, given the content of each."""
    for path in documents:
        yield from parse_markup(path, documents).passage_spans


def _compute_data_digest(provenance: Provenance | None) -> str | None:
    """Return a digest of the source files and data settings, or None if no file is recorded.

    A project, its full bundle and its public bundle record the same source files.
    """
    recorded_digests = provenance.inputs if provenance else {}
    digests = {
        role: digest
        for role, digest in recorded_digests.items()
        if not role.startswith(ROLE_PREFIX)
    }
    if provenance is None or not digests:
        return None
    content = [digests, sorted(set(_list_data_settings(provenance.settings)))]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _list_data_settings(settings: dict[str, object]) -> list[str]:
    """Return the settings, at any depth, that select the rows or define their outcome or weight."""
    items = []
    for key, value in settings.items():
        if key in ("outcome", "positive", "weight", "where") and value is not None:
            items.append(f"{key}={json.dumps(value, sort_keys=True, default=str)}")
        elif isinstance(value, dict):
            items += _list_data_settings(value)
    return items


def _load_publication_config(
    publication: Publication, provenance: Provenance | None, *, require_current: bool
) -> Config | None:
    """Return the project's config if it must be current, or else the config in the provenance."""
    config, project_directory = None, publication.project
    if require_current and project_directory and (project_directory / "config.yaml").is_file():
        config = load_config(project_directory / "config.yaml")
    if provenance is None:
        return config
    if require_current and (changes := list(_iter_changes(publication, provenance, config))):
        raise InputError(
            f"The outputs are out of date: {format_examples(changes)} changed since they were "
            "made.\nRun `prledger run` first."
        )
    return config or Config(**provenance.settings)


def _iter_changes(
    publication: Publication, provenance: Provenance, config: Config | None
) -> Iterator[str]:
    """Yield the name of each file or setting that differs from the provenance record."""
    if compute_sha256(publication.files[layout.LEDGER]) != provenance.files.get(layout.LEDGER):
        yield layout.LEDGER
    if not (config and publication.project):
        return
    for setting in find_changed_settings(Config(**provenance.settings), config):
        if not setting.startswith("vocabulary"):
            yield f"config.yaml, {setting}"
    if config.frozen:
        return
    for change in find_changed_sources(config, publication.project, provenance.inputs):
        if change.actual_sha256:
            yield change.path
    for dataset in config.datasets:
        input_paths = list_dataset_files(config, dataset, publication.project)
        if any(role in provenance.inputs for role in input_paths):
            for role, path in input_paths.items():
                if path.exists() and compute_sha256(path) != provenance.inputs.get(role):
                    yield path.name
