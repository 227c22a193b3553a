"""A small ledger with literal values, and builders of passages for the linker."""

from pathlib import Path

from prledger.ledger.measures import Statistic, StatisticKey
from prledger.ledger.schema import Ledger
from prledger.manuscript.document import Passage
from prledger.manuscript.linker.matching import Linker

VALUES = {
    StatisticKey("n_test", "test"): 1300,
    StatisticKey("n_positive", "test"): 36,
    StatisticKey("prevalence", "test"): 0.0277,
    StatisticKey("confidence_percent", None): 95,
    StatisticKey("ap", "test", "old"): 0.2371,
    StatisticKey("ap", "test", "old", part="low"): 0.121,
    StatisticKey("ap", "test", "old", part="high"): 0.409,
    StatisticKey("ap", "test", "old", part="se"): 0.061,
    StatisticKey("ap", "test", "new"): 0.2853,
    StatisticKey("ap", "validation", "new"): 0.4122,
    StatisticKey("ap", "test", "old", "new"): -0.0482,
    StatisticKey("ap", "test", "old", "new", "low"): -0.19,
    StatisticKey("ap", "test", "old", "new", "high"): 0.09,
    StatisticKey("ap", "test", "old", "new", "p"): 0.0004,
    StatisticKey("auroc", "test", "new"): 0.744,
    StatisticKey("auroc", "test", "new", group=("sex", "Female")): 0.811,
    StatisticKey("threshold", "test", "new"): 0.173,
    StatisticKey("tp", "test", "new"): 33,
    StatisticKey("recall", "test", "new"): 0.91667,
    StatisticKey("coef", "training", "old", term="x1"): 0.5,
    StatisticKey("coef", "training", "new", term="x1"): 0.611,
    StatisticKey("coef", "training", "new", term="x2"): 0.964,
}
MODELS = {"old": "Clinical model", "new": "Extended model"}
TITLES = {"test": "Oslo cohort", "validation": "Validation set"}


def build_ledger(values, models):
    statistics = [
        Statistic(key, value, equivalent_thresholds=(value, value)) for key, value in values.items()
    ]
    return Ledger.from_statistics(statistics, models, TITLES, "figure.png")


LEDGER = build_ledger(VALUES, MODELS)


def make_passage(text, **fields):
    return Passage(text, Path("paper.md"), **fields)


def summarize_proposals(*passages, ledger=LEDGER, vocabulary=None):
    """Return a word per numeral: the id of its match, "!" and that of its mismatch, or "?"."""
    passages = [make_passage(item) if isinstance(item, str) else item for item in passages]
    return " ".join(map(format_proposal, Linker(ledger, vocabulary or {}).propose_links(passages)))


def format_proposal(proposal):
    if proposal.match:
        return proposal.match.id
    return f"!{proposal.mismatch.id}" if proposal.mismatch else "?"
