"""An exhausted resource is named as the cause, however it is wrapped."""

import errno

import pytest

from prledger.errors import InputError, explain_error


@pytest.mark.parametrize(
    ("cause", "expected"),
    [
        (MemoryError(), "not enough memory"),
        (RuntimeError("std::bad_alloc"), "not enough memory"),
        (OSError(errno.ENOSPC, "full"), "No space left"),
        (OSError(errno.EDQUOT, "full"), "quota"),
    ],
)
def test_a_reader_cannot_blame_the_file_for_an_exhausted_resource(cause, expected):
    error = InputError("scores.parquet is damaged.")
    error.__context__ = cause
    assert expected in explain_error(cause)
    assert expected in explain_error(error)


def test_quoted_data_is_not_mistaken_for_a_cause():
    message = '"bad_alloc" is not a number.'
    assert explain_error(InputError(message)) == message
