"""Read and change the bold markup around the text of a Markdown, HTML or LaTeX table cell."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from prledger.errors import InputError
from prledger.manuscript.document import BoldChange, TextRange
from prledger.manuscript.parsers.source_map import ParseState, SourceSpan, SourceText, join_text
from prledger.manuscript.source_edits import Splice, apply_splices, encode_like_source

MAX_PREFIX_LENGTH = 120
BOLD_COMMAND = re.compile(r"\\(?:textbf|mathbf|boldsymbol|bm|pmb|bfseries|bf|boldmath)(?![a-zA-Z])")
DECLARATION = re.compile(r"\\(?:bfseries|bf|boldmath)\s*")
GROUP_START = re.compile(r"[\s&$]\{")
CLOSERS = {"**": "**", "__": "__", "<b>": "</b>", "<strong>": "</strong>"}
OPENER = re.compile(r"\*\*|__|<b>|<strong>|(?P<command>\\[a-zA-Z]+)\s*(?P<brace>\{)?")
# What may separate an opener from the text: other markup that prints nothing and closes nothing.
OTHER_OPENERS = re.compile(r"(?:[\s${*_]|\\\(|\\[a-zA-Z]+(?:\{[\w!]*\}(?=\{))?|<\w[^<>]*>)*+")


class BoldMarkup(NamedTuple):
    """The source ranges of an opener and its closer. A declaration has an empty closer."""

    opener: slice
    closer: slice


@dataclass
class MarkupBoldEditor:
    """The `BoldEditor` of `state`. `reparse` parses the manuscript with other file contents."""

    state: ParseState
    reparse: Callable[[Mapping[Path, bytes]], ParseState]

    def is_bold(self, text_range: TextRange) -> bool:
        """Return whether bold markup opens directly before `text_range` or before its cell."""
        return self._find_markup(text_range) is not None

    def apply_changes(self, changes: Sequence[BoldChange]) -> dict[Path, bytes]:
        """Return the new content of each file, after verifying that only the bold differs."""
        splices: dict[SourceText, set[Splice]] = defaultdict(set)
        for target, template in changes:
            source = self._get_spans(target)[0].source
            if template:
                splices[source].update(self._build_insertions(target, template))
            elif markup := self._find_markup(target):
                splices[source].update(Splice(part.start, part.stop, "") for part in markup)
        try:
            contents = {
                source.path: encode_like_source(source, apply_splices(source, source_splices))
                for source, source_splices in splices.items()
            }
        except ValueError as error:
            raise InputError(str(error)) from None
        self._verify_changes(changes, MarkupBoldEditor(self.reparse(contents), self.reparse))
        return contents

    def _verify_changes(self, changes: Sequence[BoldChange], updated: MarkupBoldEditor) -> None:
        old_passages, new_passages = self.state.passage_spans, updated.state.passage_spans
        if [item.text for item in old_passages] != [item.text for item in new_passages]:
            raise InputError("the new markup would change the text")
        counterparts = dict(zip(old_passages, new_passages, strict=True))
        for target, template in changes:
            new_target = target._replace(passage=counterparts[target.passage])
            if updated.is_bold(new_target) != (template is not None):
                raise InputError("its markup is nested or comes from a macro")

    def _get_spans(self, text_range: TextRange) -> list[SourceSpan]:
        return self.state.passage_spans[text_range.passage][text_range.start : text_range.end]

    def _find_markup(self, text_range: TextRange) -> BoldMarkup | None:
        spans = self.state.passage_spans[text_range.passage]
        for span in (spans[text_range.start], spans[0]):
            text, start = span.source.text, span.start
            for match in OPENER.finditer(text, max(start - MAX_PREFIX_LENGTH, 0), start):
                if OTHER_OPENERS.fullmatch(text, match.end(), start) and (
                    markup := self._match_closer(match, span)
                ):
                    is_declaration = markup.closer.start == markup.closer.stop
                    if is_declaration or markup.closer.start > spans[text_range.start].start:
                        return markup
        return None

    def _match_closer(self, opener: re.Match[str], span: SourceSpan) -> BoldMarkup | None:
        """Return the markup that `opener` starts, or None if it is not bold at `span`."""
        text, command = opener.string, opener["command"]
        if not command:
            end = text.find(CLOSERS[opener[0]], span.start)
            # A delimiter before a space closes the bold of the previous cell.
            if end < 0 or (opener[0][0] != "<" and text[opener.end()].isspace()):
                return None
            return BoldMarkup(slice(*opener.span()), slice(end, end + len(CLOSERS[opener[0]])))
        macro = self.state.macro_definitions.get(command)
        body = " ".join(token.text for token in macro.body or []) if macro else command
        if not BOLD_COMMAND.search(body):
            return None
        start = opener.start()
        is_declaration = DECLARATION.fullmatch(command) or not opener["brace"]
        if is_declaration and not opener["brace"] and GROUP_START.search(text[:start][-2:]):
            start -= 1  # the group exists only to end the declaration
        elif is_declaration:
            end = opener.end() - len(opener["brace"] or "")
            return BoldMarkup(slice(opener.start(), end), slice(end, end))
        depth = 1
        for brace in re.compile(r"\\.|[{}]").finditer(text, opener.end()):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if not depth:
                return BoldMarkup(slice(start, opener.end()), slice(*brace.span()))
        return None

    def _build_insertions(self, target: TextRange, template: TextRange) -> Iterator[Splice]:
        """Yield the splices that give `target` the markup of `template`, over the same extent."""
        markup, template_spans = self._find_markup(template), self._get_spans(template)
        assert markup is not None
        template_text = template_spans[0].source.text
        opener, closer = template_text[markup.opener], template_text[markup.closer]
        is_grouped = not closer and template_text[: markup.opener.start].endswith("{")
        cell_end = self.state.passage_spans[template.passage][-1].end
        spans = self._get_spans(target)
        if markup.closer.start >= cell_end or not (closer or is_grouped):
            cell_spans = self.state.passage_spans[target.passage]
            if _is_plain_run(cell_spans):
                spans = cell_spans
        if spans[0].dialect == "math":
            if template_spans[0].dialect != "math" or not re.match(r"\\(?!text|bf|boldm)", opener):
                opener, closer = r"\mathbf{", "}"
        elif re.match(r"\\(?:mathbf|boldsymbol|bm|pmb|boldmath)\b", opener):
            opener, closer = r"\textbf{", "}"
        start, end = spans[0].start, spans[-1].end
        if wrapper := re.search(r"\\num\{\Z", spans[0].source.text[max(start - 5, 0) : start]):
            start, end = start - len(wrapper[0]), spans[0].source.text.index("}", end) + 1
        if not closer:
            opener, closer = (
                (f"{{{opener.strip()} ", "}") if is_grouped else (f"{opener.strip()} ", "")
            )
        yield Splice(start, start, opener)
        yield Splice(end, end, closer)


def _is_plain_run(spans: list[SourceSpan]) -> bool:
    """Return whether markup can enclose `spans` without crossing a group or a math delimiter."""
    first, last = spans[0], spans[-1]
    if any(span.source is not first.source for span in spans) or first.dialect != last.dialect:
        return False
    text = first.source.text[first.start : last.end]
    if first.dialect == "math" and "$" in text:
        return False
    is_balanced = not re.search("[{}]", re.sub(r"\{[^{}]*\}", "", text))
    return is_balanced and first.start < last.end and "\n" not in text + join_text(spans)
