"""Infer from sentences and table headings what each numeral reports, without using its value."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

from prledger.manuscript.document import Passage
from prledger.manuscript.linker.assignment import assign_mentions, is_compatible
from prledger.manuscript.linker.claims import Claim, build_claims
from prledger.manuscript.linker.clauses import mask_detached_phrases
from prledger.manuscript.linker.extraction import find_numerals
from prledger.manuscript.linker.headings import (
    SENTENCE_END,
    TableContext,
    build_table_context,
    find_class_size,
    is_unknown_section,
)
from prledger.manuscript.linker.mentions import Mention
from prledger.manuscript.linker.metric_names import METRIC_FACET
from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.linker.phrases import UNKNOWN_MEASURE
from prledger.manuscript.linker.scopes import (
    Scope,
    find_unknown_tokens,
    has_unknown_source,
    mask_title_punctuation,
    scan_label,
)
from prledger.manuscript.linker.vocabulary import FACETS, Vocabulary

# The weights of mentions that are not assigned to a claim.
PARAGRAPH_WEIGHT = 0.5  # in the section heading or an earlier sentence
CAPTION_WEIGHT = 0.9  # in a table's caption, section heading or corner cell
UNSTATED_FACET_WEIGHT = 0.7  # in the sentence, if the claim has no mention of that facet
UNASSIGNED_WEIGHT = 0.3  # in the sentence, and assigned to no claim
ALTERNATIVE_WEIGHT = 0.15  # in the sentence, if the claim's own mention is uncertain
EXCLUDED_WEIGHT = 0.015  # in the sentence, if the claim's own mention is certain

# Each pattern has examples in tests/manuscript/linker/test_matching.py.
HEADING_THRESHOLD = re.compile(r"(?P<number>0?\.\d+|\d+(?=%))(?P<percent>%?)(?!\d|%? ?CI)")
MINUS = re.compile(r" (?:minus|−) (?:the )?")
COMPARISON_WORD = re.compile(
    r"(?i)Δ|\b(?:(?P<explicit>minus|differen)|differ|delta|gain|improv|increas|decreas|reduc|drop"
    r"|higher|lower|better|worse|outperform|exceed|margin|rais|adding|by\b)"
)


def extract_claims(passages: Sequence[Passage], vocabulary: Vocabulary) -> Iterator[Claim]:
    """Yield a claim for each numeral, in order. Digits inside a known phrase are not numerals."""
    tables: dict[Hashable, TableContext] = {}
    cells: dict[Hashable, list[Passage]] = {}
    for passage in passages:
        cells.setdefault(passage.table_key, []).append(passage)
    for passage in passages:
        if passage.cell and passage.table_key not in tables:
            tables[passage.table_key] = build_table_context(cells[passage.table_key], vocabulary)
        numerals = find_numerals(passage, vocabulary.count_words, vocabulary.is_quantity_value)
        if not numerals:
            continue
        mentions, unrecognized_offsets = vocabulary.scan_text(passage.text)
        numerals = [numeral for numeral in numerals if not _is_inside_mention(numeral, mentions)]
        if numerals and passage.cell:
            yield from _build_cell_claims(numerals, mentions, tables[passage.table_key], vocabulary)
        elif numerals:
            heading_mentions = vocabulary.find_mentions(passage.heading)
            yield from _build_paragraph_claims(
                numerals,
                mentions,
                unrecognized_offsets,
                heading_mentions,
                has_unknown_heading=is_unknown_section(passage.heading, vocabulary),
            )


def _find_sentence_boundaries(text: str) -> list[int]:
    masked_text = mask_title_punctuation(text)
    return [0, *(match.end() for match in SENTENCE_END.finditer(masked_text)), len(text)]


def split_sentences(text: str) -> list[str]:
    """Return the sentences of a paragraph, as `Scope.text` has them."""
    return [text[start:end] for start, end in pairwise(_find_sentence_boundaries(text))]


def _is_inside_mention(numeral: Numeral, mentions: Sequence[Mention]) -> bool:
    """Return whether the numeral is part of a name. A metric's parameter value is not."""
    return any(
        mention.start < numeral.start and numeral.end <= mention.end
        for mention in mentions
        if mention.facet != METRIC_FACET
    )


