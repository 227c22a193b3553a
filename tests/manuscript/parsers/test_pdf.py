"""Rejecting files that are not PDFs."""

import pytest

from prledger.errors import InputError
from prledger.manuscript.parsers.pdf import read_pdf


def test_a_file_that_is_not_a_pdf_is_rejected(tmp_path):
    (tmp_path / "proof.pdf").write_text("words")
    with pytest.raises(InputError, match="cannot be opened"):
        read_pdf(tmp_path / "proof.pdf")
