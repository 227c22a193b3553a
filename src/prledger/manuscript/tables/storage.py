"""Convert between the answers for headings and their records in the links file."""

from collections.abc import Callable, Iterable

from prledger.errors import InputError
from prledger.manuscript.links import UNDECIDED, UNVERIFIED, HeadingLink, LinksFile
from prledger.manuscript.tables.grid import STATUS_ANSWERS, Answers, Heading
from prledger.manuscript.tables.meanings import format_meaning, parse_meaning


def read_answers(links_file: LinksFile | None, *, include_unverified: bool) -> dict[Heading, str]:
    """Return the decided headings. Raise InputError for a malformed or repeated one.

    A heading does not record the data that `UNVERIFIED` holds for, so only `link`, which transfers
    that answer to the cells, passes `include_unverified`.
    """
    answers: dict[Heading, str] = {}
    for record in links_file.headings if links_file else []:
        if record.means == UNDECIDED or (record.means == UNVERIFIED and not include_unverified):
            continue
        axis = "row" if record.row else "column" if record.column else "table"
        heading, answer = Heading(record.table, axis, record.row or record.column), record.means
        location = f"Links file, {describe_heading(heading)}"
        try:
            answer = answer if answer in STATUS_ANSWERS else format_meaning(parse_meaning(answer))
        except InputError as error:
            raise InputError(f"{location}: {error}") from None
        if record.row and record.column:
            raise InputError(f"{location}: it has both `row` and `column`.\nRemove one.")
        if answers.setdefault(heading, answer) != answer:
            raise InputError(f"{location}: it has two different meanings.\nRemove one.")
    return answers


def build_records(
    headings: Iterable[Heading],
    answers: Answers,
    propose_meanings: Callable[[Heading], dict[str, str]],
) -> list[HeadingLink]:
    """Return a record for each of `headings`, with proposals if it has no answer."""
    return [
        HeadingLink(
            table=heading.table,
            row=heading.text if heading.axis == "row" else "",
            column=heading.text if heading.axis == "column" else "",
            means=answers.get(heading, UNDECIDED),
            maybe={} if heading in answers else propose_meanings(heading),
        )
        for heading in headings
    ]


def describe_heading(heading: Heading) -> str:
    """Return the heading's table, axis and text, for messages."""
    table = f'table "{heading.table[:60]}"'
    return table if heading.axis == "table" else f'{table}, {heading.axis} "{heading.text}"'
