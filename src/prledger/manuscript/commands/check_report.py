"""The report of `prledger check`: each number's status, the coverage and the verdict."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any, get_args

from prledger.auditing.results import EXIT_STATUSES, Verdict
from prledger.manuscript.findings import Finding, Findings
from prledger.manuscript.links import NOT_OURS
from prledger.manuscript.resolution import NumberResolution, Status
from prledger.manuscript.supplied import is_supplied

STATUSES: tuple[Status, ...] = get_args(Status)
NOTHING_VERIFIED = "no number was compared with a reference value."


@dataclass(frozen=True)
class Category:
    """One count of the verdict line. `is_compared` if its numbers agree with a reference value."""

    label: str
    is_compared: bool = False
    shows_zero: bool = False


CATEGORIES = {
    "verified": Category("verified", is_compared=True, shows_zero=True),
    "inserted": Category("inserted by macro", is_compared=True),
    "script": Category("from your scripts and not recomputed", is_compared=True),
    "supplied": Category("supplied and not audited", is_compared=True),
    "unverified": Category("of your own unverified", shows_zero=True),
    "acknowledged": Category("not ours", shows_zero=True),
    "not checked": Category("not checked"),
    "stale": Category("stale"),
    "wrong": Category("wrong"),
}


@dataclass(frozen=True)
class ClaimReport:
    """The report on one number. The field names are keys of `check --json`.

    `display` is the entry's formatted value. `line` is None for Word and PDF, whose `place` gives
    the section heading or the page. `script` is the key of the script that produced the entry.
    """

    file: str
    line: int | None
    place: str
    typed: str
    status: Status
    id: str | None
    display: str | None
    supplied: bool
    script: str | None
    reason: str | None
    context: str

    @classmethod
    def from_resolution(cls, resolution: NumberResolution) -> ClaimReport:
        """Build the report on a resolved numeral."""
        numeral, link, entry = resolution.numeral, resolution.link, resolution.entry
        return cls(
            file=str(numeral.passage.path),
            line=numeral.line_number,
            place=numeral.location,
            typed=numeral.text,
            status=resolution.status,
            id=entry.id if entry else None,
            display=entry.display if entry else None,
            supplied=entry is not None and is_supplied(entry),
            script=entry.script if entry else None,
            reason=resolution.reason,
            context=" ".join(filter(None, [link.cell_label, link.before, link.typed, link.after])),
        )

    @property
    def category(self) -> str:
        """The key of `CATEGORIES` under which the number is counted."""
        if self.status != "right":
            return self.status
        return "supplied" if self.supplied else "script" if self.script else "verified"

    def __str__(self) -> str:
        """Format one line, and the context too if the number needs attention."""
        is_audited = self.category == "verified"
        detail = {
            "right": self.id if is_audited else f"{self.id}, {CATEGORIES[self.category].label}",
            "acknowledged": NOT_OURS,
            "unverified": "your own, with no reference value",
            "not checked": self.reason,
            "stale": f"{self.id} is now {self.display}",
            "wrong": f"{self.id} is {self.display}",
        }[self.status]
        summary = f"{self.place}: {self.status}: {self.typed} ({detail})"
        if self.status in ("right", "acknowledged", "unverified"):
            return summary
        return f"{summary}\n    ...{self.context}..."


@dataclass(frozen=True)
class ExclusionReport:
    """Digits that state no result. The field names are keys of `check --json`."""

    file: str
    line: int | None
    typed: str
    reason: str


@dataclass
class CheckReport:
    """The result of `check`. The field names are keys of `check --json`.

    Attributes
    ----------
    gaps
        A message for each part that could not be read or found.
    receipt
        The SHA-256 digest of each input.
    remedies
        The commands to run next.
    coverage
        The checked and total counts of items other than numbers, by plural noun.
    audits
        The verdict of the audit of each bundle's numbers, by path.
    macro_count
        The number of macro calls that insert a value that prledger computed.
    script_macro_count
        The number of macro calls that insert a script's value.
    """

    claims: list[ClaimReport] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    receipt: dict[str, str] = field(default_factory=dict)
    remedies: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    coverage: dict[str, tuple[int, int]] = field(default_factory=dict)
    audits: dict[str, str] = field(default_factory=dict)
    excluded: list[ExclusionReport] = field(default_factory=list)
    macro_count: int = 0
    script_macro_count: int = 0

    def add_findings(self, findings: Findings) -> None:
        """Append the problems of one check, and add its counts to `coverage`."""
        self.findings += findings.problems
        for noun, (checked_count, total_count) in findings.coverage.items():
            previous_checked, previous_total = self.coverage.get(noun, (0, 0))
            self.coverage[noun] = previous_checked + checked_count, previous_total + total_count

    def count_categories(self) -> dict[str, int]:
        """Return the count of numbers for each key of `CATEGORIES`."""
        counts = Counter(claim.category for claim in self.claims)
        counts["inserted"] = self.macro_count
        counts["script"] += self.script_macro_count
        return {key: counts[key] for key in CATEGORIES}

    def list_gaps(self) -> list[str]:
        """Return `gaps`, or else `NOTHING_VERIFIED` if no number was compared."""
        counts = self.count_categories()
        has_comparison = (
            any(counts[key] for key, category in CATEGORIES.items() if category.is_compared)
            or counts["stale"] + counts["wrong"]
        )
        return self.gaps if self.gaps or has_comparison else [NOTHING_VERIFIED]

    @property
    def verdict(self) -> Verdict:
        """One of "passed", "failed" and "incomplete"."""
        outcomes: set[str] = {claim.status for claim in self.claims}
        outcomes.update(finding.severity for finding in self.findings)
        if outcomes & {"wrong", "stale", "failed"}:
            return "failed"
        is_incomplete = self.list_gaps() or outcomes & {"not checked", "incomplete"}
        return "incomplete" if is_incomplete else "passed"

    @property
    def exit_status(self) -> int:
        """The process exit status for the verdict."""
        return EXIT_STATUSES[self.verdict]

    def as_json(self) -> dict[str, Any]:
        """Return the data that `check --json` prints."""
        header = {"schema": "prledger/check/2", "verdict": self.verdict, "ok": not self.exit_status}
        fields = asdict(self) | {"gaps": self.list_gaps()}
        del fields["macro_count"], fields["script_macro_count"]
        return header | {"counts": self.count_categories()} | fields

    def format_verdict(self) -> str:
        """Return the verdict with the counts that it covers."""
        number_counts = ", ".join(
            f"{count} {CATEGORIES[key].label}"
            for key, count in self.count_categories().items()
            if count or CATEGORIES[key].shows_zero
        )
        parts = [number_counts]
        parts += [
            f"{checked_count} of {total_count} {noun} checked"
            for noun, (checked_count, total_count) in self.coverage.items()
            if total_count
        ]
        severities: Counter[str] = Counter(finding.severity for finding in self.findings)
        for severity, label in (("failed", "other checks failed"), ("review", "for review")):
            if severities[severity]:
                parts.append(f"{severities[severity]} {label}")
        verdict = self.verdict.upper() if self.exit_status else self.verdict
        return f"Check {verdict}: {'; '.join(parts)}."

    def _format_findings(self, severity: str, prefix: str) -> list[str]:
        return [f"{prefix}: {item}" for item in self.findings if item.severity == severity]

    def __str__(self) -> str:
        """Format the claims in order of severity, then the findings, receipt and verdict."""
        return "\n".join(
            [
                *map(str, sorted(self.claims, key=lambda claim: STATUSES.index(claim.status))),
                *self._format_findings("review", "For review"),
                *self._format_findings("failed", "Failed"),
                *(f"Audit of the numbers in {path}: {text}" for path, text in self.audits.items()),
                *(f"SHA-256 of {name}: {digest}" for name, digest in self.receipt.items()),
                self.format_verdict(),
                *self._format_findings("incomplete", "Not verified"),
                *(f"Not verified: {message}" for message in self.list_gaps()),
                *self.remedies,
            ]
        )
