"""The caption and the alt text of each figure."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from prledger.documents.pages import Row
from prledger.figures.panels.summary_text import describe_leaders
from prledger.figures.registry import PANELS
from prledger.figures.render_inputs import RenderInputs
from prledger.figures.validation_labels import label_caption
from prledger.io import layout
from prledger.ledger.phrases import NameReference, Phrase
from prledger.plan import PlannedFigure


@dataclass(frozen=True)
class Caption:
    """A figure's texts. `file` is its path within `outputs/`, without the extension."""

    figure: PlannedFigure
    file: NameReference
    text: Phrase
    alt_text: Phrase


def _join_panel_texts(inputs: RenderInputs, figure: PlannedFigure) -> tuple[Phrase, Phrase]:
    """Return the caption and the alt text of the panels, with their letters if there are several.

    An opening sentence names the figure's data set. A panel names its own only if that differs
    from the one named last.
    """
    context = inputs.get_figure_context(figure.dataset)
    if len(figure.panels) == 1:
        panel = PANELS[figure.panels[0].name]
        context = inputs.get_figure_context(figure.panels[0].dataset)
        alt_text = context.fill_template(f"{panel.alt}, for {{dataset}}.")
        return inputs.build_caption(figure.stem, panel, context), alt_text
    text = context.build_caption_opening("Performance")
    alt_text = context.fill_template("Panels for {dataset}.")
    named_dataset = figure.dataset
    letters = inputs.config.figure.panel_letters
    for letter, planned_panel in zip(letters, figure.panels, strict=False):
        panel, dataset = PANELS[planned_panel.name], planned_panel.dataset
        is_named = dataset == named_dataset
        context = replace(inputs.get_figure_context(dataset), has_stated_sizes=is_named)
        text += [f" ({letter}) ", *inputs.build_caption(figure.stem, panel, context)]
        ending = "." if is_named else ", for {dataset}."
        alt_text += context.fill_template(f" ({letter}) {panel.alt}{ending}")
        named_dataset = dataset
    return text, alt_text


def _build_caption(inputs: RenderInputs, figure: PlannedFigure) -> Caption:
    """Return the texts of `figure`."""
    text, alt_text = _join_panel_texts(inputs, figure)
    context = inputs.get_figure_context(figure.dataset)
    context = replace(context, has_named_dataset=figure.panels[-1].dataset == figure.dataset)
    if any(panel.dataset == figure.dataset for panel in figure.panels):
        text = label_caption(context, text)
    text = [*text, *context.describe_highlight()]
    if figure.panels[0].name == "summary":
        alt_text += describe_leaders(context)
    elif figure.stem == "figure":
        alt_text += context.describe_measure("AP", "ap", context.models)
    path = inputs.plan.get_dataset_path(figure.dataset, figure.stem).removeprefix(layout.OUTPUTS)
    return Caption(figure, NameReference.from_ledger(inputs.ledger, "file", path), text, alt_text)


def build_captions(inputs: RenderInputs) -> list[Caption]:
    """Return the texts of every figure in the plan."""
    return [_build_caption(inputs, figure) for figure in inputs.plan.figures]


def iter_caption_rows(inputs: RenderInputs) -> Iterator[Row]:
    """Yield the rows of `captions.md`."""
    for caption in build_captions(inputs):
        yield Row("heading", [[caption.file]])
        yield Row("text", [caption.text])
        yield Row("text", [["Alt text: ", *caption.alt_text]])
