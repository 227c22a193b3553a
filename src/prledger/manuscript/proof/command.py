"""`prledger check PROOF.pdf`: locate the manuscript, compare the proof with it and report."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from prledger.auditing.results import EXIT_STATUSES, Verdict
from prledger.errors import InputError
from prledger.io import layout
from prledger.io.files import compute_sha256
from prledger.ledger.schema import Ledger
from prledger.manuscript.links import get_links_path, read_links_file
from prledger.manuscript.parsers.dispatch import MARKUP_SUFFIXES, is_proof, read_manuscript
from prledger.manuscript.proof.comparison import compare_passages
from prledger.manuscript.proof.findings import Finding
from prledger.manuscript.reference_values import find_project_directory, load_reference_values

LINKS_SUFFIX = ".links.yaml"


@dataclass(frozen=True)
class ProofReport:
    """The result of comparing a proof. The field names are keys of `check --json`.

    Attributes
    ----------
    equal_count
        The count of the manuscript's numbers that the proof has unchanged.
    gaps
        A message for each part of either document that could not be read.
    receipt
        The SHA-256 digest of each input.
    figure_page_count
        The count of pages with text inside a figure, which is not compared.
    """

    equal_count: int
    findings: list[Finding]
    gaps: list[str]
    receipt: dict[str, str]
    figure_page_count: int

    @property
    def verdict(self) -> Verdict:
        """One of "passed", "failed" and "incomplete"."""
        if any(finding.status == "wrong" for finding in self.findings):
            return "failed"
        return "incomplete" if self.findings or self.gaps else "passed"

    @property
    def exit_status(self) -> int:
        """The process exit status for the verdict."""
        return EXIT_STATUSES[self.verdict]

    def as_json(self) -> dict[str, Any]:
        """Return the data that `check --json` prints."""
        header = {"schema": "prledger/proof/1", "verdict": self.verdict, "ok": not self.exit_status}
        return header | asdict(self)

    def __str__(self) -> str:
        """Format the findings in order of severity, then the receipt and the verdict."""
        wrong_count = sum(finding.status == "wrong" for finding in self.findings)
        figure_note = (
            f"Not compared: the text inside figures ({self.figure_page_count} of the pages)."
        )
        return "\n".join(
            [
                *map(str, sorted(self.findings, key=lambda finding: finding.status)),
                *(f"SHA-256 of {name}: {digest}" for name, digest in self.receipt.items()),
                f"Check {self.verdict.upper() if self.exit_status else self.verdict}: "
                f"{self.equal_count} numbers equal to the manuscript's, {wrong_count} wrong, "
                f"{len(self.findings) - wrong_count} not checked.",
                *([figure_note] if self.figure_page_count else []),
                *(f"Not verified: {message}" for message in self.gaps),
            ]
        )


def check_proof(
    paths: Sequence[Path],
    manuscript_path: Path | None,
    against_path: Path | None = None,
    links_path: Path | None = None,
) -> ProofReport | None:
    """Compare the proof in `paths` with its manuscript, or return None if no option names one.

    The manuscript is `manuscript_path`, or `against_path` if that is a manuscript, or the file
    that `links_path` belongs to. Any other `against_path` is the publication for macro values.
    """
    if not manuscript_path and against_path and _is_manuscript(against_path):
        manuscript_path, against_path = against_path, None
    if not manuscript_path and links_path and any(map(is_proof, paths)):
        manuscript_path = _find_linked_manuscript(links_path)
    if not manuscript_path:
        return None
    if len(paths) != 1 or not is_proof(paths[0]) or is_proof(manuscript_path):
        raise InputError(
            "One PDF proof is compared with one Markdown, Quarto, LaTeX or Word manuscript.\n"
            "Run: prledger check PROOF.pdf --manuscript PAPER"
        )
    manuscript, proof = read_manuscript(manuscript_path), read_manuscript(paths[0])
    ledger = None
    if manuscript.macro_references:
        ledger = _load_ledger(manuscript_path, against_path, links_path)
    equal_count, findings = compare_passages(manuscript, proof.passages, ledger)
    gaps = [*manuscript.parse_errors, *proof.parse_errors]
    if not equal_count:
        gaps.append(f"no number of {manuscript_path.name} was found in {paths[0].name}.")
    receipt = {str(path): compute_sha256(path) for path in [*proof.paths, *manuscript.paths]}
    figure_pages = {passage.heading for passage in proof.passages if passage.kind == "figure"}
    return ProofReport(equal_count, findings, gaps, receipt, len(figure_pages))


def _is_manuscript(path: Path) -> bool:
    """Return whether `path` has the suffix of a manuscript and is not a project directory."""
    return path.suffix.lower() in (*MARKUP_SUFFIXES, ".docx") and not path.is_dir()


def _find_linked_manuscript(links_path: Path) -> Path:
    """Return the manuscript whose links file is `links_path`, or raise InputError."""
    path = links_path.parent / links_path.name.removesuffix(LINKS_SUFFIX)
    if path == links_path or not path.is_file():
        raise InputError(
            f"The manuscript that {links_path} belongs to was not found.\n"
            "A proof is compared with its manuscript. Name it with --manuscript PAPER."
        )
    return path


def _load_ledger(
    manuscript_path: Path, publication_path: Path | None, links_path: Path | None
) -> Ledger | None:
    """Load the ledger of `publication_path`, the links file or the enclosing project, if any."""
    links_path = links_path or get_links_path(manuscript_path)
    if not publication_path and links_path.exists():
        against = read_links_file(links_path).against
        publication_path = links_path.parent / against if against else None
    if not publication_path:
        publication_path = find_project_directory(manuscript_path)
        if not (publication_path / layout.LEDGER).exists():
            return None
    return load_reference_values(publication_path).ledger
