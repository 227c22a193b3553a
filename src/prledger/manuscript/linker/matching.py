"""Propose, for each numeral, the ledger entry that has its value and fits its context."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from prledger.ledger.measures import MEASURES, P_VALUES, SCRIPT_MEASURE, StatisticKey
from prledger.ledger.schema import Entry, Ledger
from prledger.manuscript.document import Passage
from prledger.manuscript.linker.claims import Claim
from prledger.manuscript.linker.cohort import CohortMatcher
from prledger.manuscript.linker.context import extract_claims
from prledger.manuscript.linker.corroboration import is_table_corroborated
from prledger.manuscript.linker.declared_tables import (
    DeclaredTable,
    find_copied_tables,
    link_copied_cell,
)
from prledger.manuscript.linker.generated import GeneratedText, matches_carried_dataset
from prledger.manuscript.linker.metric_names import (
    METRIC_FACET,
    get_facet_value,
    get_parameterized_metric,
)
from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.linker.proposal import Proposal
from prledger.manuscript.linker.qualifiers import (
    Link,
    select_verified_claims,
)
from prledger.manuscript.linker.scoring import get_min_score, is_duplicate, score_key
from prledger.manuscript.linker.validation import VALIDATION_FACET, apply_variant
from prledger.manuscript.linker.vocabulary import Vocabulary

MAX_CANDIDATES = 5
MIN_SCORE_RATIO = 1.3  # between the best entry and the next best
NEGATED_SCORE_FACTOR = 0.7
# "±" may be a standard error or a standard deviation, and a p-value may be adjusted.
ALTERNATIVE_PARTS: dict[str | None, str] = {"se": "sd", "spread": "sd", "p": "p_holm"}
OPPOSITE_LIMITS = {"low": "high", "high": "low"}


def _prefer_cohort(
    proposal: Proposal, entries_by_claim: Mapping[Claim, list[Entry]], matcher: CohortMatcher
) -> Proposal:
    """Offer the cohort entries of an unmatched numeral first, and match one that has no rival."""
    entries = entries_by_claim[proposal.claim] if proposal.claim else []
    if proposal.match or not (entries and proposal.claim):
        return proposal
    return replace(
        proposal,
        match=matcher.find_certain_entry(proposal.claim, entries),
        mismatch=None,
        candidates=[*entries, *proposal.candidates][:MAX_CANDIDATES],
        negated=False,
    )


class _ScoredEntry(NamedTuple):
    score: float
    entry: Entry
    negated: bool


class Linker:
    """Proposes entries of one ledger for the numerals in passages.

    `custom_names` is the config's `vocabulary`, `positive_label` its `positive`, and `time_unit`
    the unit of its horizon.
    A sentence or cell copied from `generated_text` needs no recognition of its words.
    Nor does a copy of a declared table, whose headings determine each cell's entries.
    `column_labels` has the display names of the columns of `cohort_table`.
    """

    def __init__(
        self,
        ledger: Ledger,
        custom_names: Mapping[str, Sequence[str]],
        positive_label: str | None = None,
        generated_text: GeneratedText | None = None,
        list_declared_tables: Callable[[], Sequence[DeclaredTable]] = tuple,
        time_unit: str | None = None,
        column_labels: Mapping[str, str] | None = None,
    ) -> None:
        # Building them imports the renderers, which a manuscript without tables does not need.
        self._list_declared_tables = cache(list_declared_tables)
        self._ledger = ledger
        self._generated_text = generated_text or GeneratedText()
        self.vocabulary = Vocabulary(ledger, custom_names, positive_label, time_unit, column_labels)
        defined_entries = (
            entry
            for entry in ledger.linkable_entries
            if entry.value is not None and not entry.about.cohort
        )
        self._sorted_entries = sorted(defined_entries, key=_get_magnitude)
        self._magnitudes = list(map(_get_magnitude, self._sorted_entries))

    def propose_links(self, passages: Sequence[Passage]) -> list[Proposal]:
        """Return a proposal for each numeral that may be a result, in document order."""
        proposals_by_claim: dict[Claim, Proposal] = {}
        last_estimate: Claim | None = None
        for claim in extract_claims(passages, self.vocabulary):
            self._generated_text.apply_named_dataset(claim)
            estimate_proposal = proposals_by_claim[claim.estimate] if claim.estimate else None
            proposal = self._propose_link(claim, estimate_proposal)
            if claim.part is None:
                last_estimate = claim
            elif claim.part == "p" and last_estimate and last_estimate.end >= claim.end:
                proposal = self._propose_wald_test(proposal, proposals_by_claim[last_estimate])
            proposals_by_claim[claim] = proposal
        cohort_entries = {
            claim: self.vocabulary.cohort_matcher.list_best_entries(claim)
            for claim in proposals_by_claim
        }
        verified_proposals = [
            proposal
            for _, items in groupby(proposals_by_claim.items(), lambda item: item[0].scope)
            for proposal in self._verify_beside_cohort(dict(items), cohort_entries)
        ]
        proposals = []
        for table_key, group in groupby(
            verified_proposals, lambda proposal: proposal.numeral.passage.table_key
        ):
            members = list(group)
            if table_key and _is_unrelated_table(members):
                members = [replace(proposal, mismatch=None) for proposal in members]
            if table_key and not is_table_corroborated(
                [(item.claim, item.match) for item in members]
            ):
                members = [replace(item, match=None, mismatch=None) for item in members]
            proposals += [
                _prefer_cohort(item, cohort_entries, self.vocabulary.cohort_matcher)
                for item in members
            ]
        copies = find_copied_tables(passages, self._list_declared_tables)
        return [
            proposal
            for passage, group in groupby(proposals, lambda proposal: proposal.numeral.passage)
            for proposal in link_copied_cell(list(group), copies.get(passage.table_key, ()))
        ]

    def _verify_beside_cohort(
        self, proposals: Mapping[Claim, Proposal], cohort_entries: Mapping[Claim, list[Entry]]
    ) -> list[Proposal]:
        """Verify a scope, unless it has only cohort numbers and the sample size they are out of."""
        others = [item.match for claim, item in proposals.items() if not cohort_entries[claim]]
        if len(others) == len(proposals) or any(
            entry is None or entry.about.measure != "n_test" for entry in others
        ):
            return self._verify_scope(proposals)
        return [
            replace(proposal, claim=claim, match=None if cohort_entries[claim] else proposal.match)
            for claim, proposal in proposals.items()
        ]

    def _verify_scope(self, proposals: Mapping[Claim, Proposal]) -> list[Proposal]:
        """Keep the matches of one sentence or table cell only if all its numerals are explained.

        A numeral may qualify the others, as a threshold or a sample size does. A wrong value of
        an independent result unlinks only its own estimate and interval.
        """
        first_claim = next(iter(proposals))
        scope = first_claim.scope
        links = [
            Link(claim, entry, proposal.negated)
            for claim, proposal in proposals.items()
            if (entry := proposal.match or proposal.mismatch)
        ]
        unmatched_claims = {claim for claim, proposal in proposals.items() if not proposal.match}
        verified_claims: set[Claim] = set()
        if len(links) == len(proposals):
            verified_claims = select_verified_claims(links, unmatched_claims, self._ledger)
        if (
            not (verified_claims or unmatched_claims)
            and self._generated_text.has_scope(first_claim)
            and all(
                matches_carried_dataset(link.claim, link.entry.about, self._ledger.primary_dataset)
                for link in links
            )
        ):
            verified_claims = set(proposals)
        return [
            replace(
                proposal,
                claim=claim,
                match=proposal.match if claim in verified_claims else None,
                mismatch=proposal.mismatch if scope.is_recognized else None,
            )
            for claim, proposal in proposals.items()
        ]

    def _propose_link(self, claim: Claim, estimate_proposal: Proposal | None) -> Proposal:
        """Return the proposal for a claim. A limit or an error uses its estimate's context."""
        if claim.part == "level":
            return self._propose_confidence_level(claim.numeral)
        context = claim.estimate or claim
        subject = context.infer_subject()
        if context.model_order:
            subject["order"] = context.model_order
        proposal = Proposal(claim.numeral, is_near_measure=context.is_near_measure, subject=subject)
        if estimate_proposal and (
            part_proposal := self._propose_part(claim, proposal, estimate_proposal)
        ):
            return part_proposal
        return self._propose_by_score(claim, proposal)

    def _propose_wald_test(self, proposal: Proposal, estimate_proposal: Proposal) -> Proposal:
        """Give a p-value that follows an odds ratio or a coefficient the test of the same term."""
        numeral = proposal.numeral
        if numeral.passage is not estimate_proposal.numeral.passage:
            return proposal
        best_estimate = estimate_proposal.match or estimate_proposal.mismatch
        estimates = [best_estimate] if best_estimate else estimate_proposal.candidates
        tests = [
            self._ledger.by_key.get(entry.about.with_fields(measure="coef", part="p"))
            for entry in estimates
            if entry.about.measure in ("coef", "or")
        ]
        if not any(tests):
            return proposal
        entries = [test for test in tests if test and numeral.matches_entry(test)]
        match = entries[0] if entries and best_estimate else None
        return replace(proposal, match=match, mismatch=None, candidates=entries)

    def _propose_confidence_level(self, numeral: Numeral) -> Proposal:
        entry = self._ledger.find_entry("confidence_percent", None)
        if entry is None:
            return Proposal(numeral)
        match = entry if numeral.matches_entry(entry) else None
        return Proposal(numeral, match, candidates=[match] if match else [])

    def _propose_part(
        self, claim: Claim, proposal: Proposal, estimate_proposal: Proposal
    ) -> Proposal | None:
        """Propose the limit or error of the estimate's entry, or return None if there is none."""
        estimate_entry, part, numeral = estimate_proposal.match, str(claim.part), claim.numeral
        if estimate_entry is None:
            return None
        if part in ALTERNATIVE_PARTS:
            entry = self._ledger.find_part(estimate_entry, ALTERNATIVE_PARTS[part])
            if entry and numeral.matches_entry(entry):
                return replace(proposal, match=entry, candidates=[entry])
        negated = estimate_proposal.negated and part in OPPOSITE_LIMITS
        entry = self._ledger.find_part(estimate_entry, OPPOSITE_LIMITS[part] if negated else part)
        if entry is None:
            return None
        if numeral.matches_entry(entry, negated=negated):
            return replace(proposal, match=entry, candidates=[entry], negated=negated)
        # "±" may introduce a standard deviation, so a differing standard error is not certain.
        is_certain = (claim.estimate or claim).is_unambiguous and part != "se"
        candidates = [scored.entry for scored in self._rank_entries(claim)[:MAX_CANDIDATES]]
        return replace(proposal, mismatch=entry if is_certain else None, candidates=candidates)

    def _propose_by_score(self, claim: Claim, proposal: Proposal) -> Proposal:
        """Rank the entries that have the numeral's value, and match the best if it clearly wins."""
        ranking = self._rank_entries(claim)
        entries = [scored.entry for scored in ranking]
        named_entry = self._find_named_entry(claim)
        proposal = replace(proposal, candidates=entries[:MAX_CANDIDATES])
        if named_entry and self._is_certain_mismatch(claim, named_entry, entries):
            return replace(proposal, mismatch=named_entry)
        if not ranking:
            return proposal
        best = ranking[0]
        second_score = next(
            (scored.score for scored in ranking if not is_duplicate(scored.entry, best.entry)), 0
        )
        if best.score >= max(get_min_score(claim), second_score * MIN_SCORE_RATIO):
            return replace(proposal, match=best.entry, negated=best.negated)
        return proposal

    def _rank_entries(self, claim: Claim) -> list[_ScoredEntry]:
        """Return the entries that have the numeral's value, by descending score."""
        ranking = []
        for entry, negated in self._iter_value_matches(claim):
            score = score_key(claim.estimate or claim, entry.about, self._ledger)
            if negated:
                score *= NEGATED_SCORE_FACTOR
            ranking.append(_ScoredEntry(score, entry, negated))
        return sorted(ranking, key=lambda scored: -scored.score)

    def _find_entries_by_magnitude(self, claim: Claim) -> list[Entry]:
        """Return the entries whose magnitude is near the numeral's, as typed or as a percentage."""
        numeral = claim.numeral
        magnitude, resolution = abs(numeral.value), numeral.resolution
        intervals = [
            ((magnitude - resolution) / scale, (magnitude + resolution) / scale)
            for scale in (1, 100)
        ]
        if numeral.bound and claim.part in P_VALUES:
            intervals = [(0, magnitude)]
        magnitudes = self._magnitudes
        indices = {
            index
            for low, high in intervals
            for index in range(bisect_left(magnitudes, low), bisect_right(magnitudes, high))
        }
        return [self._sorted_entries[index] for index in sorted(indices)]

    def _iter_value_matches(self, claim: Claim) -> Iterator[tuple[Entry, bool]]:
        """Yield each entry that has the numeral's part and value, and whether it is negated."""
        numeral = claim.numeral
        parts = claim.part, ALTERNATIVE_PARTS.get(claim.part, claim.part)
        for entry in self._find_entries_by_magnitude(claim):
            key = entry.about
            if key.part not in parts or key.measure == "confidence_percent":
                continue
            if MEASURES[key.measure].kind == "count" and not numeral.is_integer:
                continue
            is_difference = key.baseline and not key.part
            is_reversed = is_difference and claim.model_order == (key.baseline, key.model)
            may_be_negated = is_difference and claim.model_order != (key.model, key.baseline)
            if not is_reversed and numeral.matches_entry(entry):
                yield entry, False
            elif may_be_negated and numeral.matches_entry(entry, negated=True):
                yield entry, True

    def _find_named_entry(self, claim: Claim) -> Entry | None:
        """Return the entry that the context names, regardless of the numeral's value."""
        key_fields: dict[str, Any] = {"dataset": self._ledger.primary_dataset}
        if len(self._ledger.models) == 1:
            key_fields["model"] = next(iter(self._ledger.models))
        key_fields |= (claim.estimate or claim).infer_subject()
        if "measure" not in key_fields:
            return None
        metric = get_parameterized_metric(key_fields["measure"])
        if metric is None or key_fields.get(METRIC_FACET) == metric:
            key_fields[METRIC_FACET] = None
        if key_fields["measure"] not in MEASURES:  # a script's name for its measure
            key_fields |= {"measure": SCRIPT_MEASURE, METRIC_FACET: key_fields["measure"]}
        variant, entries = key_fields.pop(VALIDATION_FACET, None), self._ledger.by_key
        key = apply_variant(StatisticKey(**key_fields, part=claim.part), variant)
        if key.measure == "or":  # a fitted model's terms belong to no data set
            return entries.get(key.with_fields(dataset=None))
        return entries.get(key) or entries.get(key.with_fields(model=None))

    def _is_certain_mismatch(
        self, claim: Claim, named_entry: Entry, value_matches: list[Entry]
    ) -> bool:
        """Return whether the numeral certainly reports `named_entry`, with a wrong value."""
        context, key, numeral = claim.estimate or claim, named_entry.about, claim.numeral
        stated_values = dict(context.stated_values)
        stated_metric_name = stated_values.pop(METRIC_FACET, None)
        if get_facet_value(key, METRIC_FACET) not in (None, stated_metric_name):
            return False
        if not context.is_unambiguous or claim.part == "se" or "measure" not in stated_values:
            return False
        if len(self._ledger.models) > 1 and bool(key.model) != ("model" in stated_values):
            return False
        percentage = (named_entry.value or 0) * 100
        if numeral.matches_entry(named_entry) or numeral.matches_value(percentage):
            return False
        if context.thresholds or get_facet_value(key, "measure") == "net_benefit":
            return False
        if not score_key(context, key, self._ledger):
            return False
        # The numeral may be right for a data set or subgroup that the context does not exclude.
        return not any(
            all(
                get_facet_value(entry.about, facet) == value
                for facet, value in stated_values.items()
            )
            for entry in value_matches
        )


def _get_magnitude(entry: Entry) -> float:
    return abs(entry.value or 0)


def _is_unrelated_table(proposals: Sequence[Proposal]) -> bool:
    """Return whether a table has so many mismatches that it must report other results."""
    mismatch_count = sum(proposal.mismatch is not None for proposal in proposals)
    match_count = sum(proposal.match is not None for proposal in proposals)
    return mismatch_count > match_count + 2
