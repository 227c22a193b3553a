"""The methods text, assembled from `paragraphs/`. Every digit in it is a ledger entry."""

from prledger.documents.paragraphs.benchmark import describe_benchmark
from prledger.documents.paragraphs.fitted_models import describe_standard_errors
from prledger.documents.paragraphs.internal_validation import describe_internal_validation
from prledger.documents.paragraphs.intervals import describe_intervals
from prledger.documents.paragraphs.metric_definitions import (
    describe_metrics,
    describe_risk_analyses,
)
from prledger.documents.paragraphs.operating_point import describe_operating_point
from prledger.documents.paragraphs.study_data import (
    describe_censoring,
    describe_outcome,
    describe_rows,
    describe_scores,
    describe_weights,
)
from prledger.figures.context import RenderContext
from prledger.ledger.phrases import Phrase


def build_methods(context: RenderContext) -> Phrase:
    """Describe what this run did, and nothing else. `context` is of the primary data set."""
    return [
        *(["The data were simulated. "] if context.settings.simulation else []),
        *describe_outcome(context),
        *describe_weights(context),
        *describe_censoring(context),
        *describe_scores(context),
        *filter(None, [describe_standard_errors(context)]),
        *describe_rows(context),
        *describe_metrics(context),
        *describe_intervals(context),
        *describe_internal_validation(context),
        *describe_benchmark(context),
        *describe_operating_point(context),
        *describe_risk_analyses(context),
        "The analysis was run and audited with prledger.",
    ]
