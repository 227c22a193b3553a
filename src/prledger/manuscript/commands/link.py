"""`prledger link`: write or refresh a manuscript's links file."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from prledger.errors import InputError
from prledger.io.shell import quote_argument
from prledger.manuscript.commands.inputs import CommandInputs, load_inputs
from prledger.manuscript.document import Passage
from prledger.manuscript.linker.matching import MAX_CANDIDATES
from prledger.manuscript.links import (
    NOT_OURS,
    SCHEMA,
    UNDECIDED,
    UNVERIFIED,
    HeadingLink,
    Link,
    LinkBlock,
    LinksFile,
    write_links_file,
)
from prledger.manuscript.parsers.dispatch import is_proof
from prledger.manuscript.prompting import (
    PromptSession,
    SessionState,
    describe_entry,
    format_context,
    get_block_key,
)
from prledger.manuscript.resolution import NumberResolution, resolve_numbers
from prledger.manuscript.tables.grid import Answers, inherit_answers
from prledger.manuscript.tables.proposals import HeadingProposer
from prledger.manuscript.tables.storage import build_records, read_answers


def link_manuscript(
    manuscript_path: Path,
    publication_path: Path | None,
    supplied_path: Path | None,
    *,
    interactive: bool,
) -> str:
    """Write the links file and return a summary. If `interactive`, prompt for undecided numbers."""
    if is_proof(manuscript_path):
        raise InputError(
            "Link the manuscript itself. Then: "
            f"prledger check {quote_argument(manuscript_path)} --links FILE"
        )
    inputs = load_inputs(manuscript_path, publication_path, supplied_path=supplied_path)
    values = inputs.reference_values
    stored_answers = read_answers(inputs.links_file, include_unverified=True)
    resolutions, orphaned_links = resolve_numbers(
        inputs.manuscript, values, inputs.links_file, auto_link=True
    )
    proposer = HeadingProposer(resolutions, values, stored_answers)
    resolve_answers = partial(_resolve_answers, inputs)
    state = SessionState(stored_answers, resolutions)
    answers = proposer.recognized_answers | stored_answers
    if answers != stored_answers:
        state = SessionState(answers, resolve_answers(answers))
    lines = _list_automatic_links(inputs, state.resolutions)
    if interactive:
        print(*lines, sep="\n")
        lines = []
        state = PromptSession(values, proposer, resolve_answers).collect_decisions(state)
    headings = _build_heading_records(inputs, proposer, state.answers)
    save_links(inputs, state.resolutions, orphaned_links, headings)
    return "\n".join(
        [
            *lines,
            *_summarize_links(inputs, state.resolutions, headings),
            *_describe_supplied_file(inputs),
            f"Next: prledger check {quote_argument(manuscript_path)}",
        ]
    )


def _resolve_answers(inputs: CommandInputs, answers: Answers) -> list[NumberResolution]:
    """Resolve the manuscript as if the links file had `answers` for its headings."""
    links_file = inputs.links_file or LinksFile(schema=SCHEMA)
    headings = build_records(answers, answers, lambda _: {})
    links_file = links_file.model_copy(update={"headings": headings})
    return resolve_numbers(inputs.manuscript, inputs.reference_values, links_file, auto_link=True)[
        0
    ]


def _build_heading_records(
    inputs: CommandInputs, proposer: HeadingProposer, answers: Answers
) -> list[HeadingLink]:
    """Return the answered and the open headings. `UNVERIFIED` is stored in the cells instead.

    A meaning from another table is stored for each table, so that either can be deleted.
    """
    open_headings = set(proposer.list_open_headings(answers))
    all_answers = inherit_answers(answers, proposer.cells.keys() - open_headings)
    headings = [
        heading
        for heading in dict.fromkeys([*proposer.cells, *answers])
        if heading in proposer.cells or inputs.manuscript.parse_errors
        if heading in open_headings or all_answers.get(heading, UNVERIFIED) != UNVERIFIED
    ]
    return build_records(headings, all_answers, partial(proposer.propose_meanings, answers=answers))


def _list_automatic_links(
    inputs: CommandInputs, resolutions: Sequence[NumberResolution]
) -> list[str]:
    """Describe each link that the linker made in this run."""
    previous_resolutions, _ = resolve_numbers(
        inputs.manuscript, inputs.reference_values, inputs.links_file, auto_link=False
    )
    lines = [
        f"  {item.numeral.location}: {format_context(item.link)}\n"
        f"    {item.entry.description} ({item.entry.id})"
        for item, previous in zip(resolutions, previous_resolutions, strict=True)
        if item.entry and item.link.id not in (UNDECIDED, previous.link.id)
    ]
    return [f"Linked {format_number_count(len(lines))} without asking:", *lines] if lines else []


def _summarize_links(
    inputs: CommandInputs, resolutions: Sequence[NumberResolution], headings: Sequence[HeadingLink]
) -> list[str]:
    """Return the lines that list the wrong numbers, count the decisions and name the next step."""
    counts = Counter(resolution.link.id for resolution in resolutions)
    linked_count = len(resolutions) - counts[UNDECIDED] - counts[NOT_OURS] - counts[UNVERIFIED]
    lines = [
        *(
            f"Wrong: {item.numeral.location}: {format_context(item.link)}, "
            f"but {item.entry.id} is {item.entry.display}."
            for item in resolutions
            if item.status == "wrong" and item.entry
        ),
        f"Wrote {inputs.links_path}: {format_number_count(linked_count)} linked, "
        f"{counts[UNVERIFIED]} unverified, {counts[NOT_OURS]} not ours, {counts[UNDECIDED]} open.",
        *(f"Not read: {message}" for message in inputs.manuscript.parse_errors),
    ]
    if any(heading.means == UNDECIDED for heading in headings):
        lines.append('Answer each `means: "?"` there and run this again, to link whole tables.')
    if counts[UNDECIDED]:
        lines.append('Settle each `id: "?"` there, or run this on a terminal to be asked.')
    return lines


def _describe_supplied_file(inputs: CommandInputs) -> list[str]:
    """Return a notice if the source data has changed since the supplied file was last given."""
    values, path = inputs.reference_values, inputs.supplied_path
    stored_digest = inputs.links_file.supplied_data if inputs.links_file else ""
    if not path or stored_digest in ("", values.data_digest):
        return []
    if values.is_supplied_outdated:
        return [
            f"{path.name} was supplied for earlier data, so its numbers are not checked. "
            f"Recompute it, then run this with --supplied {quote_argument(path)}"
        ]
    return [f"Renewed {path.name}: its values are taken to hold for the current data."]


def format_number_count(count: int) -> str:
    """Return "1 number", "2 numbers" and so on."""
    return "1 number" if count == 1 else f"{count} numbers"


def save_links(
    inputs: CommandInputs,
    resolutions: Sequence[NumberResolution],
    orphaned_links: Sequence[Link],
    headings: Sequence[HeadingLink] | None = None,
) -> None:
    """Write the links of `resolutions` to the links file. `headings` replaces the stored ones.

    Decided `orphaned_links` are preserved while the manuscript has parse errors, because their
    numerals may be in the part that was not read.
    """
    blocks = []
    for _, group in groupby(resolutions, get_block_key):
        members = list(group)
        location = _describe_block(members[0].numeral.passage)
        blocks.append(LinkBlock(place=location, numbers=list(map(_attach_candidates, members))))
    decided_links = [link for link in orphaned_links if link.id != UNDECIDED]
    if inputs.manuscript.parse_errors and decided_links:
        blocks.append(LinkBlock(place="not found", numbers=decided_links))
    if headings is None:
        headings = inputs.links_file.headings if inputs.links_file else []
    links_file = inputs.build_links_file(blocks).model_copy(update={"headings": list(headings)})
    write_links_file(inputs.links_path, links_file)


def _describe_block(passage: Passage) -> str:
    """Return the file name, section heading and table caption of a passage."""
    table_label = f"table {passage.cell.caption[:60]}".strip() if passage.cell else ""
    return ", ".join(filter(None, [passage.path.name, passage.heading, table_label]))


def _describe_candidates(resolution: NumberResolution) -> dict[str, str]:
    """Return a description of each of the most likely entries, by id."""
    proposal = resolution.proposal
    descriptions = {entry.id: describe_entry(entry) for entry in proposal.candidates}
    return dict(list(descriptions.items())[:MAX_CANDIDATES])


def _attach_candidates(resolution: NumberResolution) -> Link:
    """Return the resolution's link, with candidates if it is undecided."""
    candidates = _describe_candidates(resolution) if resolution.link.id == UNDECIDED else {}
    return resolution.link.model_copy(update={"maybe": candidates})
