"""The ranked table: each model's headline estimate, and its difference from the leader."""

from prledger.documents.pages import RANKING_STYLE, Row, collapse_rows
from prledger.documents.tables.axes import build_label
from prledger.documents.tables.filling import fill_table
from prledger.documents.tables.model import RowField, TableMetric, TableSpec
from prledger.figures.context import RenderContext
from prledger.figures.model_order import find_leader_difference, rank_models
from prledger.figures.qualifiers import describe_qualifiers
from prledger.ledger.phrases import Phrase, concatenate_phrases
from prledger.ledger.ranking import RANK, get_best_direction
from prledger.ledger.validation_labels import VALIDATED, get_variant_label


def has_ranking(context: RenderContext) -> bool:
    """Return whether the ledger ranks the models in the data set and task of `context`."""
    return any(context.find_entry(RANK, model) for model in context.models)


def _get_suffix(context: RenderContext) -> str:
    """Return the suffix of the headline metric's measure that ranks the models."""
    return "_macro" if context.spans_tasks else VALIDATED if context.is_training else ""


def _has_p_values(context: RenderContext) -> bool:
    """Return whether the differences from the leader have a test. Validated ones have none."""
    differences = (find_leader_difference(context, model) for model in context.models)
    return any(context.ledger.find_part(entry, "p_holm") for entry in filter(None, differences))


def _build_table(context: RenderContext) -> list[Row]:
    """Return the header, and a row for each model from best to worst."""
    models = [ranked_model.model for ranked_model in rank_models(context)]
    metric = TableMetric.from_plan(context.plan.headline_metric, _get_suffix(context))
    label = build_label(context, "metric", {"metric": metric, "dataset": context.dataset})
    interval = context.fill_template(" ({level}% CI)")
    variant = f", {get_variant_label(context.settings, VALIDATED)}" if context.is_training else ""
    difference = {"baseline": models[0], "all_pairs": True}
    corner = "Model ({set})" if context.task is None else "Model ({set}, {task})"
    fields = [
        RowField("model", context.fill_template(corner)),
        RowField("estimate", ["Rank"], {"metric": TableMetric(RANK)}),
        RowField("estimate", concatenate_phrases(label, interval)),
        RowField("estimate", [f"Difference from the leader{variant}", *interval], difference),
        *([RowField("p_holm", ["Holm p"], difference)] if _has_p_values(context) else []),
    ]
    levels = [{"model": model} for model in models]
    spec = TableSpec(
        rows=["model"],
        metrics=[metric],
        fields=fields,
        levels={"model": levels},
        look=RANKING_STYLE,
    )
    return fill_table(context, spec)


def _build_note(context: RenderContext) -> Phrase:
    """Define the differences, and name the family of the adjustment."""
    note = "Each difference is paired, and is the model's value minus that of the first row."
    if not _has_p_values(context):
        return [note, " The differences have no test, and do not allow for choosing the leader."]
    if len(context.models) == 2:
        return [note, " There is one pair of models, so Holm's adjustment changes nothing."]
    return [
        note,
        " The p-values have Holm's adjustment for all pairs of models, which allows for the leader "
        "being chosen from the same data. The intervals are not adjusted.",
    ]


def build_ranking_table(context: RenderContext) -> list[Row]:
    """Return the ranked table with its caption and note, or a sentence if there is no ranking."""
    metric = context.plan.headline_metric
    name = context.name_metric(metric, "_macro" if context.spans_tasks else "")
    if context.is_training:
        name = context.label_name(name, VALIDATED)
    if not has_ranking(context):
        text = concatenate_phrases(
            ["No model is ranked, as "], name, [" is undefined or withheld."]
        )
        return [Row("text", [text])]
    end = "highest" if get_best_direction(metric.measure) == "max" else "lowest"
    caption = concatenate_phrases(
        ["Models ranked by "], name, [" in "], context.dataset_phrase, [f", {end} first."]
    )
    caption += describe_qualifiers(context)
    return [
        Row("text", [caption], "caption"),
        *_build_table(context),
        Row("text", [_build_note(context)], "quiet"),
    ]


def build_task_rankings(context: RenderContext) -> list[Row]:
    """Return a collapsed section of the report with the ranked table of each task that has one."""
    task_contexts = list(filter(has_ranking, context.split_by_task()))
    if not task_contexts:
        return []
    note = [*_build_note(task_contexts[0]), " No adjustment is made for the number of tasks."]
    rows = [Row("text", [note], "quiet")]
    for task_context in task_contexts:
        rows += _build_table(task_context)
    return collapse_rows(["Ranking in each task"], rows)
