"""Sentences of the methods text about results that combine tasks."""

from prledger.figures.context import RenderContext
from prledger.ledger.phrases import Phrase
from prledger.metrics.intervals import ZERO_VARIANCE_INTERVAL


def _lacks_interval(context: RenderContext) -> bool:
    """Return whether any task has a model's estimate, but too few rows for its limits."""
    for entry in context.ledger.numbers:
        key = entry.about
        if key.task and key.model and key.part == "low" and entry.value is None and not key.group:
            estimate = context.ledger.by_key.get(key.with_fields(part=None))
            has_zero_variance = entry.reason == ZERO_VARIANCE_INTERVAL.reason
            if estimate and estimate.value is not None and not has_zero_variance:
                return True
    return False


def describe_sparse_tasks(context: RenderContext) -> Phrase:
    """State how the macro means treat a task without a variance or a value, if there is one."""
    phrase: Phrase = []
    if _lacks_interval(context):
        phrase.append(
            "Where a task had too few rows to estimate its variance, its squared deviation from "
            "the mean of the other tasks was used instead. "
        )
    if ("omitted_from_macro", None) in context.ledger.measures:
        phrase.append(
            "A task in which a metric was undefined for a model was left out of every model's "
            "macro mean of that metric, unless half of the tasks would have been. "
        )
    return phrase


def describe_class_assignment(context: RenderContext) -> Phrase:
    """Describe the rule `argmax`."""
    has_lower_direction = any(
        model.direction == "lower" for model in context.settings.models.values()
    )
    return [
        "Each subject was assigned the class with the highest score",
        " (the lowest, for a model whose lower scores mean positive)"
        if has_lower_direction
        else "",
        ", and a tie went to the class listed first. Each class was then evaluated against the "
        "rest. Overall accuracy is the fraction of subjects who were assigned their true class",
        "; a subject without any score counts as an error. "
        if context.settings.ranks_unscored
        else ". ",
        "Its interval is that of a mean, on the logit scale. ",
    ]
