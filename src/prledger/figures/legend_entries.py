"""Identify every mark of a panel: by the legend, by a direct label, or by a key of values."""

from collections.abc import Mapping
from dataclasses import replace

from prledger.config.figure import Figure
from prledger.figures.binary_rules import list_rate_lines
from prledger.figures.context import RenderContext
from prledger.figures.marks import OPERATING_POINT_NOTE, REFERENCE_NOTE
from prledger.figures.palette import MUTED_COLOR, MUTED_WIDTH, is_text_color
from prledger.figures.scene import BLACK, GREY, Annotation, LineStyle, Mark, Scene, StrokeKind
from prledger.figures.sentences import list_new_sentences
from prledger.figures.traces import SAMPLE_PREFIX, Panel
from prledger.ledger.phrases import Phrase, strip_leading_space
from prledger.ledger.terminology import capitalize_first
from prledger.ledger.validation_labels import VALIDATED, get_variant_label

MUTED_PART = "others"
# By trace, the template of the legend entry that explains its marks, whichever model they are of.
TRACE_NAMES = {
    "prevalence": "{terms.prevalence}",
    "chance": "No skill",
    "diagonal": "Perfect calibration",
    "band": "Confidence band",
    "fit_band": "Confidence band",
    "fold": "Single fold",
    "point": "Operating point",
    "reference": "Reference threshold",
    "groups": "Risk group, with its interval",
    "precision": "{terms.precision}",
    "recall": "{terms.recall}",
    "fill": "{terms.positives}",
    "negatives": "{terms.negatives}",
    "bars": "Confidence interval",
    "overall": "Estimate for all {terms.rows}",
    "repeats": "Single repeat",
    "ideal": "Perfect calibration",
}
# The sentences of notes that only name a mark, as the legend does. A caption keeps them.
LEGEND_SENTENCES = (
    "Dashed grey line: {terms.prevalence}. Dashed grey line: no skill. "
    "Grey vertical line: the level's {terms.prevalence}. "
    "Dashed line: the task's {terms.prevalence}. Dashed line: perfect calibration. "
    "Thin lines: single folds. Thick lines: all folds pooled. "
    "Thick lines: {terms.precision}. Thin lines: {terms.recall}. "
    "Shaded: {terms.positives}. Open: {terms.negatives}. Bars: confidence intervals. "
    "Points: groups of equal size, with confidence intervals. "
    "Dotted line: the estimate for all {terms.rows}. "
    "Dotted line in a model's colour: its estimate for all {terms.rows}. "
    f"Small circles: individual repeats.{OPERATING_POINT_NOTE}{REFERENCE_NOTE}"
)
PANEL_TRACES = {"fill": "scores", "negatives": "scores", "groups": "calibration"}  # only there


def _capitalize_phrase(phrase: Phrase) -> Phrase:
    first_part, *other_parts = phrase
    return [capitalize_first(first_part), *other_parts] if isinstance(first_part, str) else phrase


def _name_trace(context: RenderContext, scene: Scene, trace: str) -> Phrase:
    """Return the words for the marks of `trace`, or nothing if the scene has none for them."""
    if trace not in TRACE_NAMES or PANEL_TRACES.get(trace, scene.panel) != scene.panel:
        return []
    return _capitalize_phrase(context.fill_template(TRACE_NAMES[trace]))


def _build_neutral_style(mark: Mark, kind: StrokeKind) -> LineStyle:
    """Return the style of a sample that stands for `mark` of any model."""
    if kind == "line":  # a grey line would be mistaken for one of the other models
        return LineStyle(BLACK, mark.pen.width, mark.pen.dashes if mark.trace == "overall" else ())
    size = {"groups": 3.5, "repeats": mark.pen.size}.get(mark.trace, LineStyle(GREY).size)
    is_open = mark.trace in ("reference", "repeats")
    return LineStyle(GREY, mark.pen.width, marker="o-open" if is_open else "o", size=size)


def build_muted_samples(context: RenderContext, scene: Scene) -> list[Mark]:
    """Return the one legend entry of the grey curves, if `scene` has any."""
    muted_models = {mark.model for mark in scene.marks} & set(context.muted_models)
    if not muted_models or scene.row_height:
        return []
    text = "Other models" + ("" if muted_models.isdisjoint(scene.x.stretched) else " (some †)")
    style = LineStyle(MUTED_COLOR, MUTED_WIDTH)
    return [Mark(SAMPLE_PREFIX + "line", style, None, [text], MUTED_PART)]


