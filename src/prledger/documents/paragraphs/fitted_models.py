"""The sentences on the standard errors of the fitted models."""

from prledger.figures.context import RenderContext


def _list_weight_kinds(context: RenderContext) -> list[str]:
    config = context.settings
    is_used = {
        "sampling": config.columns.weight,
        "censoring": config.horizon,
        "prevalence": config.get_target_prevalence("training"),
    }
    return [kind for kind, value in is_used.items() if value]


def describe_standard_errors(context: RenderContext) -> str:
    """State how the errors and intervals of the odds ratios were computed, if there are any."""
    ledger = context.ledger
    if ("or", None) not in ledger.measures:
        return ""
    if not ledger.find_entry("robust_errors", None):
        return "Odds ratios have Wald intervals and tests, from model-based standard errors. "
    text = "Odds ratios have Wald intervals and tests, from "
    if context.settings.columns.cluster:
        text += (
            "cluster-robust (sandwich) standard errors. The variance was multiplied by G over G "
            "minus one, for G clusters, and the t distribution had G minus one degrees of freedom. "
        )
    else:
        text += "robust (sandwich) standard errors. "
    if weight_kinds := _list_weight_kinds(context):
        text += f"These errors take the {' and '.join(weight_kinds)} weights as known. "
    return text
