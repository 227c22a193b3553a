"""The sentence of the methods text on the intervals of the selected metrics of the 2×2 table."""

from prledger.figures.context import RenderContext
from prledger.ledger.metric_labels import build_metric_label
from prledger.ledger.phrases import Phrase, join_phrases
from prledger.metrics.formula_metrics import FORMULA_METRICS

SCALE_NAMES = {"logit": "the logit scale", "signed": "Fisher's z scale", "log": "the log scale"}


def describe_formula_intervals(context: RenderContext) -> Phrase:
    """Describe the intervals of the selected formulas that are not proportions of rows."""
    settings = context.settings
    phrase: Phrase = []
    is_weighted = settings.columns.weight or any(map(settings.is_weighted, context.ledger.datasets))
    for scale, scale_name in SCALE_NAMES.items():
        labels = [
            build_metric_label(metric, context.ledger, context.terms)
            for metric in settings.list_compared_metrics()
            if metric.measure in FORMULA_METRICS and FORMULA_METRICS[metric.measure].scale == scale
        ]
        method = "the delta method" if scale == "log" else "the jackknife"
        if is_weighted and scale != "log":
            method = f"the delta method (the jackknife where {context.terms.rows} have no weights)"
        if labels:
            phrase += ["Intervals for ", *join_phrases(labels), f" use {method} on {scale_name}. "]
    return phrase
