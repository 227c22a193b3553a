"""Journals' requirements for figures."""

from dataclasses import dataclass
from typing import Any

JOURNAL_FONTS = ("Arial", "Helvetica", "Liberation Sans")  # in order of preference


@dataclass(frozen=True)
class Journal:
    """A journal's limits, and the figure settings that its name selects.

    Attributes
    ----------
    page
        The width and height of a full-page figure, in inches.
    sizes
        The smallest and largest font size, in points.
    figure
        Defaults for the config's `figure` section.
    letter_size
        The font size of the bold panel letters, in points.
    has_lowercase_letters
        Whether the panels are a, b, c and not A, B, C.
    """

    page: tuple[float, float]
    sizes: tuple[float, float]
    figure: dict[str, Any]
    letter_size: float
    has_lowercase_letters: bool = False


JOURNALS = {
    # journals.plos.org/plosmedicine/s/figures
    "plos": Journal(
        (7.5, 8.75),
        (8, 12),
        {"width": 5.2, "height": 4.2, "font_size": 9, "formats": ["png", "svg", "pdf", "tiff"]},
        letter_size=12,
    ),
    # research-figure-guide.nature.com: 89 or 183 mm wide, and at most 170 mm high
    "nature": Journal(
        (7.2, 6.69),
        (5, 7),
        {"width": 3.5, "height": 3.1, "font_size": 7, "dpi": 450},
        letter_size=8,
        has_lowercase_letters=True,
    ),
}
