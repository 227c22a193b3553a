import doctest

import pytest

from prledger.auditing import results
from prledger.auditing.results import Check, Failure, Report, UnreadableError, attribute_errors_to


def test_docstring_examples_give_the_stated_output():
    assert doctest.testmod(results).failed == 0


@pytest.mark.parametrize(
    ("statuses", "verdict", "exit_status"),
    [
        (["pass"], "passed", 0),
        (["pass", "not checked"], "incomplete", 3),
        (["not checked", "fail", "pass"], "failed", 1),
    ],
)
def test_the_worst_check_determines_the_verdict(statuses, verdict, exit_status):
    report = Report([Check("ledger", status, "") for status in statuses], [], {}, {})
    assert (report.verdict, report.status, bool(report)) == (verdict, exit_status, not exit_status)


def test_a_failure_prints_no_control_character():
    assert str(Failure("a.csv", None, 1, "2\n\x1b[2J")) == "a.csv: expected 1; found 2  [2J"


def test_a_parser_error_is_attributed_to_the_innermost_file():
    with (
        pytest.raises(UnreadableError, match=r"inner\.json: .* KeyError: 'series'"),
        attribute_errors_to("outer.json"),
        attribute_errors_to("inner.json"),
    ):
        raise KeyError("series")


@pytest.mark.parametrize("error_type", [MemoryError, ImportError, results.LimitError])
def test_an_error_of_the_auditors_machine_is_not_attributed_to_a_file(error_type):
    with pytest.raises(error_type), attribute_errors_to("pages.json"):
        raise error_type("unrelated to the file")
