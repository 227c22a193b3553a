"""The levels of each table dimension, and their labels."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations

from prledger.documents.pages import AVERAGE_LABELS
from prledger.documents.tables.model import Coordinates, Dimension, TableMetric
from prledger.figures.context import RenderContext
from prledger.ledger.measures import MEASURES, SCRIPT_MEASURE, StatisticKey
from prledger.ledger.phrases import NameReference, Phrase, concatenate_phrases, to_plain_text
from prledger.ledger.validation_labels import (
    APPARENT,
    KINDS,
    PERFORMANCE_MEASURES,
    VALIDATED,
    get_variant_label,
    split_variant,
)

AVERAGE_SUFFIXES = ("_macro", "_micro")


def build_statistic_key(coordinates: Coordinates) -> StatisticKey:
    """Return the key of the ledger entry at `coordinates`."""
    metric: TableMetric = coordinates["metric"]
    measure = metric.measure + coordinates.get("average", "")
    variant = coordinates.get("variant", APPARENT)
    return StatisticKey(
        measure + variant if measure in PERFORMANCE_MEASURES else measure,
        coordinates["dataset"],
        model=coordinates.get("model"),
        baseline=coordinates.get("baseline"),
        group=coordinates.get("group"),
        task=coordinates.get("task"),
        at=metric.at,
        reference=metric.reference,
        metric_name=metric.metric_name,
        all_pairs=coordinates.get("all_pairs", False),
    )


def list_comparisons(context: RenderContext) -> list[tuple[str, str]]:
    """Return the model and the baseline of each paired difference that the ledger has."""
    measure = "ap_macro" if context.spans_tasks else "ap"  # in the ledger whatever is selected
    return [
        (model, baseline)
        for baseline, model in permutations(context.models, 2)
        if context.find_entry(measure, model, baseline=baseline)
    ]


def list_dataset_levels(datasets: Iterable[str]) -> list[Coordinates]:
    """Return a level for each data set, and two for the training set: apparent and validated."""
    training_levels: list[Coordinates] = [
        {"variant": name, "names_variant": True} for name in (APPARENT, VALIDATED)
    ]
    return [
        {"dataset": dataset} | level
        for dataset in datasets
        for level in (
            training_levels
            if dataset == "training"
            else [{"variant": APPARENT, "names_variant": False}]
        )
    ]


def _list_levels(
    context: RenderContext, dimension: Dimension, metrics: Sequence[TableMetric]
) -> list[Coordinates]:
    """Return the coordinates that each level of `dimension` sets."""
    match dimension:
        case "metric":
            return [{"metric": metric} for metric in metrics]
        case "model":
            return [{"model": model} for model in context.models]
        case "comparison":
            pairs = list_comparisons(context)
            return [{"model": model, "baseline": baseline} for model, baseline in pairs]
        case "subject":
            models = _list_levels(context, "model", metrics)
            return [{"model": None}, *models, *_list_levels(context, "comparison", metrics)]
        case "task":
            tasks = [{"task": task_context.task} for task_context in context.split_by_task()]
            suffixes = [
                suffix
                for suffix in AVERAGE_SUFFIXES
                if tasks and all(metric.measure + suffix in MEASURES for metric in metrics)
            ]
            return [*tasks, *({"average": suffix} for suffix in suffixes)] or [{}]
        case "group":
            return [{"group": group} for group in context.list_groups()]
        case "dataset":
            return list_dataset_levels(context.ledger.datasets)
        case "variant":
            return [{}]


def expand_axis(
    context: RenderContext,
    dimensions: Iterable[Dimension],
    metrics: Sequence[TableMetric],
    selected_levels: Mapping[Dimension, Sequence[Coordinates]],
) -> list[Coordinates]:
    """Return every combination of the levels of `dimensions`, the last varying fastest."""
    positions: list[Coordinates] = [{}]
    for dimension in dimensions:
        levels = selected_levels.get(dimension) or _list_levels(context, dimension, metrics)
        positions = [position | level for position in positions for level in levels]
    return positions


def _build_metric_label(context: RenderContext, coordinates: Coordinates) -> Phrase:
    metric: TableMetric = coordinates["metric"]
    measure = metric.measure + coordinates.get("average", "")
    if metric.measure == SCRIPT_MEASURE:
        return [NameReference.from_ledger(context.ledger, "script", metric.metric_name)]
    measure = measure if measure in MEASURES else metric.measure  # a count has no average
    measure, variant = split_variant(measure)
    label = context.describe_metric(measure, metric.metric_name)
    is_unlabelled = coordinates["dataset"] == "training" and "variant" not in coordinates
    if variant or (is_unlabelled and measure in PERFORMANCE_MEASURES):
        label = [*label, f", {get_variant_label(context.settings, variant)}"]
    if metric.at is None and not metric.reference:
        return label
    if metric.measure == "threshold":
        return ["Reference threshold"]
    text = to_plain_text(label[:1])
    text = text.lower() if text[1:2].islower() else text  # an acronym keeps its capitals
    if metric.reference:
        return concatenate_phrases(["Reference threshold: ", text], label[1:])
    threshold = context.ledger.get_entry("decision_threshold", None, at=metric.at)
    return concatenate_phrases(["Threshold probability ", threshold, ": ", text], label[1:])


def build_label(context: RenderContext, dimension: str, coordinates: Coordinates) -> Phrase:
    """Return the name of the level of `dimension` at `coordinates`."""
    ledger = context.ledger
    variant = coordinates.get("variant", APPARENT)
    variant_label = f", {get_variant_label(context.settings, variant)}"
    ending = [variant_label] if coordinates.get("names_variant") else []
    match dimension:
        case "variant":
            return [KINDS[variant].capitalize()]
        case "metric":
            return _build_metric_label(context, coordinates)
        case "task" if "average" in coordinates:
            return _build_metric_label(context, coordinates)
        case "task":
            task = coordinates["task"]
            return [] if task is None else [NameReference.from_ledger(ledger, "task", task)]
        case "group":
            group = coordinates["group"]
            return [NameReference.from_ledger(ledger, "level", group) if group else "All", *ending]
        case "dataset":
            return [NameReference.from_ledger(ledger, "title", coordinates["dataset"]), *ending]
    model, baseline = coordinates["model"], coordinates.get("baseline")
    if model is None:
        return [f"All {context.terms.rows}"]
    label: Phrase = [context.get_label(model)]
    return [*label, " minus ", context.get_label(baseline)] if baseline else label


def build_nested_label(
    context: RenderContext, dimensions: Sequence[str], dimension: str, coordinates: Coordinates
) -> Phrase:
    """Return the label of `dimension` in a table whose axes have `dimensions`.

    If both the task and the metric vary, an average is named in place of the task.
    """
    if "average" not in coordinates or not {"task", "metric"} <= set(dimensions):
        return build_label(context, dimension, coordinates)
    if dimension == "task":
        return [AVERAGE_LABELS[coordinates["average"]]]
    return build_label(context, dimension, coordinates | {"average": ""})
