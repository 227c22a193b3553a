"""Sentences that state how the source's labels and scores were interpreted."""

from collections.abc import Sequence

from prledger.config.model import Model
from prledger.figures.context import RenderContext
from prledger.ledger.phrases import NameReference, Phrase, join_phrases


def _quote_name(context: RenderContext, name: str) -> Phrase:
    return ["“", NameReference.from_ledger(context.ledger, "word", name), "”"]


def quote_labels(context: RenderContext, labels: Sequence[str]) -> Phrase:
    """Return `labels` as alternatives, or nothing if they are simulated or vary by task."""
    if context.settings.simulation or any("{task}" in label for label in labels):
        return []
    phrase: Phrase = []
    for label in labels:
        if phrase:
            phrase.append(" or ")
        phrase += _quote_name(context, label) if label.strip() else ["an empty cell"]
    return phrase


def describe_classes(context: RenderContext) -> Phrase:
    """State the labels that `positive` and `negative` list."""
    config = context.settings
    phrase: Phrase = []
    if positive_labels := quote_labels(context, config.positive_templates):
        phrase += ["The positive class was ", *positive_labels, ". "]
    if negative_labels := quote_labels(context, config.negative or []):
        meaning = "meant that follow-up ended with no event" if config.horizon else "was negative"
        phrase += ["An outcome of ", *negative_labels, f" {meaning}. "]
    return phrase


def _describe_transform(model: Model) -> str | None:
    """Return what the scores of `model` are, or None if they are the supplied values."""
    if model.softmax_over:
        softmax = "the softmax of the supplied logits over the classes"
        return f"one minus {softmax}" if model.transform else softmax
    if model.transform == "sigmoid":
        return "the logistic sigmoid of the supplied logits"
    return "one minus the supplied probabilities" if model.transform else None


def describe_transforms(context: RenderContext) -> Phrase:
    """State how `softmax_over` and `transform` converted the supplied values to scores."""
    labels_by_description: dict[str, list[Phrase]] = {}
    for key, model in context.settings.models.items():
        if description := _describe_transform(model):
            labels_by_description.setdefault(description, []).append(context.name_model(key))
    phrase: Phrase = []
    for description, labels in labels_by_description.items():
        phrase += ["Scores from ", *join_phrases(labels), f" were {description}. "]
    return phrase
