"""Parse a table, a caption or the report into the rows of text that a reader sees.

Each reader accepts only the markup that prledger writes. Any other markup could hide or add a
number, and raises ValueError.
"""

import csv
import html
import io
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from prledger.documents.escaping import LATEX, escape_latex_character, guard_latex_character
from prledger.documents.pages import LEVEL_SEPARATOR, Role
from prledger.io.archive import open_zip

# Each row's role, and the text of its cells.
ParsedRows = Iterator[tuple[Role, list[str]]]


def mark_bold(text: str) -> str:
    """Return `text` with the marker that every reader uses for a cell in bold."""
    return f"**{text}**"


def _merge_header_rows(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return each column's heading, given the header's rows with every span repeated."""
    return [LEVEL_SEPARATOR.join(filter(None, column)) for column in zip(*rows, strict=True)]


def _join_lines(lines: Sequence[str]) -> str:
    """Return the text of a cell's lines. A spread that starts a line gets its space back."""
    return " ".join([lines[0], *(re.sub(r"^±(?=\d)", "± ", line) for line in lines[1:])])


def _unescape_markdown(text: str) -> str:
    if bold_match := re.fullmatch(r"\*\*(.+)\*\*", text):
        return mark_bold(_unescape_markdown(bold_match[1]))
    without_escapes = re.sub(r"\\[^\w\s]|\\_|&(?:amp|lt|gt);|<(?=\d)", "", text)
    if markup := re.search(r"[\\`*_{}\[\]|#$~^@<>&]", without_escapes):
        raise ValueError(f"the markup {markup[0]} in {text[:80]!r}")
    return html.unescape(re.sub(r"\\(.)", r"\1", text))


def read_markdown(content: bytes) -> ParsedRows:
    """Yield the headings, paragraphs and table rows of a Markdown file."""
    for block in content.decode().split("\n\n"):
        header, *lines = block.strip("\n").split("\n")
        if heading := re.fullmatch(r"## `([^`]*)`", block):
            yield "heading", [heading[1]]
        elif lines and re.fullmatch(r"(\| :?---:? )+\|", lines[0]):
            for index, line in enumerate([header, *lines[1:]]):
                cells = line.removeprefix("| ").removesuffix(" |").split(" | ")
                yield "row" if index else "header", list(map(_unescape_markdown, cells))
        else:
            yield "text", [_unescape_markdown(block)]


CHARACTERS_BY_LATEX_CODE = {code: char for char, code in LATEX.items()} | {
    rf"\ensuremath{{{sign}}}": sign for sign in "-<"
}
LATEX_CODE = re.compile(
    "|".join(map(re.escape, sorted(CHARACTERS_BY_LATEX_CODE, key=len, reverse=True)))
)
LATEX_LAYOUT_LINE = re.compile(
    r"|%[A-Za-z .]*|\\(?:toprule|midrule|bottomrule|addlinespace)|\\end\{tabular\}\}"
    r"|\\par\\smallskip|\{\\footnotesize\\setlength\{\\tabcolsep\}\{3pt\}"
    r"|\\noindent\\begin\{tabular\}\{@\{\}(?:p\{0\.\d+\\linewidth\}|[lcr])+@\{\}\}"
)


def _unescape_latex(text: str) -> str:
    if bold_match := re.fullmatch(r"\\textbf\{(.+)\}", text):
        return mark_bold(_unescape_latex(bold_match[1]))
    for char in {char for char in text if not char.isascii()} - LATEX.keys():
        text = text.replace(escape_latex_character(char), char)
        text = text.replace(guard_latex_character(char), char)  # 0.2.0 guarded quotes too
    if markup := re.search(r"[\\{}%$#^_~&]", LATEX_CODE.sub("", text)):
        raise ValueError(f"the markup {markup[0]} in {text[:80]!r}")
    return LATEX_CODE.sub(lambda code: CHARACTERS_BY_LATEX_CODE[code[0]], text)


BARE_TABULAR = re.compile(
    r"\\begin\{tabular\}\{@\{\}(?P<columns>[lcr](?:@\{\\hspace\{\d\d?pt\}\}[lcr])+)@\{\}\}\n"
    r"\\toprule\n(?P<header>.+?)\n\\midrule\n(?P<body>.+)\n\\bottomrule\n\\end\{tabular\}\n",
    re.DOTALL,
)
EMBEDDED_TABULAR = re.compile(r"^\\noindent\n(.+?\n)\\par\\medskip$", re.DOTALL | re.MULTILINE)
TABULAR_RULE = re.compile(r"\\addlinespace|(?:\\cmidrule(?:\(r\{\d\d?pt\}\))?\{\d+-\d+\})+")
SPANNING_CELL = re.compile(r"\\multicolumn\{(\d{1,4})\}\{c@\{(?:\\hspace\{\d\d?pt\})?\}\}\{(.*)\}")
READABLE_FONT_SIZE = re.compile(r"\\fontsize\{([7-9]|1[0-2])\}\{\1\}\\selectfont ")


def _read_tabular_cell(text: str) -> str:
    """Return the text of a cell that may be small, centred vertically, bold and in lines."""
    if font_size := READABLE_FONT_SIZE.match(text):
        text = text[font_size.end() :]
    if raised := re.fullmatch(r"\\raisebox\{\d(?:\.5)?em\}\{(.+)\}", text):
        text = raised[1]
    if bold := re.fullmatch(r"\\textbf\{(.+)\}", text):
        return mark_bold(_read_tabular_cell(bold[1]))
    stack = re.fullmatch(r"\\shortstack\[[lc]\]\{(.+)\}", text)
    return _join_lines(list(map(_unescape_latex, stack[1].split("\\\\") if stack else [text])))


def _iter_tabular_rows(text: str, column_count: int, *, is_header: bool) -> Iterator[list[str]]:
    """Yield the text in each column of each line of `text`. Only a heading may span columns."""
    for line in text.split("\n"):
        if TABULAR_RULE.fullmatch(line):
            continue
        cells = []
        for cell in line.removesuffix(" \\\\").split(" & "):
            span = SPANNING_CELL.fullmatch(cell) if is_header else None
            cells += [_read_tabular_cell(span[2] if span else cell)] * (int(span[1]) if span else 1)
        if len(cells) != column_count or not line.endswith(" \\\\"):
            raise ValueError(f"the line {line[:80]!r}")
        yield cells


def _read_bare_tabular(tabular: re.Match[str]) -> ParsedRows:
    column_count = tabular["columns"].count("@") + 1
    header_rows = list(_iter_tabular_rows(tabular["header"], column_count, is_header=True))
    yield "header", _merge_header_rows(header_rows)
    for cells in _iter_tabular_rows(tabular["body"], column_count, is_header=False):
        yield "row", cells


def read_latex(content: bytes) -> ParsedRows:
    """Yield the paragraphs and table rows of a LaTeX file.

    Consecutive tabulars with the same header are one long table, so the header is yielded once.
    """
    if tabular := BARE_TABULAR.fullmatch(content.decode()):
        yield from _read_bare_tabular(tabular)
        return
    for index, text in enumerate(EMBEDDED_TABULAR.split(content.decode())):
        if index % 2 == 0:
            yield from _read_latex_lines(text)
        elif tabular := BARE_TABULAR.fullmatch(text):
            yield from _read_bare_tabular(tabular)
        else:
            raise ValueError(f"the tabular {text[:80]!r}")


def _read_latex_lines(text: str) -> ParsedRows:
    """Yield the paragraphs and the rows of tabulars that have one line for each."""
    header_line, previous_line = None, ""
    for line in text.split("\n"):
        is_header, previous_line = previous_line == r"\toprule", line
        if paragraph := re.fullmatch(r"\\medskip\\noindent (.*)\\par", line):
            header_line = None
            yield "text", [_unescape_latex(paragraph[1])]
        elif not (LATEX_LAYOUT_LINE.fullmatch(line) or (is_header and line == header_line)):
            if not line.endswith(" \\\\"):
                raise ValueError(f"the line {line[:80]!r}")
            cells = line.removesuffix(" \\\\").split(" & ")
            yield "header" if is_header else "row", list(map(_unescape_latex, cells))
            header_line = line if is_header else header_line


def read_csv(content: bytes) -> ParsedRows:
    """Yield the rows of a CSV file, without the apostrophes that escape formulas."""
    for index, cells in enumerate(csv.reader(io.StringIO(content.decode(), newline=""))):
        yield "row" if index else "header", [re.sub(r"^'(?='*[-=+@])", "", cell) for cell in cells]


WORD_NAMESPACE = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
WORD_TAGS = {
    "document", "body", "tbl", "tblPr", "tblStyle", "tblW", "tblLayout", "tblLook", "tblGrid",
    "gridCol", "tr", "trPr", "tblHeader", "tc", "tcPr", "tcW", "p", "pPr", "jc", "r", "t",
    "rPr", "b", "sectPr", "pgSz", "pgMar", "cols", "docGrid", "tblBorders", "tcBorders", "top",
    "bottom", "left", "right", "tblCellMar", "gridSpan", "vAlign", "spacing", "rFonts", "sz", "br",
}  # fmt: skip
# By tag, the pattern of its attributes' values, where other values could hide or disguise text.
WORD_ATTRIBUTE_VALUES = {
    "sz": r"1[4-9]|2[0-4]",
    "spacing": r"30 30 240 auto",
    "rFonts": r"Times New Roman Times New Roman",
    "gridSpan": r"\d{1,4}",
    "br": r"",
}


def _get_text(element: Element) -> str:
    return "".join(element.itertext())


def _get_word_text(element: Element) -> str:
    """Return the text of a paragraph or a table cell, marked if it is in bold."""
    lines = [""]
    for child in element.iter():
        if child.tag == f"{WORD_NAMESPACE}br":
            lines.append("")
        elif child.tag == f"{WORD_NAMESPACE}t":
            lines[-1] += _get_text(child)
    text = _join_lines(lines)
    is_bold = any(not toggle.attrib for toggle in element.iter(f"{WORD_NAMESPACE}b"))
    return mark_bold(text) if is_bold else text


def _read_word_table(table: Element) -> ParsedRows:
    """Yield a table's header, which is its first row and any marked after it, and its rows."""
    rows = []
    for row in table.iter(f"{WORD_NAMESPACE}tr"):
        cells = []
        for cell in row.iter(f"{WORD_NAMESPACE}tc"):
            span = cell.find(f".//{WORD_NAMESPACE}gridSpan")
            span_count = 1 if span is None else int(*span.attrib.values())
            cells += [_get_word_text(cell)] * span_count
        rows.append(cells)
    header_count = max(1, len(list(table.iter(f"{WORD_NAMESPACE}tblHeader"))))
    yield "header", _merge_header_rows(rows[:header_count])
    for cells in rows[header_count:]:
        yield "row", cells


def read_word(content: bytes) -> ParsedRows:
    """Yield the paragraphs and table rows of a .docx file."""
    with open_zip(Path("the Word file"), content) as archive:
        root = ElementTree.fromstring(archive.read("word/document.xml"))
    tags = {element.tag.removeprefix(WORD_NAMESPACE) for element in root.iter()}
    if unexpected_tags := tags - WORD_TAGS:
        raise ValueError(f"the markup {min(unexpected_tags)}")
    for tag, pattern in WORD_ATTRIBUTE_VALUES.items():
        for element in root.iter(f"{WORD_NAMESPACE}{tag}"):
            if not re.fullmatch(pattern, values := " ".join(element.attrib.values())):
                raise ValueError(f"the markup {tag} {values[:80]!r}")
    for block in (block for body in root for block in body):
        if block.tag == f"{WORD_NAMESPACE}tbl":
            yield from _read_word_table(block)
        elif text := _get_word_text(block):
            yield "text", [text]


HTML_ATTRIBUTES_BY_TAG: dict[str, set[str]] = {
    **{
        tag: set()
        for tag in ("main", "figure", "figcaption", "thead", "tbody", "details", "summary")
    },
    **{tag: {"class"} for tag in ("section", "div", "table", "tr", "td", "p")},
    **{tag: {"id"} for tag in ("h1", "h2")},
    "th": {"scope"},
    "img": {"src", "alt"},
    "a": {"href"},
    "span": {"class", "data-id"},
}


class ParsedReport(NamedTuple):
    """The report's rows, the id attached to each number, and each link's target and text.

    `record_lines` has the paragraphs of the run's record, which `rows` has as one empty row.
    """

    rows: ParsedRows
    entry_ids: list[str]
    links: list[tuple[str, str]]
    record_lines: list[str]


def _read_html_cell(cell: Element) -> str:
    if cell.get("class") not in (None, "best"):
        raise ValueError("a cell with a style of its own")
    return mark_bold(_get_text(cell)) if cell.get("class") == "best" else _get_text(cell)


def _iter_html_rows(element: Element) -> ParsedRows:
    """Yield the rows within `element`, and reject any text that lies outside them."""
    match element.tag, [child.tag for child in element]:
        case (("h1" | "h2" | "p") as tag, _):
            yield "text" if tag == "p" else "heading", [_get_text(element)]
            return
        case "tr", child_tags:
            yield "header" if "th" in child_tags else "row", list(map(_read_html_cell, element))
        case "figure", ["img", "p", "figcaption"]:
            image, links, caption = element
            if _get_text(image):
                raise ValueError("text within an image")
            source, alt_text = image.get("src", ""), image.get("alt", "")
            yield "image", [source, alt_text, _get_text(caption), _get_text(links)]
        case "section", _ if element.get("class") == "run-record":
            if any(child.tag != "p" or child.attrib for child in element):
                raise ValueError("markup other than plain paragraphs in the run's record")
            yield "run_record", [""]
        case "details", ["summary", *_]:
            yield "details", [_get_text(element[0])]
            for child in element[1:]:
                yield from _iter_html_rows(child)
            yield "details_end", [""]
        case (("main" | "div" | "table" | "thead" | "tbody"), _):
            for child in element:
                yield from _iter_html_rows(child)
        case _:
            raise ValueError(f"an unexpected <{element.tag}>")
    loose_text = "".join([element.text or "", *(child.tail or "" for child in element)]).strip()
    if loose_text:
        raise ValueError(f"the loose text {loose_text[:80]!r}")


def read_html(main_html: str) -> ParsedReport:
    """Parse the report's <main> element."""
    root = ElementTree.fromstring(main_html)
    for element in root.iter():
        allowed_attributes = HTML_ATTRIBUTES_BY_TAG.get(element.tag)
        if allowed_attributes is None or not set(element.attrib) <= allowed_attributes:
            raise ValueError(f"the markup <{element.tag} {' '.join(element.attrib)}>")
        if element.tag == "span" and element.get("class") not in ("number", "interval", "model"):
            raise ValueError("words with a style of their own")
    return ParsedReport(
        _iter_html_rows(root),
        [element.attrib["data-id"] for element in root.iter() if "data-id" in element.attrib],
        [(link.get("href", ""), _get_text(link)) for link in root.iter("a")],
        [_get_text(paragraph) for record in root.iter("section") for paragraph in record],
    )


READERS: dict[str, Callable[[bytes], ParsedRows]] = {
    "md": read_markdown,
    "tex": read_latex,
    "csv": read_csv,
    "docx": read_word,
}
