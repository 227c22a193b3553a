"""Make small PDFs and images, and read the text of saved figures."""

import io
from functools import cache

import pytest
from matplotlib.figure import Figure

from prledger import InputError
from prledger.auditing.figures.pdf import read_pdf
from prledger.auditing.figures.primitives import Text
from prledger.config.figure import BUNDLED_FONT
from prledger.figures.style import apply_style, find_font_file

CJK_FONT = "Noto Sans CJK SC"
SAMPLE_LINES = ("0123456789", "AP = 0.2913 (office), −45.678")


def require_font(font):
    """Return `font`, or skip the test if it is not installed."""
    try:
        find_font_file(font)
    except InputError:
        pytest.skip(f"{font} is not installed")
    return font


@cache
def make_pdf(lines=SAMPLE_LINES, font=BUNDLED_FONT, size=(3, 1)):
    """Return a PDF of `size` inches that shows `lines`."""
    buffer = io.BytesIO()
    with apply_style(require_font(font)):
        figure = Figure(size)
        for index, line in enumerate(lines):
            figure.text(0.05, 0.2 + 0.3 * index, line, size=7)
        figure.savefig(buffer, format="pdf")
    return buffer.getvalue()


def read_pdf_lines(pdf):
    return tuple(item.text for item in read_pdf(pdf).items if isinstance(item, Text))
