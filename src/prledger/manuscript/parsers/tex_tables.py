"""Lay out the cells of LaTeX tables."""

from itertools import accumulate

from prledger.manuscript.parsers.markup_tables import MarkupCell, MarkupTable, add_table_passages
from prledger.manuscript.parsers.printed_text import BOUNDARY, has_result_value
from prledger.manuscript.parsers.source_map import SourceSpan, format_plain_text, join_text
from prledger.manuscript.parsers.tex_interpreter import TexInterpreter, index_handlers
from prledger.manuscript.parsers.tex_tokens import TokenStream, parse_integer


def execute_table_float(interpreter: TexInterpreter, body: list[SourceSpan]) -> None:
    """Execute the body of a float such as `table`, whose caption applies to its tabulars."""
    interpreter.caption = _find_caption(interpreter, body) or interpreter.caption
    interpreter.execute_tokens(body)
    interpreter.end_paragraph()
    interpreter.caption = ""


def execute_tabular(interpreter: TexInterpreter, body: list[SourceSpan]) -> None:
    """Execute the body of a tabular environment, and add its cells as passages."""
    if interpreter.table:  # a nested tabular only breaks a cell into lines
        interpreter.output += interpreter.render_inline(body)
        return
    interpreter.end_paragraph()
    outer_output, table = interpreter.output, MarkupTable([[MarkupCell()]])
    interpreter.table, interpreter.output = table, table.rows[0][0].spans
    interpreter.execute_tokens(body)
    interpreter.table, interpreter.output = None, outer_output
    _fill_multirow_cells(table.rows)
    caption = _find_caption(interpreter, body) or interpreter.caption
    add_table_passages(interpreter.state, table, caption)


def _find_caption(interpreter: TexInterpreter, body: list[SourceSpan]) -> str:
    """Return the text of the first caption in `body`, which may come after the tabular."""
    for index, token in enumerate(body):
        if token.text == r"\caption":
            stream = TokenStream(body[index + 1 :])
            stream.accept_token("*")
            stream.read_option()
            scratch_interpreter = TexInterpreter(
                interpreter.state.create_scratch_state(),
                interpreter.handlers,
                interpreter.search_directories,
            )
            return format_plain_text(scratch_interpreter.render_inline(stream.read_argument()))
    return ""


def _fill_multirow_cells(rows: list[list[MarkupCell]]) -> None:
    r"""Put each \multirow cell in the blank cells that it covers. A negative span is upwards."""
    start_columns = [
        list(accumulate((cell.column_span for cell in row), initial=0))[:-1] for row in rows
    ]
    for row_index, row in enumerate(rows):
        for column, cell in zip(start_columns[row_index], row, strict=True):
            row_span, cell.row_span = cell.row_span, 1
            first_index = max(row_index + min(row_span + 1, 0), 0)
            end_index = min(row_index + max(row_span, 0), len(rows))
            for covered_index in range(first_index, end_index):
                if column in start_columns[covered_index]:
                    cell_index = start_columns[covered_index].index(column)
                    if not rows[covered_index][cell_index].text:
                        rows[covered_index][cell_index] = cell


def _start_cell(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    """Start the next cell after "&", or the next row after a line break. Blank rows are dropped."""
    if token.text != "&":
        stream.accept_token("*")
        stream.skip_adjacent_option()
    if not interpreter.table:
        interpreter.emit_text(token, " ")
        return
    rows, cell = interpreter.table.rows, MarkupCell()
    if token.text == "&":
        rows[-1].append(cell)
    elif any(previous_cell.text for previous_cell in rows[-1]):
        rows.append([cell])
    else:
        rows[-1] = [cell]
    interpreter.output = cell.spans


def _mark_header_end(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    """Take the rows before the first rule as the header."""
    if token.text != r"\endfirsthead":
        stream.skip_adjacent_option()
    elif r"\endhead" in stream:  # the tokens up to it repeat the header on later pages
        stream.read_until(r"\endhead")
    if interpreter.table and not interpreter.table.header_row_count:
        interpreter.table.header_row_count = len(interpreter.table.rows) - 1 or None


def _set_cell_span(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    """Read the span and layout of a merged cell, and leave its content in the stream."""
    stream.read_option()
    span_count = parse_integer(stream.read_argument(), 1)
    stream.skip_arguments(1)
    stream.read_option()
    if not interpreter.table:
        return
    cell = interpreter.table.rows[-1][-1]
    if token.text == r"\multicolumn":
        cell.column_span = span_count
    else:
        cell.row_span = span_count


def _emit_multiline_cell(
    interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream
) -> None:
    """Emit an argument whose line breaks do not end the row."""
    stream.read_option()
    interpreter.emit_text(token, BOUNDARY)
    interpreter.output += interpreter.render_inline(stream.read_argument())
    interpreter.emit_text(token, BOUNDARY)


def _add_text_between_rows(interpreter: TexInterpreter, _: SourceSpan, stream: TokenStream) -> None:
    add_layout_text(interpreter, stream.read_argument())


def add_layout_text(interpreter: TexInterpreter, tokens: list[SourceSpan]) -> None:
    """Add a part of a table's layout as a passage if it could state a result, or else as code."""
    if has_result_value(join_text(tokens)):
        interpreter.state.add_passage(interpreter.render_inline(tokens))
    else:
        interpreter.state.add_non_prose(tokens, "code")


def read_column_specification(
    interpreter: TexInterpreter, stream: TokenStream, argument_count: int
) -> None:
    """Consume a tabular's arguments, and add the text that they insert into every row."""
    stream.skip_arguments(argument_count - 1)
    stream.read_option()
    specification = TokenStream(stream.read_argument())
    while specification:
        if specification.pop_token().text in "@!<>" and specification.next_text == "{":
            add_layout_text(interpreter, specification.read_argument())


def _report_external_table(
    interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream
) -> None:
    interpreter.state.record_error(token, f"the table that {token.text} prints was not read.")
    stream.skip_arguments(1)


TABLE_HANDLERS = index_handlers(
    {
        r"& \\ \tabularnewline": _start_cell,
        r"\midrule \endhead \endfirsthead": _mark_header_end,
        r"\noalign": _add_text_between_rows,
        r"\multicolumn \multirow": _set_cell_span,
        r"\makecell \thead \shortstack": _emit_multiline_cell,
        r"\csvautotabular \csvautobooktabular \csvreader": _report_external_table,
        r"\pgfplotstabletypeset": _report_external_table,
    }
)
