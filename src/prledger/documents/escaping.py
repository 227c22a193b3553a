"""Escape text for LaTeX, Markdown and spreadsheets, so that none of it is read as markup."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from prledger.ledger.phrases import Phrase, typeset_part
from prledger.ledger.schema import Entry

_GREEK = (
    "α alpha β beta γ gamma δ delta ε varepsilon ζ zeta η eta θ theta ι iota κ kappa λ lambda μ mu "
    "ν nu ξ xi π pi ρ rho ς varsigma σ sigma τ tau υ upsilon φ varphi χ chi ψ psi ω omega Γ Gamma "
    "Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Υ Upsilon Φ Phi Ψ Psi Ω Omega ϵ epsilon ϕ phi "
)
_OPERATORS = "≥ geq ≤ leq ≠ neq ≈ approx ∼ sim ∞ infty √ surd ∈ in ↔ leftrightarrow ∆ bigtriangleup"
_MATH_SYMBOLS = (_GREEK + _OPERATORS).split()
LATEX = (
    {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
        "-": "{-}",
        "−": r"\textminus{}",
        "\N{THIN SPACE}": r"\,",
        "′": r"\ensuremath{{}'}",
    }
    | {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*`"}
    | {
        char: rf"\ensuremath{{\{name}}}"
        for char, name in zip(_MATH_SYMBOLS[::2], _MATH_SYMBOLS[1::2], strict=True)
    }
    | {
        char: rf"\ensuremath{{\mathrm{{{latin}}}}}"
        for char, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)
    }
    | {
        char: rf"\ensuremath{{{{}}{script}{{{base}}}}}"
        for script, chars in (("_", "₀₁₂₃₄₅₆₇₈₉₊₋"), ("^", "⁰⁴⁵⁶⁷⁸⁹⁺⁻"))
        for char, base in zip(
            chars, unicodedata.normalize("NFKC", chars).replace("−", "-"), strict=True
        )
    }
)


DOUBLE_QUOTES = "“”"  # which every engine typesets
T1_ONLY_CHARACTERS = "«»‹›‚„ÐðÞþĐđŊŋĄąĘęĮįŲųǪǫ˛"  # an error in LaTeX's default font encoding


def escape_latex_character(char: str) -> str:
    """Return the LaTeX code for one character.

    A character that pdfLaTeX cannot typeset prints there as its code point, and as itself in the
    Unicode engines.
    """
    if char in LATEX:
        return LATEX[char]
    if char in T1_ONLY_CHARACTERS:
        return rf"{{\ifdefined\Umathchar\else\fontencoding{{T1}}\selectfont\fi {char}}}"
    if ord(char) < 0x100 or char in DOUBLE_QUOTES:
        return char
    return guard_latex_character(char)


def guard_latex_character(char: str) -> str:
    """Return the code that prints `char` if the engine can, and otherwise its code point."""
    return (
        rf"{{\ifnum0\ifdefined\Umathchar1\fi\ifcsname u8:\detokenize{{{char}}}\endcsname1\fi>0 "
        rf"{char}\else[U+{ord(char):04X}]\fi}}"
    )


@lru_cache(4096)
def escape_latex(text: str) -> str:
    """Escape `text` for LaTeX. A hyphen is braced only where it would form a dash ligature."""
    return re.sub(r"-(?=[-–])|[^-A-Za-z0-9 ]", lambda match: escape_latex_character(match[0]), text)


def format_latex_number(display: str) -> str:
    """Return a number's display as LaTeX, with a leading "-" or "<" in math mode."""
    if display.startswith(("-", "<")):
        display = rf"\ensuremath{{{display[0]}}}{display[1:]}"
    return display.replace("%", r"\%")


@lru_cache(4096)
def escape_markdown(text: str) -> str:
    """Escape the HTML, Markdown and Pandoc syntax in `text`."""
    html_escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*_{}\[\]|#$~^@]", r"\\\g<0>", html_escaped)


def escape_spreadsheet(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    return f"'{text}" if re.match(r"'*[-=+@]", text) else text


def escape_phrase(
    phrase: Phrase, escape_text: Callable[[str], str], format_entry: Callable[[Entry], str]
) -> str:
    """Join the parts of `phrase`, formatting its numbers and escaping everything else."""
    return "".join(
        format_entry(part) if isinstance(part, Entry) else escape_text(typeset_part(part))
        for part in phrase
    )
