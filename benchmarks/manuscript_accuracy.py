"""Measure the linker's accuracy on papers whose claims are labelled.

Usage: python benchmarks/manuscript_accuracy.py DIRECTORY [--show]

Each subdirectory contains `paper.*`, its ledger as `numbers.json.gz`, and `claims.json`. That has
a `vocabulary` and `claims`, each with `typed`, the `ids` that it may mean, the `context` around
it, and `real_error`. `--show` prints each miss.
"""

import gzip
import json
import random
import re
import sys
from collections import Counter
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from prledger.ledger.schema import Ledger
from prledger.manuscript.linker.matching import Linker
from prledger.manuscript.parsers.dispatch import read_manuscript

MUTATIONS_PER_CLAIM = 5
# Each reported rate, with the counters that are its numerator and denominator.
RATES = {
    "claims listed": ("listed", "claims"),
    "linked rightly": ("right", "true claims"),
    "linked wrongly": ("mislinked", "claims"),
    "right id offered, of the rest": ("offered", "unlinked"),
    "changed digits unlinked or wrong": ("mutations unlinked", "mutations"),
    "changed digits called wrong": ("mutations flagged", "mutations"),
    "foreign decimals linked": ("foreign decimals linked", "foreign decimals"),
    "foreign integers linked": ("foreign integers linked", "foreign integers"),
}


def locate_claims(claims, passages):
    """Yield each claim with its passage and offset, located by context and not by the linker."""
    full_text = " ".join(passage.text for passage in passages)
    positions = [
        (passage, offset) for passage in passages for offset in range(len(passage.text) + 1)
    ]
    used_offsets = set()

    def compute_similarity(match, context):
        excerpt = full_text[max(0, match.start() - 50) : match.end() + 22]
        texts = (re.sub(r"\W", "", text) for text in (excerpt, context))
        return SequenceMatcher(None, *texts, autojunk=False).ratio()

    for claim in claims:
        matches = re.finditer(rf"(?<![\d.]){re.escape(claim['typed'])}(?!\.?\d)", full_text)
        best_match = max(
            (match for match in matches if match.start() not in used_offsets),
            key=lambda match: compute_similarity(match, claim["context"]),
            default=None,
        )
        if best_match:
            used_offsets.add(best_match.start())
        yield claim, *(positions[best_match.start()] if best_match else (None, 0))


def find_proposal(proposals, passage, offset):
    """Return the proposal for the numeral at `offset` of `passage`, or None."""
    for proposal in proposals:
        numeral = proposal.numeral
        if numeral.passage is passage and numeral.start <= offset < numeral.end:
            return proposal
    return None


def mutate_digit(passage, offset, number_text, rng):
    """Return the passage with one of the number's last two significant digits changed."""
    significant_offsets = [
        digit.start()
        for digit in re.finditer(r"\d", number_text)
        if number_text[: digit.end()].strip("0.")
    ]
    index = offset + rng.choice(significant_offsets[-2:] or [0])
    new_digit = rng.choice([digit for digit in "123456789" if digit != passage.text[index]])
    return replace(passage, text=passage.text[:index] + new_digit + passage.text[index + 1 :])


