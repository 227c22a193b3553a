"""Ask on the terminal about undecided table headings, and then about undecided numbers."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from prledger.errors import InputError
from prledger.ledger.schema import Entry
from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.links import NOT_OURS, UNDECIDED, UNVERIFIED, Link
from prledger.manuscript.reference_values import ReferenceValues
from prledger.manuscript.resolution import NumberResolution
from prledger.manuscript.tables.grid import Answers, Heading
from prledger.manuscript.tables.meanings import PART_ALTERNATIVES, format_meaning, parse_meaning
from prledger.manuscript.tables.proposals import HeadingProposer
from prledger.manuscript.tables.storage import describe_heading

BACK, QUIT = "b", "q"
SHORTCUTS = {"n": NOT_OURS, "u": UNVERIFIED, "": UNDECIDED, BACK: BACK, QUIT: QUIT}
BULK_SHORTCUTS = ("na", "ua", "ni", "ui")  # a key of SHORTCUTS, then "all here" or "integers"
COMMON_HELP = "n: not ours; u: ours, but unverified; Enter: skip; b: back; q: save and stop"
HEADING_HELP = f"Type a proposal's number, or a meaning such as model=NAME.\n{COMMON_HELP}"
NUMBER_HELP = (
    f"Type a proposal's number, or an id.\n{COMMON_HELP}\n"
    "na, ua: n or u for the rest of this paragraph or table; ni, ui: for all plain integers"
)
OPPOSITE_LIMITS = {"low": "high", "high": "low"}

Question = Heading | tuple[int, ...]  # the tuple indexes an estimate and its parts


@dataclass(frozen=True)
class SessionState:
    """The decisions so far. `visited` holds the questions that were answered or skipped."""

    answers: Answers
    resolutions: Sequence[NumberResolution]
    visited: frozenset[Question] = frozenset()


def get_block_key(resolution: NumberResolution) -> Hashable:
    """Return a key that the numerals of one table or paragraph share."""
    passage = resolution.numeral.passage
    return passage.table_key or passage


def _is_confidence_level(resolution: NumberResolution) -> bool:
    claim = resolution.proposal.claim
    return claim is not None and claim.part == "level"


def _find_estimate(resolutions: Sequence[NumberResolution], index: int) -> Numeral:
    """Return the estimate that the numeral at `index` belongs to, or else that numeral.

    A confidence level belongs to the estimate of the limit that follows it.
    """
    resolution = resolutions[index]
    has_limit = _is_confidence_level(resolution) and index + 1 < len(resolutions)
    claim = resolutions[index + has_limit].proposal.claim
    return claim.estimate.numeral if claim and claim.estimate else resolution.numeral


def format_context(link: Link) -> str:
    """Return the link's number between its adjacent words, after its headings if it has any."""
    return " ".join(filter(None, [link.cell_label, link.before, f"[[{link.typed}]]", link.after]))


