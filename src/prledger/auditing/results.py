"""The findings of individual checks, and the report that an audit returns."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from prledger.errors import InputError, is_disk_full_error, is_memory_error
from prledger.io.layout import AUDIT_SCHEMA
from prledger.io.validation_errors import format_error
from prledger.migrations.records import NewerSchemaError

Verdict = Literal["passed", "failed", "incomplete"]
EXIT_STATUSES: dict[Verdict, int] = {"passed": 0, "failed": 1, "incomplete": 3}
CHECK_METHODS = {
    "independent": "recomputed independently",
    "re-derived": "only re-derived by prledger",
    "source": "checked against the source data",
    "trust": "taken on trust",
    "script": "produced by the authors' scripts and not recomputed",
}
MAX_PRINTED_FAILURES = 10  # per check
MAX_FAILURE_LENGTH = 600
MAX_ERROR_LENGTH = 500


class LimitError(InputError):
    """A file exceeds a documented limit, so the audit stops instead of reporting a failure."""


@dataclass(frozen=True)
class Failure:
    """A value in a publication that differs from what the audit expected.

    Attributes
    ----------
    file : str
        The file's path within the project.
    id : str or None
        The ledger id, key or row within the file. None if the failure is of the whole file.
    expected : object
        The correct value, or a description of it.
    found : object
        The value in the file, or a description of it.

    Examples
    --------
    >>> print(Failure("outputs/stats.csv", "model_ap", 0.25, 0.3))
    outputs/stats.csv, model_ap: expected 0.25; found 0.3
    """

    file: str
    id: str | None
    expected: object
    found: object

    def __str__(self) -> str:
        """Return one line, without the control characters that an untrusted file may contain."""
        location = f"{self.file}, {self.id}" if self.id else self.file
        line = f"{location}: expected {self.expected}; found {self.found}"
        return "".join(char if char.isprintable() else " " for char in line[:MAX_FAILURE_LENGTH])


@dataclass(frozen=True)
class Unchecked:
    """A part of a publication that could not be verified, which makes the audit incomplete.

    Attributes
    ----------
    reason : str
        What was not verified, and why.
    remedy : str
        How to complete the audit.
    """

    reason: str
    remedy: str


@dataclass(frozen=True)
class Trusted:
    """An input that a publication depends on but does not ship. It leaves the verdict unchanged.

    With `is_partial`, the check verified a sample of the input, and is still listed.
    """

    description: str
    is_partial: bool = False


Finding = Failure | Unchecked | Trusted
Findings = Iterator[Finding]
NamedFindings = Iterator[tuple[str, Findings]]  # each check's name, with its lazy findings


class UnreadableError(Exception):
    """A published file is missing or malformed, which the audit reports as `failure`."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(str(failure))
        self.failure = failure


@contextmanager
def attribute_errors_to(file_name: str) -> Iterator[None]:
    """Convert any exception to an UnreadableError that names `file_name`.

    An untrusted file can make a parser raise anything. Errors of the auditor's own machine, such
    as a lack of memory or a lazy import that fails, say nothing about the file and pass through.
    So do a file beyond the limits and one of a later schema, which cannot be audited here.
    """
    try:
        yield
    except UnreadableError, LimitError, NewerSchemaError, BrokenExecutor, ImportError:
        raise
    except Exception as error:
        if is_memory_error(error) or is_disk_full_error(error):
            raise
        prefix = f"{type(error).__name__}: " if isinstance(error, LookupError) else ""
        message = f"{prefix}{format_error(error)}"[:MAX_ERROR_LENGTH]
        failure = Failure(file_name, None, "a file as prledger writes it", message)
        raise UnreadableError(failure) from None


