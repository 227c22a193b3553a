"""The methods text that defines the metrics, calibration and net benefit."""

from prledger.documents.tables.metric_lists import SHARED_THRESHOLD_MEASURES
from prledger.figures.context import RenderContext
from prledger.ledger.metric_labels import build_metric_label
from prledger.ledger.phrases import Phrase
from prledger.ledger.terminology import capitalize_first
from prledger.metrics.registry import METRICS


def describe_metrics(context: RenderContext) -> Phrase:
    """Name a chosen headline, and define the curve, AP and each selected metric that needs it."""
    terms = context.terms
    phrase: Phrase = []
    if context.settings.metrics:
        phrase += ["The main metric was ", *context.name_metric(context.plan.headline_metric), ". "]
    phrase += [
        f"{capitalize_first(terms.precision)} and {terms.recall} were computed at every distinct "
        "score, with tied scores entering together and a score equal to the threshold counting as "
        f"positive. Average precision (AP) is the sum of {terms.recall} increments times "
        f"{terms.precision}, with no interpolation. "
    ]
    for metric in dict.fromkeys([*context.plan.metrics, *context.settings.list_compared_metrics()]):
        if definition := METRICS[metric.measure].definition:
            phrase += build_metric_label(metric, context.ledger, terms)
            phrase.append(f" is {definition.format(terms=terms).removesuffix('.')}. ")
    has_top = any("top" in metric.parameters for metric in context.plan.metrics)
    if has_top and any(map(context.settings.is_weighted, context.settings.evaluated_datasets)):
        phrase.append(
            f"With weights, a number of highest-ranked {terms.rows} was converted to a fraction of "
            "them all, and the selection holds that fraction of the total weight. "
        )
    return phrase


def _shows_measure(context: RenderContext, panel: str, measures: tuple[str, ...]) -> bool:
    """Return whether `panel` is drawn, or a table shows one of `measures` or its variants."""
    plan = context.plan
    names = [metric.measure for metric in plan.metrics]
    names += [name for table in plan.config.tables.values() for name in table.metrics or ()]
    # The tables of subgroups and of internal validation show calibration whatever is selected.
    if panel == "calibration" and (
        plan.config.internal_validation or plan.config.columns.subgroups
    ):
        return True
    return (
        plan.shows_supplementary_metrics
        or panel in plan.panels
        or any(name.startswith(measures) for name in names)
    )


def describe_risk_analyses(context: RenderContext) -> Phrase:
    """Describe calibration and net benefit."""
    if not context.risk_models:
        return []
    phrase: Phrase = []
    if _shows_measure(context, "calibration", ("calibration_intercept", "calibration_slope")):
        config = context.settings
        is_weighted = any(map(config.is_weighted, config.evaluated_datasets))
        phrase += [
            "The calibration slope comes from a logistic regression of the outcome on the logit of "
            "the risk, and the intercept from one with that logit as an offset.",
            " Both fits used the data set's weights." if is_weighted else "",
            *context.describe_calibration_caveat(),
            " ",
        ]
    if "calibration" in context.plan.panels and not context.plan.draws_coarse_curves:
        phrase.append("Calibration curves are local linear regressions with tricube weights. ")
    if context.plan.reports_net_benefit and _shows_measure(
        context, "decision", SHARED_THRESHOLD_MEASURES
    ):
        phrase.append(
            "Net benefit, as in decision curves, is true positives less false positives times the "
            f"odds of the threshold probability, per {context.terms.row}. "
        )
        if len(context.risk_models) > 1:
            phrase.append("Models are compared at shared thresholds. ")
    return phrase
