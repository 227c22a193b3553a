"""Warn where the saved figures do not meet the requirements of `figure.journal`."""

import re
from collections.abc import Iterator
from pathlib import Path

from prledger.config.figure import AUTOMATIC_FONT
from prledger.config.journals import JOURNAL_FONTS, JOURNALS
from prledger.errors import format_examples
from prledger.io import layout
from prledger.io.files import read_json
from prledger.publication.reader import PublicationReader


def _read_svg_height(path: Path) -> float:
    """Return the height of a figure's SVG file, in inches."""
    match = re.search(rb'<svg [^>]*height="([\d.]+)pt"', path.read_bytes())
    assert match
    return float(match[1]) / 72


def iter_journal_notes(reader: PublicationReader) -> Iterator[str]:
    """Yield a warning if the journal's font is missing, and one if figures exceed its page."""
    options = reader.config.figure
    if not options.journal:
        return
    font = read_json(reader.files[layout.PAGES])["font"]
    if options.font == AUTOMATIC_FONT and font not in JOURNAL_FONTS:
        yield (
            f"`journal: {options.journal}` asks for Arial, Helvetica or Liberation Sans, but none "
            f"is installed, so the figures use {font}. Install one (on Debian, fonts-liberation) "
            "and run again, or set `figure.font`."
        )
    max_height = JOURNALS[options.journal].page[1]
    tall_names = [
        name.removeprefix(layout.OUTPUTS)
        for name in reader.plan.figure_paths
        if name.endswith(".svg") and _read_svg_height(reader.files[name]) > max_height + 1e-6
    ]
    if tall_names:
        yield (
            f"These figures are taller than {options.journal} allows ({max_height} in): "
            f"{format_examples(tall_names)}. Show fewer panels, models or levels."
        )