class PromptSession:
    """One dialogue. `resolve_answers` returns the resolutions under given answers for headings."""

    def __init__(
        self,
        reference_values: ReferenceValues,
        proposer: HeadingProposer,
        resolve_answers: Callable[[Answers], Sequence[NumberResolution]],
    ) -> None:
        self._reference_values, self._proposer = reference_values, proposer
        self._resolve_answers = resolve_answers

    def collect_decisions(self, state: SessionState) -> SessionState:
        """Ask each open question. On Ctrl-C or end of input, return the decisions so far."""
        history = [state]
        with suppress(KeyboardInterrupt, EOFError):
            while questions := self._list_questions(state := history[-1]):
                question = questions[0]
                print(f"\n{len(history)} of {len(history) - 1 + len(questions)}: ", end="")
                if isinstance(question, Heading):
                    answer = self._ask_heading(question, state)
                else:
                    answer = self._ask_number([state.resolutions[index] for index in question])
                if answer == QUIT:
                    break
                if answer == BACK:
                    history = history[:-1] or history
                else:
                    history.append(self._apply_answer(state, questions, answer))
        return history[-1]

    def _list_questions(self, state: SessionState) -> list[Question]:
        """Return the open headings, and the undecided estimates that those will not decide."""
        skipped_tables = {
            item.table
            for item in state.visited
            if isinstance(item, Heading) and item.axis == "table" and item not in state.answers
        }
        headings = [
            heading
            for heading in self._proposer.list_open_headings(state.answers)
            if heading not in state.visited and heading.table not in skipped_tables
        ]
        pending_passages = {
            cell.claims[0].numeral.passage
            for heading in headings
            for cell in self._proposer.cells[heading]
            if cell.is_derivable
        }
        groups: dict[Hashable, list[int]] = {}
        for index, item in enumerate(state.resolutions):
            if item.link.id == UNDECIDED and item.numeral.passage not in pending_passages:
                estimate = _find_estimate(state.resolutions, index)
                has_question = estimate.position in groups or not _is_confidence_level(item)
                numeral = estimate if has_question else item.numeral
                groups.setdefault(numeral.position, []).append(index)
        numbers = [group for group in map(tuple, groups.values()) if group not in state.visited]
        return [*headings, *numbers]

    def _ask_heading(self, heading: Heading, state: SessionState) -> str:
        suffix = ": what holds for all of its cells?" if heading.axis == "table" else ""
        print(describe_heading(heading) + suffix)
        cells = self._proposer.cells[heading][:3]
        print("  Cells: " + " | ".join(cell.claims[0].numeral.passage.text for cell in cells))
        proposals = self._proposer.propose_meanings(heading, state.answers)
        return _read_answer(proposals, HEADING_HELP, self._validate_meaning)

    def _validate_meaning(self, text: str) -> str:
        meaning = parse_meaning(text)
        if not self._proposer.index.has_meaning(meaning):
            raise InputError(f"No ledger entry has {text}.")
        return format_meaning(meaning)

    def _ask_number(self, members: Sequence[NumberResolution]) -> str:
        first = members[0]
        print(f"{first.numeral.location}\n  {format_context(first.link)}")
        if len(members) > 1:
            print(f"  The answer also covers {', '.join(item.link.typed for item in members[1:])}.")
        if first.status == "wrong" and first.entry:
            print(f"  It differs from {first.entry.id}, which is {first.entry.display}.")
        proposals = {
            entry.id: describe_entry(entry)
            for entry in first.proposal.candidates
            if all(item.status != "stale" for item in self._link_group(members, entry.id))
        }
        return _read_answer(proposals, NUMBER_HELP, self._validate_id)

    def _validate_id(self, text: str) -> str:
        if text not in BULK_SHORTCUTS and not self._reference_values.find_entry(text):
            raise InputError(f"There is no id {text}.")
        return text

    def _apply_answer(
        self, state: SessionState, questions: Sequence[Question], answer: str
    ) -> SessionState:
        """Return the state after `answer` to the first of `questions`."""
        question = questions[0]
        state = replace(state, visited=state.visited | {question})
        if answer == UNDECIDED:
            return state
        if isinstance(question, Heading):
            answers = {**state.answers, question: answer}
            return replace(state, answers=answers, resolutions=self._resolve_answers(answers))
        resolutions, groups = list(state.resolutions), [question]
        if answer in BULK_SHORTCUTS:
            groups += _select_bulk_groups(resolutions, question, questions[1:], answer)
            answer = SHORTCUTS[answer[0]]
        for group in groups:
            members = self._link_group([resolutions[index] for index in group], answer)
            for index, member in zip(group, members, strict=True):
                resolutions[index] = member
                if member.status == "stale" and member.entry:
                    print(f"  {member.link.typed} differs from {member.entry.display}.")
        return replace(state, resolutions=resolutions)

    def _link_group(
        self, members: Sequence[NumberResolution], answer: str
    ) -> list[NumberResolution]:
        """Apply `answer` to an estimate, and link its limits and error to the entry's parts."""
        values = self._reference_values
        first = members[0].apply_decision(answer, values)
        if first.entry is None:
            return [member.apply_decision(answer, values) for member in members]
        results = [first]
        for member in members[1:]:
            if _is_confidence_level(member):
                entries = member.proposal.candidates
                results.append(member.apply_decision(entries[0].id, values) if entries else member)
                continue
            part = str(member.proposal.claim and member.proposal.claim.part)
            negated = first.link.negated and part in OPPOSITE_LIMITS
            names = (OPPOSITE_LIMITS[part],) if negated else PART_ALTERNATIVES.get(part, (part,))
            options = [
                member.apply_decision(entry.id, values, negated)
                for name in names
                if (entry := values.ledger.find_part(first.entry, name))
            ]
            results.append(min(options, key=lambda item: item.status != "right", default=member))
        return results


def describe_entry(entry: Entry) -> str:
    """Return the entry's description and value."""
    return f"{entry.description} It is {entry.display}."


def _select_bulk_groups(
    resolutions: Sequence[NumberResolution],
    current_group: tuple[int, ...],
    questions: Sequence[Question],
    shortcut: str,
) -> list[tuple[int, ...]]:
    """Return the `questions` that `shortcut` also answers.

    It never covers a wrong number, and "not ours" does not cover one beside a measure's name.
    """
    block_key, groups = get_block_key(resolutions[current_group[0]]), []
    for group in questions:
        if isinstance(group, Heading):
            continue
        item = resolutions[group[0]]
        is_same_block = get_block_key(item) == block_key
        is_selected = is_same_block if shortcut[1] == "a" else item.numeral.is_bare_integer
        is_exempt = item.status == "wrong" or (shortcut[0] == "n" and item.proposal.is_near_measure)
        if is_selected and not is_exempt:
            groups.append(group)
    return groups


def _read_answer(
    proposals: Mapping[str, str], help_text: str, validate_answer: Callable[[str], str]
) -> str:
    """Print `proposals`, and prompt until the input is a shortcut or passes `validate_answer`."""
    shortcuts = dict(SHORTCUTS)
    for number, (value, description) in enumerate(proposals.items(), 1):
        print(f"  {number}. {description} ({value})")
        shortcuts[str(number)] = value
    print(help_text)
    while (text := input("> ").strip()) not in shortcuts:
        try:
            return validate_answer(text)
        except InputError as error:
            print(error)
    return shortcuts[text]
