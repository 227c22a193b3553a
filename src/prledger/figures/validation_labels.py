"""Label a figure of the training set as apparent or out-of-fold performance."""

from dataclasses import replace

from prledger.figures.context import RenderContext
from prledger.figures.scene import Mark, Scene
from prledger.ledger.measures import get_metric_key_fields
from prledger.ledger.phrases import Phrase
from prledger.ledger.schema import Entry
from prledger.ledger.terminology import capitalize_first
from prledger.ledger.validation_labels import VALIDATED, classify_result, get_variant_label


def _list_estimates(phrase: Phrase, kind: str) -> list[Entry]:
    """Return the estimates of one kind in `phrase`. A confidence limit stands for its estimate."""
    entries = (part for part in phrase if isinstance(part, Entry))
    estimates = {entry.about.measure: entry for entry in entries}
    return [entry for entry in estimates.values() if classify_result(entry.about) == kind]


def _label_legend(context: RenderContext, mark: Mark) -> Mark:
    """Prefix a legend entry that has results with their kind, and append any corrected values."""
    apparent_entries = _list_estimates(mark.legend, "apparent")
    if not apparent_entries and not _list_estimates(mark.legend, "validated"):
        return mark
    label = get_variant_label(context.settings, context.variant)
    legend: Phrase = [f"{capitalize_first(label)}: ", *mark.legend]
    separator = "; corrected "
    for measure in (entry.about.measure for entry in apparent_entries):
        if validated_entry := context.find_entry(measure + VALIDATED, mark.model):
            name, *horizon = context.terms.build_measure_name(measure)
            subject: Phrase = [str(name).removeprefix("calibration "), *horizon, " = "]
            legend += [separator, *(subject if len(apparent_entries) > 1 else []), validated_entry]
            separator = ", "
    return replace(mark, legend=legend)


def _describe_validated_values(
    context: RenderContext, name: Phrase, measure: str, metric_name: str | None = None
) -> Phrase:
    """State each model's validated value of `measure`, which the text calls `name`."""
    entries = (
        context.find_entry(measure + VALIDATED, model, metric_name=metric_name)
        for model in context.models
    )
    label = get_variant_label(context.settings, VALIDATED)
    return context.describe_entries([f"the overall {label} ", *name], list(filter(None, entries)))


def label_scene(context: RenderContext, scene: Scene, x_measures: tuple[str, ...]) -> Scene:
    """Return `scene` with the kind of its predictions in the title and the legend.

    A forest plot of apparent values has no numbers in its legend, so its note gets the validated
    values of `x_measures`, which its x axis shows.
    """
    if not context.is_training:
        return scene
    ending = "; out-of-fold predictions" if context.variant else "; apparent performance"
    note = list(scene.note)
    if scene.row_height and not context.variant:
        for measure in x_measures:
            name = context.terms.build_measure_name(measure)
            note += _describe_validated_values(context, name, measure)
    return replace(
        scene,
        title=[*scene.title, ending] if scene.title else [capitalize_first(ending[2:])],
        marks=[_label_legend(context, mark) for mark in scene.marks],
        note=note,
    )


def label_caption(context: RenderContext, caption: Phrase) -> Phrase:
    """Return `caption`, with the kind of its predictions and at least one validated value."""
    if not context.is_training:
        return caption
    if context.variant:
        sentence = (
            " The predictions are out-of-fold: each is from a model fitted to the other folds."
        )
        return [*caption, sentence]
    caption = [*caption, " The figure shows apparent performance, on the data used for fitting."]
    if _list_estimates(caption, "validated"):
        return caption
    metric = context.plan.headline_metric
    name, key_fields = context.name_metric(metric), get_metric_key_fields(metric)
    return [*caption, *_describe_validated_values(context, name, **key_fields)]
