"""The task labels, the note and the caption of the summary panel."""

from dataclasses import replace

from prledger.figures.context import RenderContext
from prledger.figures.model_order import rank_models
from prledger.figures.panels.forest import build_count_label, describe_models_without_values
from prledger.figures.panels.summary_traces import (
    Cell,
    count_rows,
    find_cell_entry,
    has_task_rows,
    list_ranked_models,
)
from prledger.figures.scene import Scene
from prledger.ledger.metric_labels import build_metric_label
from prledger.ledger.phrases import NameReference, Phrase

MAX_QUOTED_MODELS = 5
SENTENCES_BY_TRACE = {
    "bars": " Bars: confidence intervals.",
    "repeats": " Small circles: individual repeats. A large marker is the mean of the repeats.",
    "prevalence": " Dashed line: the task's {terms.prevalence}.",
    "ideal": " Dashed line: perfect calibration.",
}


def build_task_label(context: RenderContext, task: str) -> Phrase:
    """Return the name of `task`, with its numbers of positives and of rows unless withheld."""
    name = NameReference.from_ledger(context.ledger, "task", task)
    context = replace(context, task=task)
    return [name] if context.is_withheld else [name, *build_count_label(context)]


def _describe_order(context: RenderContext) -> str:
    """State what the order of the models means."""
    if len(context.models) == 1:
        return ""
    if all(ranked.rank is None for ranked in rank_models(context)):
        return " The models are not ranked."
    if context.is_training:
        return " Models are ranked by internal validation, best first."
    return f" Models are ranked{' over all tasks' if context.spans_tasks else ''}, best first."


def _describe_omissions(context: RenderContext, scenes: list[Scene]) -> str:
    """State which models and tasks the figure has no room for, and why a row can be empty."""
    tasks = [task_context.task for task_context in context.split_by_task()]
    model_count, task_count = count_rows(scenes[0]), len(tasks)
    if has_task_rows(scenes[0]):
        model_count = sum(bool(mark.legend) for mark in scenes[0].marks)
        task_count = count_rows(scenes[0]) - 1
    entries = (
        find_cell_entry(context, Cell(model, task))
        for model in list_ranked_models(context)[:model_count]
        for task in (None, *tasks[:task_count])
    )
    conditions = {
        " Only the first models are shown.": model_count < len(context.models),
        " The panels of tasks show fewer models; the tables have all.": (
            count_rows(scenes[-1]) < count_rows(scenes[0])
        ),
        " Only the first tasks are shown.": task_count < len(tasks),
        " A result without a marker is undefined or withheld.": any(
            entry is None or entry.value is None for entry in entries
        ),
    }
    return "".join(sentence for sentence, is_true in conditions.items() if is_true)


def build_note(context: RenderContext, scenes: list[Scene]) -> Phrase:
    """Return the note of a figure that consists of `scenes`."""
    traces = {mark.trace for scene in scenes for mark in scene.marks}
    template = "".join(text for trace, text in SENTENCES_BY_TRACE.items() if trace in traces)
    if context.spans_tasks:
        template += f" After a task's name: {context.terms.positives} of all {context.terms.rows}."
    if context.has_imputations:
        template += " Markers are means over the imputations."
    template = _describe_order(context) + template + _describe_omissions(context, scenes)
    metric = context.summary_metric
    if not metric.parameters:
        return context.fill_template(template.lstrip())
    label = build_metric_label(metric, context.ledger, context.terms)  # the axis omits parameters
    return [*label, ".", *context.fill_template(template)]


def describe_leaders(context: RenderContext) -> Phrase:
    """State the plotted metric of the first models: across tasks, its macro mean."""
    models = list_ranked_models(context)[:MAX_QUOTED_MODELS]
    entries = [find_cell_entry(context, Cell(model, None)) for model in models]
    name = context.name_metric(context.summary_metric, "_macro" if context.spans_tasks else "")
    if context.is_training:
        name = context.label_name(name, context.variant)
    return context.describe_entries(name, [e for e in entries if e and e.value is not None])


def build_caption(context: RenderContext) -> Phrase:
    """Return the caption, with the values of the first models."""
    tasks = [None, *(task_context.task for task_context in context.split_by_task())]
    shown_models = [
        model
        for model in context.models
        if any(
            (entry := find_cell_entry(context, Cell(model, task))) and entry.value is not None
            for task in tasks
        )
    ]
    return [
        *build_metric_label(context.summary_metric, context.ledger, context.terms),
        *context.build_caption_opening(
            " by model and task" if context.spans_tasks else " by model"
        ),
        *describe_leaders(context),
        *describe_models_without_values(context, shown_models),
    ]