class PaperEvaluation:
    """Counts the linker's outcomes on one paper."""

    def __init__(self, directory, *, use_vocabulary, verbose):
        labels = json.loads((directory / "claims.json").read_bytes())
        ledger = Ledger.from_json(gzip.decompress((directory / "numbers.json.gz").read_bytes()))
        self.name, self.claims, self.verbose = directory.name, labels["claims"], verbose
        self.passages = read_manuscript(next(directory.glob("paper.*"))).passages
        self.linker = Linker(ledger, labels["vocabulary"] if use_vocabulary else {})
        self.rng, self.counts = random.Random(0), Counter()

    def count_outcomes(self):
        """Return the counters for the labelled claims, their mutations and the other numerals."""
        proposals = self.linker.propose_links(self.passages)
        claimed_numerals, erroneous_numerals = set(), set()
        for claim, passage, offset in locate_claims(self.claims, self.passages):
            self.count_event("claims", True)
            self.count_event("true claims", not claim["real_error"])
            proposal = find_proposal(proposals, passage, offset)
            if proposal is None:
                if self.verbose:
                    print(f"{self.name}, not listed: «{claim['typed']}» {claim['context']}")
                continue
            match, expected_ids = proposal.match, claim["ids"]
            claimed_numerals.add(proposal.numeral)
            self.count_event("listed", True)
            self.count_event("mislinked", match and match.id not in expected_ids, proposal)
            if claim["real_error"]:
                erroneous_numerals.add(proposal.numeral)
                continue
            offered_ids = {entry.id for entry in (match, *proposal.candidates) if entry}
            self.count_event("right", match and match.id in expected_ids)
            self.count_event("unlinked", not match, proposal)
            self.count_event("offered", not match and offered_ids.intersection(expected_ids))
            self.count_mutations(passage, offset, claim["typed"])
        for proposal in proposals:
            numeral, match = proposal.numeral, proposal.match
            is_false_alarm = proposal.mismatch and numeral not in erroneous_numerals
            self.count_event("false wrong", is_false_alarm, proposal)
            if numeral not in claimed_numerals and not (match and match.id == "confidence_percent"):
                counter = "foreign integers" if numeral.is_integer else "foreign decimals"
                self.count_event(counter, True)
                self.count_event(f"{counter} linked", match, proposal)
        return self.counts

    def count_mutations(self, passage, offset, number_text):
        """Link the passage, or its table, again with a digit of the number changed."""
        context = [passage]
        if passage.cell:
            context = [other for other in self.passages if other.table_key == passage.table_key]
        for _ in range(MUTATIONS_PER_CLAIM):
            mutant = mutate_digit(passage, offset, number_text, self.rng)
            passages = [mutant if other is passage else other for other in context]
            proposal = find_proposal(self.linker.propose_links(passages), mutant, offset)
            self.count_event("mutations", True)
            self.count_event("mutations unlinked", proposal and not proposal.match)
            self.count_event("mutations flagged", proposal and proposal.mismatch)
            self.count_event("change linked", proposal and proposal.match, proposal)

    def count_event(self, counter, has_occurred, proposal=None):
        """Increment a counter if the event occurred, and print `proposal` in verbose mode."""
        self.counts[counter] += bool(has_occurred)
        if self.verbose and has_occurred and proposal:
            numeral, entry = proposal.numeral, proposal.match or proposal.mismatch
            before = numeral.passage.text[max(0, numeral.start - 90) : numeral.start]
            after = numeral.passage.text[numeral.end :][:50]
            print(f"{self.name}, {counter}: {before}«{numeral.text}»{after}", entry and entry.id)


def main(root_directory, verbose):
    """Print the rates without and with each paper's vocabulary."""
    directories = sorted(path.parent for path in root_directory.glob("*/claims.json"))
    if not directories:
        sys.exit(f"No subdirectory of {root_directory} has a claims.json.")
    for use_vocabulary in (False, True):
        counts_by_paper = {
            directory.name: PaperEvaluation(
                directory, use_vocabulary=use_vocabulary, verbose=verbose and use_vocabulary
            ).count_outcomes()
            for directory in directories
        }
        totals = sum(counts_by_paper.values(), Counter())
        print(f"{len(directories)} papers, {'with' if use_vocabulary else 'without'} a vocabulary")
        for name, counters in RATES.items():
            numerator, denominator = (totals[counter] for counter in counters)
            print(f"  {name}: {numerator / max(denominator, 1):.1%} ({numerator} of {denominator})")
        print(f"  false wrongs per paper: {totals['false wrong'] / len(directories):.1f}")
        paper_results = (
            f"{name} {counts['right']}/{counts['true claims']}"
            for name, counts in counts_by_paper.items()
        )
        print("  linked rightly, by paper:", ", ".join(paper_results))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), "--show" in sys.argv)
