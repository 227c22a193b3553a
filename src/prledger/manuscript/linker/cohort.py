"""Propose entries of the cohort and flow tables for the numerals of a sentence or table cell.

A data column can have any name, so these entries are not part of the shared vocabulary. An entry
is proposed if it has the numeral's value and the context names its column, level or step.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from prledger.ledger.cohort_cells import COHORT_PREFIX, CohortCell
from prledger.ledger.measures import MEASURES
from prledger.ledger.schema import Entry, Ledger
from prledger.manuscript.linker.claims import Claim
from prledger.manuscript.linker.cohort_clauses import SentencePosition, list_outcomes
from prledger.manuscript.linker.phrases import LEVEL_SYNONYMS, stem_word
from prledger.manuscript.linker.scopes import CITATION, mask_title_punctuation

STATISTIC_WORD = re.compile(
    r"(?i)\b(?:(?P<mean>mean|average)|(?P<sd>SD|standard deviation)|(?P<median>median)"
    r"|(?P<quartile>IQR|interquartile|quartiles?|Q[13]))\b"
)
MISSING_WORD = re.compile(r"(?i)\b(?:missing|unknown|lack\w*|incomplete|unavailable|not recorded)")
EXCLUDED_WORD = re.compile(r"(?i)\b(?:exclu\w+|dropped|removed|left out|ineligible)")
FLOW_WORDS = {
    "read": re.compile(  # without an exclusion, "of the 2188 patients" means those analysed
        r"(?i)\b(?:read|screened|enrolled|records|identified|assessed"
        r"|of the(?=.*\b(?:exclu|dropped|removed|left out|ineligible)))\b"
    ),
    "eligible": re.compile(r"(?i)\beligible"),
    "analysed": re.compile(r"(?i)\b(?:analy[sz]\w+|included|remain\w+|leaving|retained)"),
    "unmatched": re.compile(r"(?i)\b(?:unmatched|match\w*|link\w*)"),
    "missing": MISSING_WORD,
    "where_missing": MISSING_WORD,
}
AFFIRMATIVE_LEVELS = frozenset({"1", "yes", "y", "true", "present"})
NEGATION = re.compile(r"(?i)\b(?:no|not|never|without|free|absent|absence|non(?!-?(?:ev|surv)))\b")
# "Among" names a subset, unless all subjects or their number follow.
SUBSET_WORD = re.compile(r"(?i)\bamong(?:st)? (?!(?:the )?(?:all\b|\d))")
# Numbers that could be mistaken for a level such as "0" or "1".
NON_LEVEL_NUMBER = re.compile(r"(?i)\d+(?:[.,]\d+)+|\d+%|\b(?:table|fig\w*\.?) \d+")
SPREAD_PREFIX = re.compile(r"(?i)\d.*\b(?:SD|deviation|IQR|range)(?:\W|of|was)*$")
OPEN_RANGE = re.compile(r"\d\s*(?:[-–—,;]|to)\s*$")
PLUS_MINUS = re.compile(r"\s*(?:±|\+/-)")
AFTER_ESTIMATE = re.compile(r"\d[^\d(\[±]{0,16}[(\[±]\s*$")


@lru_cache(4096)
def _split_stems(text: str) -> frozenset[str]:
    return frozenset(map(stem_word, re.findall(r"[^\W_]+", text.casefold())))


def _is_named(name: str, text: str) -> bool:
    """Return whether `text` has every word of `name`, apart from a unit after a comma or "("."""
    stems = _split_stems(re.split(r"[,(]", name)[0])
    return bool(stems) and stems <= _split_stems(text)


def _list_numeric_measures(before: str, headings: str) -> set[str]:
    """Return the statistics of a numeric column that can follow the text `before`."""
    words = [str(match.lastgroup) for match in STATISTIC_WORD.finditer(f"{headings} {before}")]
    if not words:
        return {"sd"} if before.rstrip().endswith("±") else set()
    if OPEN_RANGE.search(before) and {"median", "quartile"} & set(words):
        return {"q3"}
    if AFTER_ESTIMATE.search(before) or SPREAD_PREFIX.search(before):
        return {"sd"} if words[-1] in ("mean", "sd") else {"q1"}
    if words[-1] in ("sd", "quartile") and not re.search(r"\d", before):  # "mean (SD) age was"
        return {"mean", "sd"} if words[-1] == "sd" else {"median", "q1"}
    return {"sd": {"sd", "mean"}, "quartile": {"q1", "q3", "median"}}.get(words[-1], {words[-1]})


class CohortMatcher:
    """Ranks the cohort entries of a ledger. `column_labels` has the columns' display names."""

    def __init__(self, ledger: Ledger, column_labels: Mapping[str, str]) -> None:
        self._entries = [e for e in ledger.numbers if e.about.cohort and e.value is not None]
        self._labels = {**ledger.subgroup_labels, **column_labels}
        cells = (
            entry.about.cohort for entry in self._entries if entry.about.measure == "cohort_mean"
        )
        self._characteristics = {
            (cell.column, cell.level)
            for entry in self._entries
            if (cell := entry.about.cohort) and cell.column and not cell.flow
        }
        self._numeric_columns = {str(cell.column) for cell in cells if cell}

    def _names_column(self, column: str, text: str) -> bool:
        return _is_named(column, text) or _is_named(self._labels.get(column, ""), text)

    def _score_level(self, column: str, level: str, text: str) -> int:
        """Score a level by its name, or by its column's if that implies it, as in "diabetes"."""
        key, names_column = level.casefold(), self._names_column(column, text)
        is_word = len(key) > 3 and key.isalpha() and key not in ("true", "false", "none", "other")
        if any(_is_named(synonym, text) for synonym in LEVEL_SYNONYMS.get(key, ())):
            return 2
        if _is_named(level, text) and (is_word or names_column):
            return 2
        return int(names_column and key in AFFIRMATIVE_LEVELS)

    def _score_flow(self, cell: CohortCell, text: str) -> int:
        if cell.outcome:
            return 1
        if not FLOW_WORDS.get(str(cell.flow), EXCLUDED_WORD).search(text):
            return 0
        if cell.subgroup:
            return 3 * bool(self._score_level(*cell.subgroup, text))
        if cell.column is None:
            return 2
        return 3 if self._names_column(cell.column, text) else 1

    def _score_cell(self, entry: Entry, text: str, numeric_measures: set[str]) -> int:
        """Return how specifically `text` describes `entry`. Zero excludes it."""
        cell, measure = entry.about.cohort, entry.about.measure.removeprefix(COHORT_PREFIX)
        assert cell is not None
        if cell.outcome and cell.outcome not in list_outcomes(text):
            return 0
        if cell.flow:
            return self._score_flow(cell, text)
        if cell.level is not None:
            return self._score_level(str(cell.column), cell.level, text)
        is_stated = (
            MISSING_WORD.search(text) if "missing" in measure else measure in numeric_measures
        )
        return 2 * bool(is_stated and self._names_column(str(cell.column), text))

    def list_best_entries(self, claim: Claim) -> list[Entry]:
        """Return the entries that have the claim's value and tie for the best fit to its text."""
        numeral, cell = claim.numeral, claim.numeral.passage.cell
        if not self._entries or numeral.bound or claim.part in ("level", "p", "p_holm"):
            return []
        headings = cell.headings if cell else ""
        text = f"{headings} {numeral.passage.text if cell else claim.scope.text}"
        if not cell and CITATION.search(text):  # the subjects of another study
            return []
        text = NON_LEVEL_NUMBER.sub("", text)
        before = re.split(r"[.!?]\s+(?=[A-Z])", numeral.passage.text[: numeral.start])[-1]
        numeric_measures = _list_numeric_measures(before, headings)
        if PLUS_MINUS.match(numeral.passage.text, numeral.end):
            numeric_measures = {"mean"}
        dataset = (claim.estimate or claim).stated_values.get("dataset")
        scores = []
        for entry in self._entries:
            measure = entry.about.measure
            if measure.endswith("percent"):
                has_form = numeral.is_percentage
            else:
                has_form = numeral.is_integer or MEASURES[measure].kind != "count"
                has_form = has_form and (not numeral.has_percent_sign or bool(numeric_measures))
            if has_form and dataset in (None, entry.about.dataset) and numeral.matches_entry(entry):
                scores.append((self._score_cell(entry, text, numeric_measures), entry))
        best_score = max((score for score, _ in scores), default=0)
        return [entry for score, entry in scores if score == best_score > 0]

    def find_certain_entry(self, claim: Claim, entries: Sequence[Entry]) -> Entry | None:
        """Return the only one of `entries` that the claim's own clause or headings describe.

        `list_best_entries` reads the whole sentence, so it also accepts two swapped numbers.
        """
        numeral, table_cell = claim.numeral, claim.numeral.passage.cell
        cells = [(entry, entry.about.cohort) for entry in entries if entry.about.cohort]
        if table_cell:
            outcomes = list_outcomes(table_cell.column_heading)
            matches = [entry for entry, cell in cells if outcomes in ([], [cell.outcome])]
        else:
            sentence = claim.scope.text
            start = numeral.passage.text.rfind(sentence, 0, numeral.start + len(sentence))
            masked_sentence = mask_title_punctuation(sentence)
            position = SentencePosition.from_offset(masked_sentence, numeral.start - start)
            matches = [entry for entry, cell in cells if self._is_described(cell, position)]
        return matches[0] if len(matches) == 1 else None

    def _list_characteristics(self, text: str) -> set[tuple[str, str | None]]:
        """Return the levels that `text` names, and the numeric columns with a level of None."""
        text = NON_LEVEL_NUMBER.sub("", text)
        return {
            (column, level)
            for column, level in self._characteristics
            if (
                self._names_column(column, text)
                if level is None
                else self._score_level(column, level, text)
            )
        }

    def _is_described(self, cell: CohortCell, position: SentencePosition) -> bool:
        """Return whether the clause at `position` names `cell`, and no other subjects."""
        if cell.flow and not cell.outcome:
            pattern = FLOW_WORDS.get(cell.flow, EXCLUDED_WORD)
            match = pattern.search("".join(position.clauses[position.clause_index :]))
            return match is not None and match.start() < len(position.clause)
        text = position.qualifying_text
        if not position.has_outcome(cell.outcome):
            return False
        if SUBSET_WORD.search(text) and not cell.outcome:
            return False
        if cell.flow:
            return True
        # A clause without a name, such as "SD 12.0", continues the nearest one that has a name.
        texts = (text, *reversed(position.clauses[: position.clause_index]))
        names = next(filter(None, map(self._list_characteristics, texts)), set())
        if cell.level is None:
            return {column for column, _ in names} == {cell.column}
        if cell.level.casefold() in AFFIRMATIVE_LEVELS and NEGATION.search(position.clause):
            return False
        # A numeric column may be part of a level's name, as in "age over 65".
        return {name for name in names if name[1] is not None} == {(cell.column, cell.level)}

    def is_column_value(self, text: str, offset: int) -> bool:
        """Return whether the number at `offset` follows words such as "a median age of"."""
        if not self._numeric_columns:
            return False
        before = re.split(r"[.;!?]\s+", text[max(0, offset - 60) : offset])[-1]
        names_column = any(self._names_column(name, before) for name in self._numeric_columns)
        return names_column and STATISTIC_WORD.search(before) is not None