def _build_cell_claims(
    numerals: Sequence[Numeral],
    cell_mentions: list[Mention],
    table: TableContext,
    vocabulary: Vocabulary,
) -> list[Claim]:
    """Return the claims of one table cell."""
    cell = numerals[0].passage.cell
    assert cell
    headings = cell.headings
    heading_mentions, unrecognized_offsets = vocabulary.scan_text(headings)
    model_order = _find_model_order(headings, heading_mentions)
    mentions = heading_mentions + cell_mentions
    names_model = any(mention.facet == "model" and mention.is_strong for mention in mentions)
    if not names_model and len(table.corner_models) == 1:
        mentions = heading_mentions + table.corner_models + cell_mentions
    difference_support = 0.0
    if comparison := COMPARISON_WORD.search(headings):
        difference_support = 1 if comparison["explicit"] else 0.5
    thresholds = [
        float(number) / (100 if percent_sign else 1)
        for number, percent_sign in HEADING_THRESHOLD.findall(headings)
    ]
    is_recognized = all(headings.startswith("95", offset) for offset in unrecognized_offsets)
    claims = build_claims(numerals, cell.column_heading)
    estimate_count = sum(not claim.estimate and claim.part != "level" for claim in claims)
    has_known_headings, label_numbers = scan_label(headings, heading_mentions)
    numeral_ranges = [(numeral.start, numeral.end) for numeral in numerals]
    has_known_text = not find_unknown_tokens(
        numerals[0].passage.text, cell_mentions, numeral_ranges
    )
    scope = Scope(
        headings,
        mentions,
        table.caption_mentions,
        is_recognized=table.is_recognized
        and has_known_headings
        and cell.row_heading not in table.unknown_rows
        and has_known_text,
        class_size=find_class_size(cell, table, vocabulary) if has_known_text else None,
        label_numbers=label_numbers + table.caption_numbers,
        needs_corroboration=table.needs_corroboration,
    )
    for claim in claims:
        claim.scope = scope
        claim.add_support(mentions, 1)
        strong_mentions = [
            mention
            for mention in mentions
            if mention.is_strong and is_compatible(mention, claim.numeral)
        ]
        claim.stated_values = {mention.facet: mention.value for mention in strong_mentions}
        claim.mentioned_values = {mention.value for mention in strong_mentions}
        claim.model_order, claim.difference_support = model_order, difference_support
        claim.heading_thresholds = thresholds
        claim.is_near_measure = claim.stated_values.get("measure") not in (None, UNKNOWN_MEASURE)
        has_one_value_per_facet = len(claim.mentioned_values) == len(claim.stated_values)
        claim.is_unambiguous = estimate_count == 1 and has_one_value_per_facet and is_recognized
        if "n_test" in claim.mentioned_values:  # a row's n may be the size of one class
            claim.add_support(vocabulary.find_mentions("patients"), 1)
        _inherit_mentions(claim, table.caption_mentions, CAPTION_WEIGHT)
    return claims


def _build_paragraph_claims(
    numerals: Sequence[Numeral],
    mentions: list[Mention],
    unrecognized_offsets: list[int],
    heading_mentions: list[Mention],
    *,
    has_unknown_heading: bool,
) -> Iterator[Claim]:
    """Yield the claims of one paragraph, sentence by sentence."""
    text = numerals[0].passage.text
    boundaries = _find_sentence_boundaries(text)
    unknown_tokens = find_unknown_tokens(
        text, mentions, ((numeral.start, numeral.end) for numeral in numerals)
    )
    unknown_offsets = [token.start() for token in unknown_tokens]
    masked_text = "".join(map(mask_detached_phrases, split_sentences(text)))
    for previous_start, (start, end) in zip([0, *boundaries], pairwise(boundaries), strict=False):
        sentence_numerals = [numeral for numeral in numerals if start <= numeral.start < end]
        if not sentence_numerals:
            continue
        sentence_mentions = [mention for mention in mentions if start <= mention.start < end]
        opening_text = text[start : sentence_numerals[0].start].replace("range", "")
        claims = build_claims(sentence_numerals, opening_text)
        is_recognized = all(
            any(numeral.start <= offset < numeral.end for numeral in sentence_numerals)
            for offset in unrecognized_offsets
            if start <= offset < end
        )
        difference_support = 0.5 if COMPARISON_WORD.search(text, start, end) else 0
        model_order = _find_model_order(text, sentence_mentions)
        for claim in claims:
            claim.is_unambiguous, claim.difference_support = is_recognized, difference_support
            claim.mentioned_values = {mention.value for mention in sentence_mentions}
            claim.model_order = model_order
            claim.is_near_measure = _is_near_measure(claim.numeral, sentence_mentions)
        for facet in FACETS:
            _apply_facet_mentions(claims, sentence_mentions, facet)
        _flag_ambiguous_estimates(claims)
        _attach_thresholds(claims, sentence_mentions)
        earlier_mentions = [mention for mention in mentions if mention.start < start]
        earlier_count = bisect_left(unknown_offsets, start)
        # Unknown words about a model or about rows may say which ones the next sentence means.
        is_redefined = bisect_left(unknown_offsets, previous_start) < earlier_count and any(
            mention.start >= previous_start
            and (mention.facet == "model" or mention.value == "n_test")
            for mention in earlier_mentions
        )
        scope = Scope(
            text[start:end],
            sentence_mentions,
            heading_mentions + earlier_mentions,
            is_recognized=all(
                masked_text[offset] == " " for offset in unknown_offsets if start <= offset < end
            )
            and not (has_unknown_heading or is_redefined)
            and not has_unknown_source(text, unknown_tokens[:earlier_count]),
            has_known_antecedent=not earlier_count,
        )
        for claim in claims:
            claim.scope = scope
            _inherit_mentions(claim, heading_mentions + earlier_mentions, PARAGRAPH_WEIGHT)
        yield from claims


