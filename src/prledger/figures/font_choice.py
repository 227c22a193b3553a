"""Choose the font family of a project's figures."""

from contextlib import suppress
from functools import cache
from pathlib import Path

lazy import matplotlib
lazy from fontTools import agl

from prledger.config.figure import AUTOMATIC_FONT, BUNDLED_FONT, Figure
from prledger.config.journals import JOURNAL_FONTS
from prledger.errors import InputError
lazy from prledger.figures.style import find_font_file, measure_text_width

KERNING_FACTOR = 0.95  # the width of kerned text over the sum of its glyph widths, at the least


@cache
def is_installed(family: str) -> bool:
    """Return whether this machine has the font `family`."""
    with suppress(InputError):
        return bool(find_font_file(family))
    return False


def _find_journal_font() -> str:
    """Return the first of `JOURNAL_FONTS` that is installed, or else the bundled font."""
    return next(filter(is_installed, JOURNAL_FONTS), BUNDLED_FONT)


def choose_font_family(options: Figure) -> str:
    """Return the family that `options.font` selects on this machine."""
    if options.font != AUTOMATIC_FONT:
        return options.font
    return _find_journal_font() if options.journal else BUNDLED_FONT


def add_equivalent_fonts(svg: bytes, family: str) -> bytes:
    """Return `svg` with the other `JOURNAL_FONTS` as the first fallbacks, if `family` is one.

    They have the same widths, so the text fits in a viewer that has any of them.
    """
    if family not in JOURNAL_FONTS:
        return svg
    families = "".join(f"'{name}', " for name in dict.fromkeys([family, *JOURNAL_FONTS]))
    return svg.replace(
        f"; font-family: '{family}', ".encode(), f"; font-family: {families}".encode()
    )


@cache
def _load_helvetica_widths() -> dict[str, float]:
    """Return the width of each character in font sizes, from the AFM file in matplotlib."""
    path = Path(matplotlib.get_data_path(), "fonts", "pdfcorefonts", "Helvetica.afm")
    rows = (line.split() for line in path.read_text("latin-1").splitlines())
    # A glyph's line reads "C code ; WX width ; N name ; ...".
    return {agl.toUnicode(row[7]): int(row[4]) / 1000 for row in rows if row[:1] == ["C"]}


def estimate_text_width(text: str, family: str) -> float:
    """Return the width of `text` in font sizes, or a low estimate if `family` is not installed.

    All of `JOURNAL_FONTS` have the glyph widths of Helvetica.
    """
    try:
        return measure_text_width(text, family)
    except InputError:
        widths = _load_helvetica_widths() if family in JOURNAL_FONTS else {}
        return sum(KERNING_FACTOR * widths[char] if char in widths else 0.4 for char in text)
