"""Render a document as a Word file with reproducible bytes."""

import io
import threading
import zipfile
from collections.abc import Sequence
from copy import deepcopy
from datetime import datetime
from functools import cache
from html import escape

lazy import docx
lazy from docx.document import Document
lazy from docx.enum.text import WD_ALIGN_PARAGRAPH
lazy from docx.oxml import OxmlElement, parse_xml
lazy from docx.oxml.ns import nsdecls, qn
lazy from docx.shared import Inches, Pt
lazy from docx.table import Table

from prledger.documents.pages import (
    Row,
    TableLayout,
    count_label_columns,
    drop_repeated_labels,
    group_into_blocks,
)
from prledger.documents.tables.fitting import GridCell, arrange_table
from prledger.io.archive import write_zip
from prledger.ledger.phrases import typeset_phrase
from prledger.processes import set_environment_variable

TEXT_WIDTH_INCHES = 6.5
MIN_COLUMN_LENGTH, MAX_COLUMN_LENGTH = 12, 24  # in characters, for the relative widths
TWIPS_PER_POINT, TWIPS_PER_INCH = 20, 1440
DECLARED_TABLE_FONT = "Times New Roman"  # narrower than the font that the width is estimated for
_DOCUMENT_LOCK = threading.Lock()  # guards the one cached document


def _list_relative_widths(rows: Sequence[Row]) -> list[float]:
    """Return each column's relative width. After one label, the others follow their texts."""
    column_count = len(rows[0].cells)
    if count_label_columns(rows[0]) > 1:
        return [1.6, 2.2, 1.8, *[0.6] * column_count][:column_count]
    lengths = [
        min(max(MIN_COLUMN_LENGTH, *map(len, map(typeset_phrase, cells))), MAX_COLUMN_LENGTH)
        for cells in zip(*(row.cells[1:] for row in rows), strict=True)
    ]
    return [1.3, *(length * len(lengths) / sum(lengths) for length in lengths)]


def _add_empty_table(document: Document, rows: Sequence[Row]) -> Table:
    """Add a table with horizontal rules only, as journals require, and no rows."""
    relative_widths = _list_relative_widths(rows)
    table: Table = document.add_table(0, len(relative_widths), "Light Shading")
    table.autofit = False
    for table_look in table._tbl.xpath("w:tblPr/w:tblLook"):
        table_look.set(qn("w:noHBand"), "1")
        table_look.set(qn("w:firstColumn"), "0")
        table_look.set(qn("w:val"), "0620")
    for column, width in zip(table.columns, relative_widths, strict=True):
        column.width = Inches(TEXT_WIDTH_INCHES * width / sum(relative_widths))
    return table


def _add_table(document: Document, rows: Sequence[Row]) -> None:
    """Add a table whose header repeats on each page."""
    table = _add_empty_table(document, rows)
    first_row = table.add_row()  # type: ignore[no-untyped-call]
    for index, cell in enumerate(first_row.cells):
        cell.paragraphs[0].add_run("-")
        if index >= count_label_columns(rows[0]):
            cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
    prototype_row = table.rows[0]._tr  # copying a row is ten times as fast as adding one
    for row in drop_repeated_labels(rows):
        row_element = deepcopy(prototype_row)
        table._tbl.append(row_element)
        text_elements = row_element.iter(qn("w:t"))
        for index, (element, phrase) in enumerate(zip(text_elements, row.cells, strict=True)):
            element.text = typeset_phrase(phrase)
            if index in row.best:
                run_properties = OxmlElement("w:rPr")
                element.addprevious(run_properties)
                run_properties.append(OxmlElement("w:b"))
    table._tbl.remove(prototype_row)
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    document.add_paragraph()


def _format_rule(side: str, eighths_of_point: int) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths_of_point}"/>'


