"""Draw a yes/no rule as a point, since a curve would claim operating points that it lacks."""

from dataclasses import replace

from prledger.figures.context import RenderContext
from prledger.figures.scene import Mark
from prledger.ledger.phrases import Phrase

RULE_TRACE = "rule"
MAX_KEYED_RULES = 2  # each takes two lines of a key
RATE_MEASURES = {"sensitivity": "sensitivity_of_rule", "specificity": "specificity_of_rule"}


def list_rule_models(context: RenderContext, curve: str) -> list[str]:
    """Return the models that are a point in the "pr" or "roc" panel."""
    return [model for model in context.models if context.has_series(f"{curve}.{model}.rule")]


def is_at_rule_point(context: RenderContext, model: str, *, reference: bool) -> bool:
    """Return whether a threshold of `model` selects what its yes/no rule does.

    The rule's marker then shows that operating point, and a second marker would only cover it.
    """
    if not any(model in list_rule_models(context, curve) for curve in ("pr", "roc")):
        return False
    rates = [
        context.get_value(name, model, reference=reference) for name in ("recall", "specificity")
    ]
    return rates not in ([1, 0], [0, 1])  # any other threshold selects every row, or none


def _has_rates(context: RenderContext, model: str) -> bool:
    """Return whether to state the rule's rates. A training set states the validated AUROC."""
    values = (context.get_value(measure, model) for measure in RATE_MEASURES.values())
    return not context.is_training and None not in values


def convert_rules_to_points(context: RenderContext, curve: str, marks: list[Mark]) -> list[Mark]:
    """Return `marks` with a marker in place of the curve of each yes/no rule.

    In the "roc" panel, the rule's legend entry gives the sensitivity and the specificity.
    """
    rule_models, converted = list_rule_models(context, curve), []
    rates = ", ".join(f"{name} = {{{measure}}}" for name, measure in RATE_MEASURES.items())
    for mark in marks:
        if mark.model not in rule_models or mark.trace != "curve":
            converted.append(mark)
        else:
            legend = mark.legend
            if curve == "roc" and _has_rates(context, mark.model):
                legend = context.fill_template(f"{{label}} ({rates})", mark.model)
            converted.append(replace(mark, trace=RULE_TRACE, legend=legend))
    return converted


def list_rate_lines(context: RenderContext, model: str | None) -> list[Phrase]:
    """Return the lines that replace the AUROC of `model` in a key, if it is one of a few rules."""
    rule_models = list_rule_models(context, "roc")
    if model not in rule_models or len(rule_models) > MAX_KEYED_RULES:
        return []
    rates = RATE_MEASURES.items() if _has_rates(context, model) else ()
    return [[f"{name} ", context.get_entry(measure, model)] for name, measure in rates]


def describe_rule_marks(context: RenderContext, curve: str) -> str:
    """Return the sentence that explains the rules' markers, if the panel has any."""
    return " A marker without a curve is a yes/no rule." if list_rule_models(context, curve) else ""


def describe_rule_rates(context: RenderContext) -> Phrase:
    """State the sensitivity and the specificity of each yes/no rule of the ROC panel."""
    models = [model for model in list_rule_models(context, "roc") if _has_rates(context, model)]
    return [
        part
        for name, measure in RATE_MEASURES.items()
        for part in context.describe_measure(name, measure, models)
    ]
