"""Compare the passages of a manuscript with those of its proof."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace

from prledger.documents.macros import list_macro_spellings
from prledger.ledger.schema import Ledger
from prledger.manuscript.document import NON_PROSE_KINDS, Manuscript, Passage
from prledger.manuscript.proof.alignment import align_blocks
from prledger.manuscript.proof.findings import BlockComparison, Finding
from prledger.manuscript.proof.tokens import Token, tokenize_passage

# Ends the text before the number of a section, float or equation, which a typesetter generates.
CROSS_REFERENCE = re.compile(
    r"(?i)(?:§|\b(?:(?:sub)?sections?|sect?\.|fig(?:ure)?s?\.?|tables?|eqs?\.|equations?))[\s(]*$"
)
SECTION_NUMBER = re.compile(r"[1-9]\d?(?:\.\d\d?)+\.?\s+[^\W\d]")


def compare_passages(
    manuscript: Manuscript, proof_passages: Sequence[Passage], ledger: Ledger | None = None
) -> tuple[int, list[Finding]]:
    """Return the count of manuscript numbers that the proof has unchanged, and the findings.

    `ledger` gives the values that the manuscript's macros insert.
    """
    blocks = _build_blocks(manuscript, ledger)
    proof = [token for passage in proof_passages for token in tokenize_passage(passage)]
    alignments = align_blocks(blocks, proof)
    counterparts = {pair[1]: pair[0] for item in alignments for pair in item.equal_pairs}
    vocabulary = {token.key for block in blocks for token in block}
    findings, reported_tokens, equal_count = [], set[Token](), 0
    for alignment in alignments:
        if alignment.tokens[0].passage.kind in NON_PROSE_KINDS:
            continue
        comparison = BlockComparison(alignment, counterparts, vocabulary)
        findings += comparison.findings
        reported_tokens |= comparison.reported_tokens
        for token, proof_token in comparison.equal_pairs:
            counterparts[proof_token] = token
            if token.kind == "number" and proof_token.has_unmapped_glyph:
                message = f'a glyph beside "{proof_token.text}" has no Unicode mapping'
                findings.append(
                    Finding("not checked", proof_token.location, message, proof_token.context)
                )
            else:
                equal_count += token.kind == "number"
    findings += _find_extra_numbers(proof, counterparts, reported_tokens)
    for block in blocks:
        findings += _find_permuted_headers(block, proof, counterparts)
    return equal_count, findings


def _find_permuted_headers(
    block: Sequence[Token], proof: Sequence[Token], matched_tokens: Collection[Token]
) -> Iterator[Finding]:
    """Yield a finding for each repeat of a table's first row that has its words out of order."""
    keys = [
        token.key
        for token in block
        if (cell := token.passage.cell) and not (cell.row_heading or cell.column_heading)
    ]
    for start, token in enumerate(proof if keys else ()):
        if token.key in keys and token not in matched_tokens:
            run = proof[start : start + len(keys)]
            run_keys = [other.key for other in run if other not in matched_tokens]
            # A rotation is part of two adjacent, unchanged copies of the row.
            window = proof[max(0, start - len(keys) + 1) : start + 2 * len(keys) - 1]
            is_rotation = " ".join(keys * 2) in " ".join(other.key for other in window)
            if run_keys != keys and sorted(run_keys) == sorted(keys) and not is_rotation:
                message = f"the column headings are not in the order of {block[0].location}"
                yield Finding("wrong", token.location, message, token.context)


def _build_blocks(manuscript: Manuscript, ledger: Ledger | None) -> list[list[Token]]:
    """Return the tokens of each paragraph, and of each table in row-major order."""
    blocks: dict[Hashable, list[Token]] = defaultdict(list)
    for passage in manuscript.passages:
        if passage.kind != "citation":
            blocks[passage.table_key or passage].extend(tokenize_passage(passage))
    macro_tokens = [token for block in blocks.values() for token in block if token.kind == "macro"]
    expansions = dict(_expand_macros(macro_tokens, manuscript, ledger)) if ledger else {}
    return [
        [expanded for token in block for expanded in expansions.get(token, [token])]
        for block in blocks.values()
        if block
    ]


def _expand_macros(
    macro_tokens: Sequence[Token], manuscript: Manuscript, ledger: Ledger
) -> Iterator[tuple[Token, list[Token]]]:
    """Yield each macro token whose value is in `ledger`, with the tokens of that value."""
    displays = {
        (syntax, key): entry.display
        for syntax in {reference.syntax for reference in manuscript.macro_references}
        for entry in ledger.numbers
        for key in list_macro_spellings(entry.id, syntax, ledger.by_id)
    }
    references_by_line, tokens_by_line = defaultdict(list), defaultdict(list)
    for reference in manuscript.macro_references:
        references_by_line[reference.location].append(reference)
    for token in macro_tokens:
        tokens_by_line[token.location].append(token)
    for location, tokens in tokens_by_line.items():
        references = references_by_line[location]
        if len(references) != len(tokens):  # inline code shares the line
            continue
        for token, reference in zip(tokens, references, strict=True):
            if display := displays.get((reference.syntax, reference.key)):
                operator = re.search(r"[<>≤≥±]?\s*[-−]?$", token.passage.text[: token.start])
                prefix = operator[0] if operator and operator[0][:1] in "<>≤≥±" else ""
                line_number = token.passage.get_line_number(token.start)
                passage = replace(
                    token.passage,
                    text=prefix + display,
                    get_line_number=lambda _, line=line_number: line,  # type: ignore[misc]
                )
                yield token, list(tokenize_passage(passage))


def _find_extra_numbers(
    proof: Sequence[Token], counterparts: dict[Token, Token], reported_tokens: Collection[Token]
) -> Iterator[Finding]:
    """Yield a finding for each result that only the proof has, outside references and figures."""
    header_keys = {
        token.key
        for token in counterparts.values()
        if token.passage.cell and not token.passage.cell.row_heading
        if not token.passage.cell.column_heading
    }
    for index, token in enumerate(proof):
        if token.kind != "number" or token in counterparts or token in reported_tokens:
            continue
        text = token.passage.text
        neighbours = [counterparts.get(other) for other in proof[max(0, index - 1) : index + 2]]
        is_in_table = sum(bool(other and other.passage.cell) for other in neighbours) == 2
        is_heading_number = SECTION_NUMBER.match(text, token.start) and (
            token.start == 0 or any(o and o.passage.kind == "heading" for o in neighbours[-1:])
        )
        is_repeated_header = not any(neighbours) and header_keys.issuperset(
            other.key for other in proof[max(0, index - 1) : index + 2]
        )
        if (
            (token.is_result or (is_in_table and not token.citation_style))
            and token.passage.kind not in ("reference", "figure")
            and not (is_heading_number or is_repeated_header)
            and not CROSS_REFERENCE.search(text[max(0, token.start - 20) : token.start])
        ):
            message = f'"{token.text}" was not found in the manuscript'
            yield Finding("not checked", token.location, message, token.context)
