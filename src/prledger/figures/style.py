"""The matplotlib style and fonts, isolated from the user's matplotlib settings."""

import hashlib
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import fontTools
import matplotlib
from fontTools.ttLib import TTFont
from matplotlib import font_manager
from matplotlib.textpath import text_to_path
lazy from fontTools import subset

from prledger.config.figure import BUNDLED_FONT
from prledger.errors import InputError, quote_value, suggest_nearest

SUBSET_CHARACTERS = frozenset([*map(chr, range(0x20, 0x7F)), *"\n\xa0±×·–—−’…≤≥"])
UNUSED_TABLES = ["FFTM", "MATH", "GDEF", "GPOS", "GSUB"]  # `kern` suffices; ligatures are slow
_RC_LOCK = threading.RLock()  # rcParams and font objects are global, and rules run in threads
_applied_font: ContextVar[str | None] = ContextVar("applied_font", default=None)


@cache
def find_font_file(family: str, weight: str = "normal") -> Path:
    """Return the file of the font `family`. Raises InputError if it is not installed."""
    if (family, weight) == (BUNDLED_FONT, "normal"):
        return Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    manager = font_manager.fontManager
    if family not in manager.get_font_names():
        # matplotlib's cache does not notice fonts that were installed after it was built.
        cached_paths = {font.fname for font in manager.ttflist}
        for path in sorted(set(font_manager.findSystemFonts()) - cached_paths):
            try:
                manager.addfont(path)
            except OSError, RuntimeError:
                continue
    properties = font_manager.FontProperties(family=[family], weight=weight)
    try:
        return Path(manager.findfont(properties, fallback_to_default=False))
    except ValueError:
        hint = suggest_nearest(family, manager.get_font_names())
        raise InputError(
            f"config.yaml, figure.font: the font {quote_value(family)} is not installed.{hint}"
        ) from None


@cache
def get_subset_font() -> Path:
    """Return the bundled font reduced to `SUBSET_CHARACTERS`, from matplotlib's cache directory.

    Each PDF embeds a subset of its font, and subsetting the full font takes longer than drawing
    the figure. Measuring a line in the full font takes eight times as long.
    """
    full_font_path, text = find_font_file(BUNDLED_FONT), "".join(sorted(SUBSET_CHARACTERS))
    subset_settings = repr([fontTools.version, text, UNUSED_TABLES])
    key = hashlib.sha256(full_font_path.read_bytes() + subset_settings.encode()).hexdigest()
    path = Path(matplotlib.get_cachedir(), f"prledger-{key[:16]}.ttf")
    if not path.exists():
        options = subset.Options(glyph_names=True, notdef_outline=True, legacy_kern=True)
        options.drop_tables += UNUSED_TABLES
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=text)
        with (
            TTFont(full_font_path, recalcTimestamp=False) as face,
            tempfile.TemporaryDirectory(dir=path.parent) as directory,
        ):
            subsetter.subset(face)
            temporary_path = Path(directory, path.name)
            face.save(temporary_path)
            temporary_path.replace(path)
    return path


def list_font_families(font: str) -> list[str]:
    """Return `font`, and then the bundled font as a fallback for glyphs that it lacks."""
    return list(dict.fromkeys([font, BUNDLED_FONT]))


@cache
def _choose_pdf_font_type(font: str) -> int:
    """Return 42, which journals prefer, for TrueType outlines, and 3 for CFF, which 42 garbles."""
    with TTFont(find_font_file(font), fontNumber=0, lazy=True) as face:
        return 42 if "glyf" in face else 3


@cache
def _load_science_style() -> matplotlib.RcParams:
    """Load the styles `science` and `no-latex` from the SciencePlots package."""
    spec = find_spec("scienceplots")  # importing it would load pyplot and every other style
    assert spec and spec.origin
    style_directory = Path(spec.origin).parent / "styles"
    science_style, no_latex_style = (
        matplotlib.rc_params_from_file(style_directory / name, use_default_template=False)
        for name in ("science.mplstyle", "misc/no-latex.mplstyle")
    )
    science_style.update(no_latex_style)
    return science_style


@contextmanager
def apply_style(font: str) -> Iterator[None]:
    """Apply the style within the context, with settings that let the audit read saved text."""
    if _applied_font.get() == font:
        yield
        return
    with _RC_LOCK, matplotlib.rc_context(), _applied_font.set(font):
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_load_science_style())
        matplotlib.rcParams.update(
            {
                "font.family": [*list_font_families(font), "sans-serif"],
                "font.sans-serif": [BUNDLED_FONT],
                "text.parse_math": False,
                "text.hinting": "no_hinting",
                "path.simplify": False,
                "savefig.bbox": "standard",
                "svg.fonttype": "none",
                "svg.hashsalt": "prledger",
                "pdf.fonttype": _choose_pdf_font_type(font),
                # The PDF backend reads this to decide whether to split a font every 256 codes.
                "ps.fonttype": _choose_pdf_font_type(font),
            }
        )
        yield


@cache
def _get_code_points(font: str) -> frozenset[int]:
    """Return the code points that `font` or its fallback has a glyph for."""
    faces = (font_manager.get_font(find_font_file(family)) for family in list_font_families(font))
    return frozenset(code for face in faces for code in face.get_charmap())


def require_glyphs(text: str, font: str) -> None:
    """Raise InputError if neither `font` nor its fallback can draw a character of `text`."""
    if missing := [char for char in text if ord(char) not in _get_code_points(font)]:
        raise InputError(
            f"The font {quote_value(font)} has no glyph for {quote_value(missing[0])} "
            f"(U+{ord(missing[0]):04X}) in {quote_value(text)}.\n"
            "Set `figure.font` to an installed font that has it, such as Noto Sans CJK SC."
        )


@lru_cache(maxsize=4096)
def measure_text_width(text: str, font: str) -> float:
    """Return the width of one line of `text`, in font sizes."""
    with _RC_LOCK:
        require_glyphs(text, font)
        properties = font_manager.FontProperties(family=list_font_families(font), size=10)
        if font == BUNDLED_FONT and set(text) <= SUBSET_CHARACTERS:
            properties.set_file(get_subset_font())
        return text_to_path.get_text_width_height_descent(text, properties, False)[0] / 10
