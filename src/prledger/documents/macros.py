"""The ledger as LaTeX macros and as Quarto variables."""

import re
from collections.abc import Container
from typing import Any, Literal

lazy import yaml

from prledger.documents.escaping import format_latex_number
from prledger.ledger.schema import Ledger

PREAMBLE = r"""% Written by prledger (format 1). \input this file, then write \ledger{id}.
\providecommand{\ledger}[1]{%
  \ifcsname ledger:\detokenize{#1}\endcsname\csname ledger:\detokenize{#1}\endcsname
  \else\ledgerunknown{#1}\fi}
% Reading from the terminal in batch mode is fatal, so even nonstopmode yields no PDF.
\protected\def\ledgerunknown#1{%
  \errmessage{prledger: there is no number with the id \detokenize{#1}}\batchmode\read-1 to\ledger}
\def\ledgerdefine#1#2{\expandafter\gdef\csname ledger:\detokenize{#1}\endcsname{#2}}
"""
QUARTO_NOTE = "# Written by prledger (format 1). Write {{< var id >}}.\n"
# Quarto reads "5" in "dose=0.5.m_ap" as a list index, and Pandoc drops a key such as "a_".
INVALID_QUARTO_KEY = re.compile(r"(?i)(?P<number>\s*[-+]?\d[\da-fpx+-]*\s*)|(?P<dropped>.*_|)")
UNLIMITED_LINE_WIDTH = 2**30


def _encode_as_hex(match: re.Match[str]) -> str:
    return f"+{ord(match[0]):02X}"


def encode_latex_id(entry_id: str) -> str:
    """Replace each of TeX's special characters in `entry_id` by `+` and its hex code."""
    return re.sub(r"[\\{}%#^~$&]", _encode_as_hex, entry_id)


def encode_quarto_id(entry_id: str, all_ids: Container[str]) -> str:
    """Return the name of the Quarto variable for `entry_id`.

    Quarto reads a dot as nesting. Where nesting cannot work, every dot is encoded as `+2E`.
    """
    segments = entry_id.split(".")
    extends_an_id = any(".".join(segments[:end]) in all_ids for end in range(1, len(segments)))
    if extends_an_id or any(map(INVALID_QUARTO_KEY.fullmatch, segments)):
        return re.sub(r'[."\\]|_$', _encode_as_hex, entry_id)
    return re.sub(r'["\\]', _encode_as_hex, entry_id)


def list_macro_spellings(
    entry_id: str, syntax: Literal["latex", "quarto"], all_ids: Container[str] = ()
) -> set[str]:
    """Return each argument, with its quotes, that inserts `entry_id` into a manuscript.

    Without the ledger's `all_ids`, both encodings of a dot are returned, though only one works.
    """
    if syntax == "latex":
        return {encode_latex_id(entry_id)}
    name = encode_quarto_id(entry_id, all_ids)
    spellings = {f'"{name}"'} if "'" in name else {f'"{name}"', f"'{name}'"}
    if not re.search(r"[=\s]|^['>}]", name):  # Quarto rejects an unquoted "sex=Female.m_ap"
        spellings.add(name)
    if not all_ids:
        spellings |= list_macro_spellings(entry_id, syntax, {entry_id.partition(".")[0]})
    return spellings


def render_latex_macros(ledger: Ledger) -> str:
    """Return the text of `numbers.tex`, which defines a macro for each ledger entry."""
    return PREAMBLE + "".join(
        f"\\ledgerdefine{{{encode_latex_id(entry.id)}}}{{{format_latex_number(entry.display)}}}\n"
        for entry in ledger.numbers
    )


def render_quarto_variables(ledger: Ledger) -> str:
    """Return the text of `_variables.yml`, with the ids nested at their dots."""
    all_ids = {entry.id for entry in ledger.numbers}
    variables: dict[str, Any] = {}
    for entry in ledger.numbers:
        *prefixes, name = encode_quarto_id(entry.id, all_ids).split(".")
        mapping = variables
        for prefix in prefixes:
            mapping = mapping.setdefault(prefix, {})
        mapping[name] = entry.display
    return QUARTO_NOTE + yaml.dump(
        variables,
        Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper),  # libyaml is six times as fast
        default_style='"',
        allow_unicode=True,
        sort_keys=False,
        width=UNLIMITED_LINE_WIDTH,
    )