def _format_grid_cell(
    cell: GridCell, layout: TableLayout, widths: Sequence[int], *, is_heading: bool, has_rule: bool
) -> str:
    """Return the XML of a cell. Word wraps a label itself, so only a spread gets a line break."""
    is_label = cell.start < layout.label_count
    separator = " " if is_label or is_heading else '</w:t><w:br/><w:t xml:space="preserve">'
    text = separator.join(escape(typeset_phrase(line)) for line in cell.lines)
    width = sum(widths[cell.start : cell.start + cell.span])
    return (
        f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>'
        + (f'<w:gridSpan w:val="{cell.span}"/>' if cell.span > 1 else "")
        + (f"<w:tcBorders>{_format_rule('bottom', 4)}</w:tcBorders>" if has_rule else "")
        + f'<w:vAlign w:val="{"bottom" if is_heading else "center"}"/></w:tcPr>'
        '<w:p><w:pPr><w:spacing w:before="30" w:after="30" w:line="240" w:lineRule="auto"/>'
        f'<w:jc w:val="{"left" if is_label else "center"}"/></w:pPr><w:r><w:rPr>'
        f'<w:rFonts w:ascii="{DECLARED_TABLE_FONT}" w:hAnsi="{DECLARED_TABLE_FONT}"/>'
        f'{"<w:b/>" if cell.is_bold else ""}<w:sz w:val="{2 * layout.font_size}"/></w:rPr>'
        f'<w:t xml:space="preserve">{text}</w:t></w:r></w:p></w:tc>'
    )


def _add_declared_table(document: Document, rows: Sequence[Row], layout: TableLayout) -> None:
    """Add a table with spanning headings, whose format survives pasting into another file."""
    grid = arrange_table(rows, layout)
    points = [width + layout.column_gap for width in grid.column_widths]
    max_width = max(layout.width, layout.required_width) * TWIPS_PER_INCH
    widths = [int(width * min(TWIPS_PER_POINT, max_width / sum(points))) for width in points]
    margin = layout.column_gap * TWIPS_PER_POINT // 4
    xml = (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders>{_format_rule('top', 8)}{_format_rule('bottom', 8)}</w:tblBorders>"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar><w:left w:w="{margin}" w:type="dxa"/>'
        f'<w:right w:w="{margin}" w:type="dxa"/></w:tblCellMar></w:tblPr><w:tblGrid>'
        + "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
        + "</w:tblGrid>"
    )
    for index, cells in enumerate([*grid.header, *grid.body]):
        is_heading = index < len(grid.header)
        xml += "<w:tr><w:trPr><w:tblHeader/></w:trPr>" if is_heading else "<w:tr>"
        for cell in cells:
            has_rule = is_heading and (cell.start >= layout.label_count or cells is grid.header[-1])
            xml += _format_grid_cell(cell, layout, widths, is_heading=is_heading, has_rule=has_rule)
        xml += "</w:tr>"
    document.element.body[-1].addprevious(parse_xml(xml + "</w:tbl>"))
    document.add_paragraph()


@cache
def _create_empty_document() -> tuple[Document, dict[str, bytes]]:
    """Return an empty document and its zip members, once: its styles are slow to load and save."""
    document = docx.Document()
    properties = document.core_properties
    properties.author, properties.comments = "prledger", ""
    properties.created = properties.modified = datetime(2000, 1, 1)
    font = document.styles["Normal"].font
    font.name, font.size = "Arial", Pt(8.5)
    section = document.sections[0]
    section.left_margin = section.right_margin = Inches(1)
    buffer = io.BytesIO()
    # zipfile reads SOURCE_DATE_EPOCH, and fails on a date before 1980.
    with set_environment_variable("SOURCE_DATE_EPOCH", ""):
        document.save(buffer)
    with zipfile.ZipFile(buffer) as archive:
        return document, {name: archive.read(name) for name in archive.namelist()}


def render_word(rows: Sequence[Row]) -> bytes:
    """Render `rows` as the bytes of a .docx file that has no timestamps."""
    with _DOCUMENT_LOCK:
        document, members = _create_empty_document()
        for element in document.element.body[:-1]:  # the last one is the page setup
            element.clear()  # otherwise lxml copies the removed subtree into a new document
            document.element.body.remove(element)
        for block in group_into_blocks(rows):
            if block[0].role == "text":
                document.add_paragraph(typeset_phrase(block[0].cells[0]))
            elif block[0].layout:
                _add_declared_table(document, block, block[0].layout)
            else:
                _add_table(document, block)
        body = document.part.blob
    buffer = io.BytesIO()
    write_zip(buffer, members | {"word/document.xml": body})
    return buffer.getvalue()