def _build_samples(panel: Panel, context: RenderContext, scene: Scene) -> list[Mark]:
    """Return a legend entry for the grey models, and a neutral one for each kind of mark."""
    muted_models = set(context.muted_models)
    samples: dict[str, Mark] = {}
    for mark in sorted(scene.marks, key=lambda mark: mark.model in muted_models):
        if mark.trace in samples or (mark.legend and not mark.model):
            continue
        if legend := _name_trace(context, scene, mark.trace):
            kind = panel.traces[mark.trace].kind
            style = _build_neutral_style(mark, kind) if mark.model else mark.pen
            samples[mark.trace] = Mark(SAMPLE_PREFIX + kind, style, None, legend, mark.trace)
    return [*build_muted_samples(context, scene), *samples.values()]


def _build_direct_labels(panel: Panel, context: RenderContext, scene: Scene) -> list[Annotation]:
    """Return a label for the line of each model in colour, and then for each guide line.

    A single model needs none, and rows have their own labels. Journals ask for black text.
    """
    model_labels, guide_labels = [], []
    for mark in [] if scene.row_height else scene.marks:
        if panel.traces[mark.trace].kind != "line":
            continue
        if not mark.model:
            if text := mark.legend or _name_trace(context, scene, mark.trace):
                guide_labels.append(Annotation(text, "line", mark=mark.name))
        elif mark.legend and len(context.models) > 1 and mark.model not in context.muted_models:
            has_color = is_text_color(mark.pen.color) and not context.settings.figure.journal
            color = mark.pen.color if has_color else BLACK
            label: Phrase = [context.get_label(mark.model)]
            model_labels.append(Annotation(label, "line", mark.model, mark=mark.name, color=color))
    return [*model_labels, *guide_labels]


def add_legend_samples(panel: Panel, context: RenderContext, scene: Scene) -> Scene:
    """Return `scene` with a legend entry for its grey models, and for each kind of mark."""
    return replace(scene, marks=[*scene.marks, *_build_samples(panel, context, scene)])


def drop_legend_sentences(context: RenderContext, note: Phrase) -> Phrase:
    """Return `note` without the sentences that the legend repeats. A user's note stays whole."""
    figure = context.settings.figure
    is_custom = figure.note != Figure.model_fields["note"].default
    custom_note: Phrase = note[:1] if is_custom and note[:1] == [figure.note] else []
    sentences = list_new_sentences(
        note[len(custom_note) :], context.fill_template(LEGEND_SENTENCES)
    )
    return [*custom_note, *sentences] if custom_note else strip_leading_space(sentences)


def add_legend_markers(scenes: list[Scene], panels: Mapping[str, Panel]) -> list[Scene]:
    """Return `scenes` with a model's marker on its legend line, if several models have markers."""
    markers = {
        mark.model: mark.pen.marker
        for scene in scenes
        for mark in scene.marks
        if mark.model
        and mark.trace not in ("reference", "repeats")
        and panels[scene.panel].traces[mark.trace].kind == "points"
    }

    def add_marker(mark: Mark, panel: Panel) -> Mark:
        has_line = mark.model and mark.legend and panel.traces[mark.trace].kind == "line"
        return replace(mark, legend_marker=markers.get(str(mark.model))) if has_line else mark

    if len(markers) < 2:
        return scenes
    return [replace(s, marks=[add_marker(m, panels[s.panel]) for m in s.marks]) for s in scenes]


def identify_marks(panel: Panel, context: RenderContext, scene: Scene) -> Scene:
    """Return `scene` with a complete legend, and with direct labels for its lines."""
    annotations = [*scene.annotations, *_build_direct_labels(panel, context, scene)]
    return add_legend_samples(panel, context, replace(scene, annotations=annotations))


def add_value_key(panel: Panel, context: RenderContext, scene: Scene) -> Scene:
    """Return `scene` with a key of the areas under its curves in colour, if it has such curves.

    It is for a panel whose legend is shared, and so has no values.
    """
    measure = panel.area_measure
    marks = [mark for mark in scene.marks if mark.model in context.highlighted_models]
    marks = [mark for mark in marks if mark.legend]
    if measure is None or not marks:
        return scene
    heading: Phrase = ["AP"] if measure == "ap" else context.terms.build_term(measure)
    if context.is_training:
        heading = [f"{get_variant_label(context.settings, context.variant)} ", *heading]
    key = [Annotation(_capitalize_phrase(heading), "key")]
    for mark in marks:
        text: Phrase = [context.get_entry(measure, mark.model)]
        is_apparent = context.is_training and not context.variant
        if is_apparent and (validated := context.find_entry(measure + VALIDATED, mark.model)):
            text += [", corrected ", validated]
        rate_lines = list_rate_lines(context, mark.model) if measure == "auroc" else []
        key += (
            Annotation(line, "key", mark.model, mark=mark.name) for line in rate_lines or [text]
        )
    return replace(scene, annotations=[*scene.annotations, *key])
