"""Verify that each annotation in `pages.json` states a result of the mark that it stands beside."""

from collections.abc import Iterator

import numpy as np

from prledger.auditing.documents.placeholders import PhraseLocation, verify_phrase
from prledger.auditing.results import Failure, Findings
from prledger.config.subgroup_panels import HEADLINE_PANEL
from prledger.figures.binary_rules import RATE_MEASURES
from prledger.figures.context import RenderContext
from prledger.figures.panels.forest import list_row_keys
from prledger.figures.registry import PANELS
from prledger.figures.render_inputs import RenderInputs
from prledger.figures.scene import BLACK, Annotation, Plot, Scene
from prledger.ledger.phrases import NameReference, Phrase, to_plain_text
from prledger.ledger.schema import Entry
from prledger.ledger.validation_labels import split_variant
from prledger.ledger.wording import find_measure_names


def _list_entries(phrase: Phrase) -> list[Entry]:
    """Return the results in `phrase`, without settings such as the confidence level."""
    return [part for part in phrase if isinstance(part, Entry) and part.about.dataset]


def _list_models(phrase: Phrase) -> set[str]:
    return {part.key for part in phrase if isinstance(part, NameReference) and part.kind == "model"}


def _get_key_heading(scene: Scene) -> Phrase:
    headings = (item for item in scene.annotations if item.is_in_key and not item.mark)
    return next((heading.text for heading in headings), [])


def list_key_phrases(scene: Scene) -> list[Phrase]:
    """Return each value in the key of `scene`, after the key's heading."""
    heading = _get_key_heading(scene)
    return [[*heading, " ", *item.text] for item in scene.annotations if item.has_sample]


def _find_row_index(scene: Scene, y: float) -> int:
    return int(np.argmin([abs(position - y) for position, _ in scene.y.ticks]))


def _name_row_metric(context: RenderContext, scene: Scene, annotation: Annotation) -> Phrase:
    """Return the label and parameters of a row's metric, if the config selects that metric."""
    entries = _list_entries(annotation.text)
    if not entries or scene.panel not in ("summary", HEADLINE_PANEL):
        return []
    metric = context.summary_metric if scene.panel == "summary" else context.plan.headline_metric
    suffix = "_macro" if context.settings.tasks and entries[0].about.task is None else ""
    return [*context.name_metric(metric, suffix), " was "]


def _build_statement(context: RenderContext, scene: Scene, annotation: Annotation) -> Phrase:
    """Return the text of `annotation`, after the names that its position implies."""
    task, level = scene.task, None
    if annotation.placement == "row":
        row_task, level = list_row_keys(context, scene)[_find_row_index(scene, annotation.y)]
        task = row_task or task
    names = (("model", annotation.model), ("task", task), ("level", level))
    statement: Phrase = [
        NameReference.from_ledger(context.ledger, kind, key) for kind, key in names if key
    ]
    if annotation.has_sample:
        return [*statement, " ", *_get_key_heading(scene), " ", *annotation.text]
    if context.is_training:  # the title says which, and is verified separately
        statement.append(" validated" if context.variant else " apparent")
    return [*statement, " ", *_name_row_metric(context, scene, annotation), *annotation.text]


def _is_plotted(plot: Plot, annotation: Annotation, value: float | None) -> bool:
    """Return whether the annotation's model has a marker at `value` in its row, or none if None."""
    positions = [
        x
        for stroke in plot.strokes
        if stroke.kind == "points" and stroke.mark.model in (annotation.model, None)
        for x, y in np.column_stack([stroke.x, stroke.y])
        if abs(y - annotation.y) < 1e-6
    ]
    return not positions if value is None else bool(np.isclose(positions, value, 1e-9, 0).any())


def _iter_row_errors(context: RenderContext, plot: Plot, annotation: Annotation) -> Iterator[str]:
    """Yield each requirement that a row's value fails."""
    scene, entries = plot.scene, _list_entries(annotation.text)
    if _list_models(scene.y.ticks[_find_row_index(scene, annotation.y)][1]) - {annotation.model}:
        yield "it in the row of its own model"
    if not entries:
        return
    estimate = entries[0]
    measures = PANELS[scene.panel].get_axis_measures(scene, context.plan)[0]
    measure = split_variant(estimate.about.measure)[0].removesuffix("_macro").removesuffix("_micro")
    if measures and not {measure, estimate.about.measure} & set(measures):
        yield f"a value of {measures[0]}"
    if estimate.about.part or not _is_plotted(plot, annotation, estimate.value):
        yield "the value of the marker in its row"
    if any(entry.about.with_fields(part=None) != estimate.about for entry in entries[1:]):
        yield "the interval of its own estimate"


def _iter_key_errors(context: RenderContext, scene: Scene, annotation: Annotation) -> Iterator[str]:
    """Yield each requirement that a value in a key fails."""
    measure = PANELS[scene.panel].area_measure or "area"
    entries = _list_entries(annotation.text)
    measures = [measure, *(RATE_MEASURES.values() if measure == "auroc" else ())]
    own_entries = [context.find_entry(name, annotation.model) for name in measures]
    if not entries or entries[0] not in own_entries:
        yield f"the {measure} of its own curve"
    heading = to_plain_text(_get_key_heading(scene))
    shown_measure = measure + context.variant  # out-of-fold curves have the validated values
    if not any(shown_measure in names for names in find_measure_names(heading)):
        yield f"a heading that names {shown_measure}"


def _iter_mark_errors(scene: Scene, annotation: Annotation) -> Iterator[str]:
    """Yield each requirement on its model, mark and colour that `annotation` fails."""
    marks = [
        mark
        for mark in scene.marks
        if mark.model == annotation.model and annotation.mark in (None, mark.name)
    ]
    if not marks and (annotation.mark or annotation.placement == "line"):
        yield "a mark of its own model"
    if annotation.color not in (BLACK, *(mark.pen.color for mark in marks)):
        yield "black, or the colour of its own model"
    named_models, own_models = _list_models(annotation.text), {annotation.model} - {None}
    if named_models - own_models or (annotation.placement == "line" and own_models - named_models):
        yield "the name of its own model"
    holds_result = annotation.placement == "row" or annotation.has_sample
    if not holds_result and _list_entries(annotation.text):
        yield "a result only in a row or in a key"


def verify_annotations(location: PhraseLocation, scene: Scene, inputs: RenderInputs) -> Findings:
    """Verify each annotation's model, metric, data set, task and level against its position."""
    if not scene.annotations:
        return
    context, plot = inputs.get_scene_context(scene), inputs.build_plot(scene)
    for annotation in scene.annotations:
        errors = list(_iter_mark_errors(scene, annotation))
        if annotation.placement == "row":
            errors += _iter_row_errors(context, plot, annotation)
        elif annotation.has_sample:
            errors += _iter_key_errors(context, scene, annotation)
        subject = next((entry.id for entry in _list_entries(annotation.text)), annotation.mark)
        for expected in errors:
            yield Failure(location.file, subject, expected, f'"{to_plain_text(annotation.text)}"')
        yield from verify_phrase(location, _build_statement(context, scene, annotation))
