"""Every registered metric can be the headline, and the default outputs follow `metrics`."""

from functools import cache
from itertools import batched

import numpy as np
import pytest

from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import build_ledger, choose_decisions, collect_setting_statistics
from prledger.auditing.documents.lead import verify_lead
from prledger.auditing.documents.placeholders import PhraseLocation, verify_phrase
from prledger.auditing.documents.structure import verify_axis
from prledger.auditing.documents.tables import verify_bold_cells, verify_table_row
from prledger.config.project import Config
from prledger.config.settings import MAX_METRICS
from prledger.documents.lead import describe_lead
from prledger.documents.methods import build_methods
from prledger.documents.pages import Row, group_into_blocks
from prledger.documents.tables.results import build_closing_table, build_results_tables
from prledger.figures.context import RenderContext
from prledger.figures.panels import summary
from prledger.ledger.phrases import to_plain_text
from prledger.metrics.registry import METRICS
from prledger.plan import Plan
from tests.support.analyses import build_task_inputs
from tests.support.ledgers import make_context, make_statistics

LOCATION = PhraseLocation("report.html", "test", ())
OPERATING_POINT = {"rule": "fixed", "value": 0.4, "deployment_prevalence": 0.1}
RISK_MODELS = {"a": {"probability": True}, "b": {"probability": True}}


def build_choice(measure):
    """Return an entry of `metrics`, with a valid value for each parameter."""
    parameters = METRICS[measure].parameters.items()
    return {"metric": measure} | {
        key: 0.25 if parameter.high <= 1 else 10 for key, parameter in parameters
    }


@cache
def build_benchmark_context(measures):
    """Return the context of two risk models and one ranker on two tasks."""
    rng = np.random.default_rng(3)
    y = rng.random((1, 2, 150)) < 0.4
    scores = {
        model: 1 / (1 + np.exp(1 - rng.normal(shift * y)))
        for model, shift in (("a", 0.8), ("b", 1.6), ("c", 1.2))
    }
    plan, table = build_task_inputs(
        y,
        scores,
        models=RISK_MODELS | {"c": {}},
        metrics={f"my_{measure}": build_choice(measure) for measure in measures},
        operating_point=OPERATING_POINT,
    )
    config = plan.config
    statistics = analyse_dataset(
        plan, table, "test", choose_decisions(config, None, None)
    ).statistics
    statistics = [*statistics, *collect_setting_statistics(config)]
    ledger = build_ledger(config, statistics, {item.key.id: item.value for item in statistics})
    return RenderContext(plan, ledger, "test", {})


def select_headline(measure, terms):
    """Return a benchmark's context in which `measure` is the only selected metric."""
    batch = next(batch for batch in batched(METRICS, MAX_METRICS, strict=False) if measure in batch)
    context, name = build_benchmark_context(batch), f"my_{measure}"
    changes = {"metrics": {name: context.settings.metrics[name]}, "terms": terms}
    plan = Plan(context.settings.model_copy(update=changes))
    return RenderContext(plan, context.ledger, "test", {})


@pytest.mark.parametrize("terms", ["ml", "clinical"])
@pytest.mark.parametrize("measure", METRICS)
def test_the_outputs_of_any_headline_pass_the_audit(measure, terms):
    context = select_headline(measure, terms)
    lead, scene = describe_lead(context), summary.build_scene(context)
    failures = [
        *verify_lead(context.ledger, context.plan.headline_metric, [Row("text", [lead], "lead")]),
        *verify_axis(LOCATION, scene.x, (measure,)),
    ]
    phrases = [lead, scene.note, summary.build_caption(context), build_methods(context)]
    for header, *rows in group_into_blocks(build_results_tables(context)):
        phrases += header.cells
        failures += verify_bold_cells(context.ledger, LOCATION, rows)
        failures += [f for row in rows for f in verify_table_row(LOCATION, header.cells, row.cells)]
    failures += [failure for phrase in phrases for failure in verify_phrase(LOCATION, phrase)]
    assert failures == []
    assert any(getattr(part, "id", "").endswith(f"my_{measure}_macro") for part in lead)


def test_the_summary_shows_the_headline_of_the_models_that_have_it():
    context = select_headline("brier", "ml")
    scene = summary.build_scene(context)
    plot = summary.PANEL.build_plot(scene, context)
    templates = "{}_my_brier_macro", "task=t0.{}_my_brier", "task=t1.{}_my_brier"
    assert {stroke.mark.model: list(stroke.x) for stroke in plot.strokes if len(stroke.x)} == {
        model: [context.ledger.by_id[template.format(model)].value for template in templates]
        for model in "ab"
    }
    assert scene.x.label == "Brier score"
    assert "Not shown, for lack of a value: c." in to_plain_text(summary.build_caption(context))


@pytest.mark.parametrize(
    ("metrics", "expected_labels"),
    [
        (None, ["AP", "AUROC", "Brier score", "Threshold", "Recall", "MCC"]),
        (["ap", "auroc"], ["AP", "AUROC"]),
        (["brier", "ap"], ["Brier score", "AP"]),
        (["mcc", "brier"], ["MCC", "Brier score", "Threshold"]),
    ],
)
def test_the_tables_show_exactly_the_selected_metrics(metrics, expected_labels):
    measures = ("ap", "auroc", "brier", "threshold", "recall", "mcc")
    context = make_context(
        *(make_statistics(measure, 0.5, model=model) for measure in measures for model in "ab"),
        *(make_statistics(measure, 1) for measure in ("n_test", "n_positive", "prevalence")),
        models=RISK_MODELS,
        operating_point=OPERATING_POINT,
        **({"metrics": dict.fromkeys(metrics)} if metrics else {}),
    )
    rows = [row for row in build_results_tables(context) if row.role == "row"]
    assert [to_plain_text(row.cells[0]) for row in rows] == expected_labels
    if metrics:
        headings = map(to_plain_text, build_closing_table(context)[0].cells[1:])
        assert [heading.removesuffix(" (95% CI)") for heading in headings] == expected_labels


@pytest.mark.parametrize("settings", [{}, {"metrics": {"ap": {}, "auroc": {}}}])
def test_a_saved_config_keeps_whether_metrics_was_given(settings):
    saved_config = Config(**make_context(**settings).settings.to_shareable_dict())
    assert Plan(saved_config).shows_supplementary_metrics == (not settings)