def _is_near_measure(numeral: Numeral, mentions: Sequence[Mention]) -> bool:
    """Return whether a compatible measure is named shortly before or just after the numeral."""
    return any(
        mention.facet == "measure"
        and mention.strength == 1
        and mention.value != UNKNOWN_MEASURE
        and is_compatible(mention, numeral)
        and -80 < mention.start - numeral.start < 30
        for mention in mentions
    )


def _find_model_order(text: str, mentions: Sequence[Mention]) -> tuple[Hashable, Hashable] | None:
    """Return the models of "A minus B", if the text has exactly one such phrase."""
    models = [mention for mention in mentions if mention.facet == "model" and mention.is_strong]
    pairs = [
        (first.value, second.value)
        for first, second in pairwise(models)
        if MINUS.fullmatch(text, first.end, second.start)
    ]
    return pairs[0] if len(pairs) == 1 else None


def _apply_facet_mentions(
    claims: list[Claim], sentence_mentions: list[Mention], facet: str
) -> None:
    """Set the claims' support and stated value for one facet, from their own sentence."""
    mentions = [mention for mention in sentence_mentions if mention.facet == facet]
    if not mentions:
        return
    estimates = [claim for claim in claims if claim.part is None]
    strong_mentions = [mention for mention in mentions if mention.is_strong]
    assignments = list(assign_mentions(estimates, strong_mentions))
    assigned_values = {assignment.mention.value for assignment in assignments}
    unassigned_mentions = [mention for mention in mentions if mention.value not in assigned_values]
    for claim, mention, is_certain in assignments:
        claim.add_support([mention], 1)
        claim.add_support(unassigned_mentions, UNASSIGNED_WEIGHT)
        claim.add_support(mentions, EXCLUDED_WEIGHT if is_certain else ALTERNATIVE_WEIGHT)
        claim.stated_values[facet] = mention.value
        claim.is_model_certain |= is_certain and facet == "model"
        has_one_meaning = list(mention.support.values()).count(1) == 1
        claim.is_unambiguous &= is_certain and has_one_meaning
    for claim in claims:
        if facet not in claim.stated_values:
            claim.add_support(mentions, UNSTATED_FACET_WEIGHT)


def _flag_ambiguous_estimates(claims: list[Claim]) -> None:
    """Clear `is_unambiguous` for a numerator, and for estimates with identical stated values.

    Two numerals cannot report one entry, so a qualifier of such estimates is outside the sentence.
    """
    estimates = [claim for claim in claims if claim.part is None]
    subject_counts = Counter(frozenset(claim.stated_values.items()) for claim in estimates)
    for claim in estimates:
        if subject_counts[frozenset(claim.stated_values.items())] > 1:
            claim.is_unambiguous = False
            claim.stated_values.pop("model", None)
        if claim.numeral.passage.text.startswith(" of ", claim.end):
            claim.is_unambiguous = False


def _attach_thresholds(claims: list[Claim], mentions: list[Mention]) -> None:
    """Give each claim the other numerals of its sentence that are thresholds."""
    threshold_mentions = [mention for mention in mentions if mention.value == "threshold"]

    def is_threshold(claim: Claim) -> bool:
        numeral = claim.numeral
        if claim.stated_values.get("measure") == "threshold" and not numeral.has_percent_sign:
            return True
        return any(
            numeral.start - 5 < mention.end and mention.start < claim.end + 2
            for mention in threshold_mentions
        )

    thresholds = [claim.numeral for claim in claims if claim.part is None and is_threshold(claim)]
    for claim in claims:
        claim.thresholds = [numeral for numeral in thresholds if numeral is not claim.numeral]


def _inherit_mentions(claim: Claim, earlier_mentions: Sequence[Mention], weight: float) -> None:
    """Add support from earlier text. An unstated facet most likely has its most recent value."""
    for facet in FACETS:
        mentions = [
            mention
            for mention in earlier_mentions
            if mention.facet == facet and is_compatible(mention, claim.numeral)
        ][-6:]
        if facet not in claim.stated_values:
            claim.add_support(mentions, weight / 2)
            claim.add_support([mention for mention in mentions if mention.is_strong][-1:], weight)
        elif facet == "dataset" and claim.stated_values[facet] == "test":
            claim.add_support(mentions, weight / 2)  # authors may call any data set a test set
        elif facet != "measure":
            claim.add_support(mentions, weight / 15)
