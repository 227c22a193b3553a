"""The methods text on how the threshold was chosen."""

from prledger.config.settings import OperatingPoint
from prledger.documents.paragraphs.task_means import describe_class_assignment
from prledger.figures.context import RenderContext
from prledger.ledger.measures import MEASURES
from prledger.ledger.phrases import Phrase, strip_leading_space
from prledger.ledger.terminology import Terminology, capitalize_first
from prledger.metrics.confusion import ALIASES, get_threshold_metric
from prledger.metrics.selection import SELECTION_RULES

RULE_PARAMETER_NAMES = {
    "beta": "beta",
    "cost_fp": "false-positive cost",
    "cost_fn": "false-negative cost",
}


def _describe_selection_rule(context: RenderContext, point: OperatingPoint) -> Phrase:
    """Describe a rule that takes a value: once, or for each model if their values differ."""
    description = SELECTION_RULES[point.rule].description
    before_value, placeholder, after_value = description.partition("{value}")
    before_value = before_value.format(terms=context.terms)
    is_per_model = bool(placeholder) and isinstance(point.value, dict)
    phrase: Phrase = []
    for model in context.models if is_per_model else context.models[:1]:
        phrase += ["For ", *context.name_model(model), ", the"] if is_per_model else ["Each"]
        phrase.append(f" threshold was {before_value}")
        if requirement := context.ledger.find_entry("requirement", None, model=model):
            phrase.append(requirement)
        phrase.append(f"{after_value}. ")
    return phrase


def _get_objective_name(metric: str, terms: Terminology) -> str:
    """Return what the text calls the threshold metric that a rule optimises."""
    names = {"informedness": "Youden's index", "fscore": "F-score", "precision": terms.precision}
    if metric in names:
        return names[metric]
    if metric in MEASURES and MEASURES[metric].is_result:
        return MEASURES[metric].output_names[0]
    return metric.replace("_", " ")


def _describe_optimisation_rule(context: RenderContext, point: OperatingPoint) -> Phrase:
    metric = ALIASES.get(point.rule, point.rule)
    verb = "maximise" if get_threshold_metric(metric).best == "max" else "minimise"
    objective = _get_objective_name(metric, context.terms)
    phrase: Phrase = [f"Each threshold was chosen to {verb} {objective}"]
    for measure, name in RULE_PARAMETER_NAMES.items():
        if parameter := context.ledger.find_entry(measure, None):
            phrase += [f", {name} = ", parameter]
    return [*phrase, ". "]


def _qualify_rule(context: RenderContext, point: OperatingPoint) -> Phrase:
    """State a fixed rule's values, what a bound ignores, and any declared prespecification."""
    phrase: Phrase = []
    if point.rule == "fixed" and not context.spans_tasks:
        models = [model for model in context.models if context.find_entry("threshold", model)]
        if sentence := context.describe_measure("the threshold", "threshold", models):
            phrase += [*strip_leading_space(sentence), " "]
    if point.rule == "min_precision_bound" and context.settings.columns.cluster:
        phrase.append("That bound does not allow for the clusters. ")
    if point.prespecified:
        subject = "Each threshold" if point.rule == "fixed" else "The rule"
        reference = "" if point.reference is None else ", as was the reference threshold"
        phrase.append(f"{subject} was fixed in advance{reference}. ")
    return phrase


def describe_operating_point(context: RenderContext) -> Phrase:
    """Describe the rule, the reference threshold and the deployment prevalence."""
    config, point = context.settings, context.settings.operating_point
    if not point:
        return []
    if config.assigns_classes:
        return describe_class_assignment(context)
    if point.rule in SELECTION_RULES:
        phrase = _describe_selection_rule(context, point)
    else:
        phrase = _describe_optimisation_rule(context, point)
    phrase += _qualify_rule(context, point)
    if config.build_threshold_request(context.models[0]).needs_labels:
        phrase.append("The choice used the validation set only, and was frozen before testing. ")
    models = [key for key in context.models if context.find_entry("threshold", key, reference=True)]
    if models:
        name = "the reference threshold"
        sentence = context.describe_measure(name, "threshold", models, reference=True)
        phrase += [*strip_leading_space(sentence), " "]
    if point.rule == "top_k":
        phrase.append(f"Ties that straddle the budget were {point.ties}d. ")
    if prevalence := context.ledger.find_entry("deployment_prevalence", None):
        subject = capitalize_first(context.terms.precision)
        phrase += [f"{subject} was also projected to a deployment prevalence of ", prevalence, ". "]
    return phrase
