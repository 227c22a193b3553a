"""`PageText` positions its lines as matplotlib's `Text` does."""

import io
from itertools import product

import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform

from prledger.auditing.figures.readback import READERS
from prledger.config.figure import BUNDLED_FONT
from prledger.figures.style import apply_style
from prledger.figures.text_artist import PageText
from prledger.figures.text_layout import LINE_SPACING
from tests.support.figures import CJK_FONT, require_font

TEXTS = "−0.25", "Ångström (µg) ≥ 5\nsex: female\nno"
VERTICAL_ALIGNMENTS = "top", "center", "center_baseline", "baseline", "bottom"


def read_drawn_lines(text_class, font, file_format):
    """Draw each text in every alignment, and return the lines of the saved file."""
    figure, buffer = Figure((4, 4), dpi=72), io.BytesIO()
    variants = product(TEXTS, ("left", "center", "right"), VERTICAL_ALIGNMENTS, (0, 90))
    with apply_style(require_font(font)):
        for text, horizontal, vertical, angle in variants:
            artist = text_class(140, 150, text, rotation=angle, rotation_mode="anchor")
            artist.set(ha=horizontal, va=vertical, size=7.5, color="#444444", clip_on=False)
            artist.set(linespacing=LINE_SPACING, transform=IdentityTransform())
            figure.add_artist(artist)
        figure.savefig(buffer, format=file_format)
    return READERS[file_format](buffer.getvalue()).items[1:]


@pytest.mark.parametrize(
    ("font", "file_format", "tolerance"),
    # For an SVG, matplotlib measures text at 100 pt, which rounds each glyph's width differently.
    [(BUNDLED_FONT, "pdf", 1e-6), (CJK_FONT, "pdf", 1e-6), (BUNDLED_FONT, "svg", 0.1)],
)
def test_each_line_is_where_matplotlib_draws_it(font, file_format, tolerance):
    expected_lines = read_drawn_lines(Text, font, file_format)
    actual_lines = read_drawn_lines(PageText, font, file_format)
    assert len(actual_lines) == 120
    for expected, actual in zip(expected_lines, actual_lines, strict=True):
        assert vars(actual) == pytest.approx(vars(expected), abs=tolerance)
