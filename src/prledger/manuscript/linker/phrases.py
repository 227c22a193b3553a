"""The built-in word lists, and the tokenizer that normalises phrases for lookup."""

import re
from collections.abc import Hashable
from functools import cache

from prledger.ledger.measures import MEASURES

# The weight, from 0 to 1, that the text gives to each value of one facet.
Support = dict[Hashable, float]

TOKEN = re.compile(r"Δ|[^\W_]+(?:\.\d+)?|[^\w\s‐‑–-]")
UNKNOWN_MEASURE = "a measure that the ledger lacks"  # stored in the `names` of links files


@cache
def stem_word(word: str) -> str:
    """Fold the case of a word, and make a plural singular."""
    word = word.casefold()
    if len(word) > 4 and word.endswith("ies"):
        return f"{word[:-3]}y"
    return word.removesuffix("s") if len(word) > 2 else word


def stem_token(token: str) -> str:
    """Return the stem of a token. "OR" in capitals is an odds ratio, and not the conjunction."""
    return "aor" if token in ("OR", "ORs") else stem_word(token)


def tokenize_phrase(phrase: str) -> tuple[str, ...]:
    """Return the stems of a phrase's tokens, without "the"."""
    return tuple(stem for stem in map(stem_token, TOKEN.findall(phrase)) if stem != "the")


def split_phrases(phrases: str) -> list[str]:
    """Split a comma-separated list of phrases."""
    return re.split(r",\s+", phrases)


ROW_NOUNS = split_phrases(
    """patient, subject, participant, individual, row, record, sample, observation, people, person,
    admission, example, adult, children, instance, encounter, image, pair, total"""
)
# Phrases that suggest a measure without being one of its names.
MEASURE_HINTS: list[tuple[list[str], Support]] = [
    (ROW_NOUNS, {"n_test": 0.9, "n_positive": 0.3, "n_negative": 0.3}),
    (
        split_phrases("detect, detected, identified, identifies, caught, captured, recovered"),
        {"recall": 0.8, "tp": 0.8},
    ),
    (split_phrases("missed, misses"), {"fn": 0.8}),
    (split_phrases("ROC, AU ROC, discrimination"), {"auroc": 0.8}),
    (split_phrases("PRC, AU PRC, PR curve, precision recall"), {"ap": 0.8}),
    (["slope"], {"calibration_slope": 0.8}),
    (["intercept"], {"calibration_intercept": 0.8, "coef": 0.8}),
    (["accuracy"], {"all_negative_accuracy": 0.3}),
    (
        split_phrases(
            "odds ratio, hazard ratio, HR, correlation, R2, RMSE, MAE, loss, age, FDR, alpha"
        ),
        {UNKNOWN_MEASURE: 1},
    ),
]
# A measure's name also suggests these, as in "36 positives (12%)" or "a recall of 18/36".
RELATED_MEASURES = {
    "ap": ["ap_fold_mean"],
    "ap_fold_mean": ["ap"],
    "n_positive": ["prevalence", "tp"],
    "n_negative": ["tn"],
    "threshold": ["decision_threshold"],
    "prevalence": ["n_positive"],
    "selected": ["tp", "recall"],
    **{
        name: [measure.proportion_counts[0]]
        for name, measure in MEASURES.items()
        if measure.proportion_counts
    },
    "recall": ["tp", "sensitivity_of_rule"],
    "specificity": ["tn", "specificity_of_rule"],
    "tp": ["recall", "precision"],
    "tn": ["specificity", "npv"],
}
AVERAGE_SYNONYMS = {
    "macro": split_phrases("average, avg, mean, macro"),
    "micro": split_phrases("micro, pooled"),
}
DATASET_SYNONYMS = {
    "test": split_phrases("held out, hold out, holdout, testing"),
    "validation": split_phrases("validation, tuning"),
    "training": split_phrases("training, train, development, derivation"),
}
DATASET_NOUNS = split_phrases("set, data, data set, dataset, cohort, sample, split, population")
MODEL_NOUNS = split_phrases("model, score, classifier")
LEVEL_SYNONYMS = {
    "female": ["women"],
    "male": ["men"],
    "f": ["women", "female"],
    "m": ["men", "male"],
}
# Words that add no condition to a claim. A numeral can be reported as wrong only if its sentence
# consists of these and of mentions.
NEUTRAL_WORDS = frozenset(
    map(
        stem_word,
        """the a an its their our it this of for in on with and was were is are had has have
        achieved reached gave yielded showed respectively model set value estimate all overall ci
        confidence interval to p se while whereas % = : ; , . ( ) [ ] / | ± <""".split(),  # noqa: SIM905
    )
)


def _parse_stems(words: str) -> frozenset[str]:
    return frozenset(map(stem_word, words.split()))


GENERIC_ROW_NOUNS = _parse_stems(
    "patient subject participant individual row record sample observation people person total"
)
# Words that cannot change whose result a numeral is, or whether it is asserted. A numeral is linked
# without a question only if its scope consists of these, `COMPARISON_WORDS` and mentions.
FUNCTION_WORDS = (NEUTRAL_WORDS - {"their", "set"}) | _parse_stems(
    """we us that which these there as at by from among across within between than over
    versus vs compared relative but also only however thus therefore together here finally
    similarly notably importantly contrast about approximately achieve achieves achieving attained
    reach reaches reaching give gives giving yield yielding show shown showing obtained produced
    scored found observed estimated measured evaluated included comprised contained consisted
    using resulted resulting corresponding corresponds performed performance predictive
    discrimination result summary classifier method metric measure statistic data
    dataset cohort whole entire out see significantly significant statistically slightly
    substantially sd iqr range ran limit bound holm delong wilson operating
    point parentheses brackets ' ’ s > ≤ ≥ ~ ≈ alone curve each much then
    demonstrated exhibited provided came stood equalled equaled being having when applied tested
    abstract conclusion discussion finding main primary key evaluation calibration
    paper manuscript figure table whom again"""
)
# The sign that a word gives to the subject's value minus the comparator's.
DIRECTION_SIGNS = {
    **dict.fromkeys(_parse_stems("higher greater larger increase increased raised exceeded"), 1),
    **dict.fromkeys(_parse_stems("lower smaller decrease decreased reduced reduction lowered"), -1),
}
# The same, for a measure whose greater values are the better ones.
QUALITY_SIGNS = {
    **dict.fromkeys(_parse_stems("better improve improved improvement outperformed gain"), 1),
    **dict.fromkeys(_parse_stems("worse underperformed"), -1),
}
DIFFERENCE_WORDS = _parse_stems("difference differ differed delta Δ minus −")
COMPARISON_WORDS = DIFFERENCE_WORDS.union(DIRECTION_SIGNS, QUALITY_SIGNS)
# Nouns for where results come from. With an unrecognised word, they name an unknown source.
SOURCE_NOUNS = _parse_stems(
    "cohort population subgroup subset site centre center hospital study studies work literature"
)