@dataclass(frozen=True)
class Check:
    """The result of one check of an audit.

    Attributes
    ----------
    name : str
        The check's name, such as ``"recomputed"``. `docs/audit.md` lists them all.
    status : {"pass", "fail", "not checked"}
        ``"fail"`` if there is a failure, or else ``"not checked"`` if anything is unchecked.
    detail : str
        What was verified, what is false, or why the check is incomplete.
    failures : list of Failure
        Each value that is false.
    unchecked : list of Unchecked
        Each part that could not be verified.
    """

    name: str
    status: Literal["pass", "fail", "not checked"]
    detail: str
    failures: list[Failure] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    """The result of `prledger.audit`. It is truthy only if the audit passed.

    Attributes
    ----------
    checks : list of Check
        The checks that applied. One whose input was taken on trust is omitted, unless it failed
        or is incomplete.
    trusted : list of str
        The inputs that the publication does not ship, such as its training data.
    numbers : dict of str to int
        The count of ledger entries by how they were checked: ``"independent"``,
        ``"re-derived"``, ``"source"`` or ``"trust"``, and ``"script"`` if the authors' scripts
        produced any.
    files : dict of str to str
        The SHA-256 that the provenance records for each published file.

    Examples
    --------
    >>> failure = Failure("outputs/stats.csv", "model_ap", 0.25, 0.3)
    >>> report = Report([Check("recomputed", "fail", "AP differs", [failure])], [], {}, {})
    >>> report.verdict, report.ok, report.status
    ('failed', False, 1)
    >>> report.failures[0].id
    'model_ap'
    """

    checks: list[Check]
    trusted: list[str]
    numbers: dict[str, int]
    files: dict[str, str]

    @property
    def verdict(self) -> Verdict:
        """``"failed"`` if any check failed, else ``"incomplete"`` or ``"passed"``."""
        statuses = {check.status for check in self.checks}
        if "fail" in statuses:
            return "failed"
        return "incomplete" if "not checked" in statuses else "passed"

    @property
    def ok(self) -> bool:
        """Whether the verdict is ``"passed"``. An incomplete audit is not ok."""
        return self.verdict == "passed"

    @property
    def status(self) -> int:
        """The exit status of `prledger audit`: 0 if passed, 1 if failed and 3 if incomplete."""
        return EXIT_STATUSES[self.verdict]

    @property
    def failures(self) -> list[Failure]:
        """The failures of all checks, in the order of `checks`."""
        return [failure for check in self.checks for failure in check.failures]

    def __bool__(self) -> bool:
        """Return `ok`."""
        return self.ok

    def as_json(self) -> dict[str, Any]:
        """Return the report as `prledger audit --json` prints it.

        Returns
        -------
        dict
            ``schema``, ``verdict`` and ``ok``, and then the attributes as lists and dicts.

        Examples
        --------
        >>> list(Report([], [], {}, {}).as_json())
        ['schema', 'verdict', 'ok', 'checks', 'trusted', 'numbers', 'files']
        """
        return {"schema": AUDIT_SCHEMA, "verdict": self.verdict, "ok": self.ok, **asdict(self)}

    def format_summary(self) -> str:
        """Return the last lines of the printed report.

        Returns
        -------
        str
            The verdict with its counts, and for an incomplete audit how to complete it.

        Examples
        --------
        >>> report = Report([Check("ledger", "pass", "")], [], {"independent": 12}, {})
        >>> print(report.format_summary())
        Audit passed: 1 checks passed, 0 failed. Of 12 numbers, 12 recomputed independently.
        """
        statuses = [check.status for check in self.checks]
        check_counts = f"{statuses.count('pass')} checks passed, {statuses.count('fail')} failed"
        if unchecked_count := statuses.count("not checked"):
            check_counts += f", {unchecked_count} not checked"
        headline = f"Audit {self.verdict if self.ok else self.verdict.upper()}: {check_counts}."
        if self.verdict == "failed":
            return headline
        method_counts = ", ".join(
            f"{count} {CHECK_METHODS[method]}" for method, count in self.numbers.items() if count
        )
        unchecked = dict.fromkeys(part for check in self.checks for part in check.unchecked)
        lines = [
            f"{headline} Of {sum(self.numbers.values())} numbers, {method_counts}.",
            *(f"Not verified: {part.reason}." for part in unchecked),
            *dict.fromkeys(part.remedy for part in unchecked),
        ]
        return "\n".join(lines)

    def __str__(self) -> str:
        """Return the report as `prledger audit` prints it."""
        lines = []
        for check in self.checks:
            lines.append(f"{check.status:<12} {check.name}: {check.detail}")
            lines += [f"{'':13}{failure}" for failure in check.failures[:MAX_PRINTED_FAILURES]]
            if len(check.failures) > MAX_PRINTED_FAILURES:
                lines.append(f"{'':13}and {len(check.failures) - MAX_PRINTED_FAILURES} more")
        lines += [f"{'on trust':<12} {description}" for description in self.trusted]
        return "\n".join([*lines, self.format_summary()])
