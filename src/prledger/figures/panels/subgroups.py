"""Forest plots by subgroup: AP against each level's own prevalence, AUROC and the headline."""

from dataclasses import replace

import numpy as np

from prledger.config.subgroup_panels import HEADLINE_PANEL, select_discrimination_panels
from prledger.figures.context import RenderContext
from prledger.figures.panels.forest import (
    AP_TRACES,
    PREVALENCE_MARK,
    build_estimate_traces,
    build_forest_scene,
    collect_values,
    describe_models_without_values,
)
from prledger.figures.qualifiers import describe_centre_intervals
from prledger.figures.scene import Scene
from prledger.figures.traces import HEADLINE_TRACE, Panel
from prledger.ledger.measures import PlannedMetric
from prledger.ledger.metric_labels import build_metric_label
from prledger.ledger.phrases import Phrase


def build_ap_scene(context: RenderContext) -> Scene:
    """Return the forest plot of AP, with each level's prevalence."""
    metric = PlannedMetric("ap", "ap")
    scene = build_forest_scene(context, "subgroups", metric, context.models, ["Average precision"])
    note = context.fill_template("Grey vertical line: the level's {terms.prevalence}. ")
    return replace(scene, marks=[PREVALENCE_MARK, *scene.marks], note=[*note, *scene.note])


def _build_caption_opening(context: RenderContext, panel: str, label: Phrase) -> Phrase:
    """Name the metric `label`. The figure's first panel also states what the results rest on."""
    if panel != select_discrimination_panels(context.plan.metrics)[0]:
        return [*label, " by subgroup."]
    return [
        *label,
        *context.build_caption_opening(" by subgroup"),
        context.describe_repeats(),
        *describe_centre_intervals(context),
    ]


def build_ap_caption(context: RenderContext) -> Phrase:
    """Return the caption of the forest plot of AP."""
    return [
        *_build_caption_opening(context, "subgroups", ["Average precision"]),
        *context.fill_template(
            " Grey vertical line: the level's {terms.prevalence}. Levels that "
            "differ in {terms.prevalence} cannot be compared directly."
        ),
    ]


def build_auroc_scene(context: RenderContext) -> Scene:
    """Return the forest plot of AUROC."""
    metric, label = PlannedMetric("auroc", "auroc"), context.terms.build_measure_label("auroc")
    return build_forest_scene(context, "subgroups_auroc", metric, context.models, label)


def build_auroc_caption(context: RenderContext) -> Phrase:
    """Return the caption of the forest plot of AUROC."""
    label = context.terms.build_measure_label("auroc")
    return [
        *_build_caption_opening(context, "subgroups_auroc", label),
        *context.fill_template(" This metric does not depend on a level's {terms.prevalence}."),
    ]


def _list_headline_models(context: RenderContext) -> list[str]:
    """Return the models that have a value of the headline metric in any row."""
    metric = context.plan.headline_metric
    return [
        model
        for model in context.models
        if not np.isnan(collect_values(context, metric, [model])).all()
    ]


def build_headline_scene(context: RenderContext) -> Scene:
    """Return the forest plot of the headline metric."""
    metric = context.plan.headline_metric
    label, models = context.terms.get_measure_label(metric.measure), _list_headline_models(context)
    scene = build_forest_scene(context, HEADLINE_PANEL, metric, models, [label])
    note = scene.note
    if metric.parameters:  # the axis label omits them
        full_label = build_metric_label(metric, context.ledger, context.terms)
        note = [*full_label, " by subgroup. ", *note]
    return replace(scene, note=note)


def build_headline_caption(context: RenderContext) -> Phrase:
    """Return the caption of the forest plot of the headline metric."""
    label = build_metric_label(context.plan.headline_metric, context.ledger, context.terms)
    return [
        *_build_caption_opening(context, HEADLINE_PANEL, label),
        *describe_models_without_values(context, _list_headline_models(context)),
    ]


AP_PANEL: Panel = Panel(
    build_ap_scene,
    AP_TRACES,
    build_ap_caption,
    alt="A forest plot of average precision, a row per subgroup",
    axes=(("ap",), ()),
)
AUROC_PANEL: Panel = Panel(
    build_auroc_scene,
    build_estimate_traces("auroc"),
    build_auroc_caption,
    alt="A forest plot of {terms.auroc}, a row per subgroup",
    axes=(("auroc",), ()),
)
HEADLINE_METRIC_PANEL: Panel = Panel(
    build_headline_scene,
    build_estimate_traces(HEADLINE_TRACE),
    build_headline_caption,
    alt="A forest plot of the main metric, a row per subgroup",
)
