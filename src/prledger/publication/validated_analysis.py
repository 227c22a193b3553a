"""Add the frozen results of an internal validation to the training set's analysis."""

from dataclasses import replace

from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.ranking import add_ranking
from prledger.analysis.results import Analysis
from prledger.internal_validation.statistics import collect_validation_statistics
from prledger.metrics.decision import Decisions
from prledger.publication.reader import PublicationReader


def add_internal_validation(
    reader: PublicationReader,
    dataset: str,
    analysis: Analysis,
    decisions: Decisions,
    thread_count: int,
) -> Analysis:
    """Return `analysis`, with validated statistics if `dataset` is the training set."""
    if dataset != "training":
        return analysis
    plan, table = reader.plan, reader.load_out_of_fold_table()
    out_of_fold = analyse_dataset(plan, table, dataset, decisions, thread_count) if table else None
    statistics = collect_validation_statistics(
        plan,
        reader.validation_record,
        analysis.statistics,
        table,
        decisions,
        out_of_fold_analysis=out_of_fold,
    )
    statistics = add_ranking(plan, dataset, [*analysis.statistics, *statistics])
    return replace(analysis, statistics=statistics, out_of_fold=out_of_fold)
