"""The documents name what the run estimated, and the methods name only what it used."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from prledger.analysis.curve_data.registry import compute_curve_data
from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import build_ledger, choose_decisions, collect_setting_statistics
from prledger.auditing.documents.lead import verify_lead
from prledger.auditing.documents.placeholders import PhraseLocation, verify_phrase
from prledger.auditing.documents.structure import verify_axis
from prledger.auditing.documents.tables import verify_table_row
from prledger.config.project import Config
from prledger.data.loader import load_dataset
from prledger.documents.captions import iter_caption_rows
from prledger.documents.lead import describe_lead
from prledger.documents.methods import build_methods
from prledger.documents.pages import Row, group_into_blocks
from prledger.documents.summary import iter_summary_rows
from prledger.documents.tables.results import (
    build_closing_table,
    build_csv_table,
    build_results_tables,
)
from prledger.figures.axes import build_unit_axis
from prledger.figures.context import RenderContext
from prledger.figures.render_inputs import RenderInputs
from prledger.ledger.phrases import to_plain_text
from prledger.ledger.schema import Entry
from prledger.plan import Plan, build_plan

LOCATION = PhraseLocation("report.html", "test", ())
ROW_COUNT = 160
_rng = np.random.default_rng(11)
OUTCOME = _rng.random(ROW_COUNT) < 0.4
COLUMNS = {
    "y": OUTCOME.astype(int),
    "a": (1 / (1 + np.exp(1 - _rng.normal(1.2 * OUTCOME)))).round(4),
    "b": (1 / (1 + np.exp(1 - _rng.normal(0.4 * OUTCOME)))).round(4),
    "id": np.arange(ROW_COUNT),
    "w": _rng.integers(1, 4, ROW_COUNT),
    "person": np.arange(ROW_COUNT) // 2,
    "site": np.arange(ROW_COUNT) % 2,
    "fold": np.arange(ROW_COUNT) % 4,
    "time": _rng.uniform(0.2, 9, ROW_COUNT).round(3),
    "status": np.where(OUTCOME, "relapse", _rng.choice(["censored", "death"], ROW_COUNT)),
}
HORIZON = {"columns": {"time": "time"}, "horizon": 5}
FIXED_RULE = {"rule": "fixed", "value": 0.4}
DESIGNS = {
    "plain": {},
    "weights": {"columns": {"weight": "w"}},
    "clusters": {"columns": {"cluster": "person"}},
    "horizon": HORIZON,
    "competing": HORIZON
    | {
        "columns": {"time": "time", "outcome": "status"},
        "positive": "relapse",
        "competing_events": ["death"],
    },
    "prevalence": {"datasets": {"test": {"file": "test.csv", "prevalence": 0.1}}},
    "bootstrap": {"intervals": {"method": "bootstrap", "replicates": 100}},
    "folds": {"columns": {"fold": "fold"}},
    "repeats": {"columns": {"repeat": "seed", "id": "id"}},
    "public": {"bundle": {"rows": False}},
}


@pytest.fixture
def analyse(tmp_path):
    """Return a function from settings to the context of the risk models "a" and "b"."""

    def build_context(columns=None, time_scale=1, **settings):
        columns = {"outcome": "y"} | (columns or {})
        defaults = {
            "datasets": {"test": "test.csv"},
            "models": {"a": {"probability": True}, "b": {"probability": True}},
            "bundle": {"rows": True},
        }
        plan = build_plan(Config.model_validate(defaults | settings | {"columns": columns}))
        names = ["a", "b", *(name for name in COLUMNS if name in str(columns).split("'"))]
        data = {
            name: COLUMNS[name] * time_scale if name == "time" else COLUMNS[name] for name in names
        }
        lines = [",".join(map(str, row)) for row in zip(*data.values(), strict=True)]
        if "repeat" in columns:
            names.append("seed")
            lines = [f"{line},{seed}" for seed in (1, 2) for line in lines]
        (tmp_path / "test.csv").write_text("\n".join([",".join(names), *lines]) + "\n")
        config = plan.config
        table = load_dataset(config, "test", config.datasets["test"], tmp_path).table
        decisions = choose_decisions(config, None, None) if config.operating_point else {}
        analysis = analyse_dataset(plan, table, "test", decisions)
        statistics = [*analysis.statistics, *collect_setting_statistics(config)]
        ledger = build_ledger(config, statistics, {item.key.id: item.value for item in statistics})
        return RenderContext(plan, ledger, "test", compute_curve_data(plan, analysis, "test"))

    return build_context


def compute_delong_error(scores):
    pairs = np.sign(scores[OUTCOME, None] - scores[~OUTCOME]) / 2
    placements = pairs.mean(axis=1), pairs.mean(axis=0)
    return np.sqrt(sum(values.var(ddof=1) / len(values) for values in placements))


def list_table_texts(rows):
    return [[to_plain_text(cell) for cell in row.cells] for row in rows if row.role == "row"]


def list_table_failures(rows):
    return [
        failure
        for header, *body in group_into_blocks(rows)
        for row in body
        for failure in verify_table_row(LOCATION, header.cells, row.cells)
    ]


@pytest.mark.parametrize("design", DESIGNS)
def test_the_methods_name_only_what_the_run_used(analyse, design):
    context = analyse(**DESIGNS[design], operating_point=FIXED_RULE)
    phrase = build_methods(context)
    text = to_plain_text(phrase)
    assert list(verify_phrase(LOCATION, phrase)) == []
    assert not re.search("in advance|predeclared|prespecified", text)
    wilson = binomtest(int(OUTCOME.sum()), ROW_COUNT).proportion_ci(method="wilson")
    is_wilson = context.get_value("prevalence", part="low") == pytest.approx(wilson.low)
    assert ("Wilson" in text) == is_wilson
    error = context.get_value("auroc", "a", part="se")
    if design == "folds":
        error /= np.sqrt(context.get_value("fold_variance_factor"))
    tolerance = 1e-2 if design == "repeats" else 1e-6  # a mean sums its influences by subject
    is_delong = error == pytest.approx(compute_delong_error(COLUMNS["a"]), rel=tolerance)
    # Weights that differ only by class leave AUROC and its variance as they are.
    assert ("DeLong" in text) == (is_delong and design != "prevalence")
    for words, designs in {
        "Kaplan–Meier": ("horizon", "competing"),
        "Aalen–Johansen": ("competing",),
        "sampling weights": ("weights",),
        "reweighted": ("prevalence",),
        "cluster": ("clusters",),
        "bootstrap": ("bootstrap",),
        "Nadeau": ("folds",),
        "repeats": ("repeats",),
    }.items():
        assert (words in text) == (design in designs), words


def test_the_methods_name_the_data_sets_of_each_variance(analyse):
    context = analyse()
    datasets = {"test": "test.csv", "external": {"file": "other.csv", "prevalence": 0.1}}
    config = Config.model_validate(
        context.settings.model_dump(exclude_unset=True) | {"datasets": datasets}
    )
    ledger = context.ledger.model_copy(
        update={"datasets": {"test": "Test set", "external": "External set"}}
    )
    text = to_plain_text(build_methods(RenderContext(Plan(config), ledger, "test", {})))
    assert "In the test set, proportions have Wilson intervals." in text
    assert "In the external set, proportions have score intervals" in text


def test_a_threshold_is_fixed_in_advance_only_if_declared(analyse):
    context = analyse(operating_point=FIXED_RULE | {"prespecified": True})
    assert "Each threshold was fixed in advance." in to_plain_text(build_methods(context))


@pytest.mark.parametrize(
    ("terms", "settings", "auc_name", "risk_name"),
    [
        ("clinical", {"time_unit": "years"}, "AUC at 5 years", "5-year risk"),
        ("ml", {"time_unit": "Years", "horizon": 1}, "AUC at 1 year", "1-year risk"),
        (
            "ml",
            {"time_unit": "days", "horizon": 1826, "time_scale": 365},
            "AUC at 1826 days",
            "1826-day risk",
        ),
        ("clinical", {"time_unit": "cycles"}, "AUC at 5 cycles", "risk by 5 cycles"),
        ("clinical", {"horizon": 2.5}, "AUC at time 2.5", "risk by time 2.5"),
    ],
)
def test_every_output_names_the_horizon(analyse, terms, settings, auc_name, risk_name):
    context = analyse(
        {"time": "time", "subgroups": ["site"], "fold": "fold"},
        **{"horizon": 5} | settings,
        terms=terms,
        figures=["pr", "roc", "calibration"],
    )
    inputs = RenderInputs(context.plan, context.ledger, {"test": context.points})
    tables = [
        *build_results_tables(context),
        *build_closing_table(context),
        *build_csv_table(context),
    ]
    rows = [*tables, *iter_caption_rows(inputs), *iter_summary_rows(context)]
    phrases = [build_methods(context), *(row.cells[0] for row in rows if row.role == "text")]
    labels = [cell for row in tables for cell in row.cells]
    for scene in (s for figure in context.plan.figures for s in inputs.build_scenes(figure)):
        phrases += [scene.title, scene.note, *(mark.legend for mark in scene.marks)]
        labels += [scene.x.label_parts, scene.y.label_parts]
        assert list(verify_axis(LOCATION, scene.x, ())) == []
    text = "\n".join(map(to_plain_text, phrases + labels))
    assert auc_name in text
    assert risk_name in text
    assert not re.search(
        r"(?i)\b(?:C statistic|AUROC|prevalence)\b",
        "\n".join(line for line in text.splitlines() if " " in line),
    )
    assert [failure for phrase in phrases for failure in verify_phrase(LOCATION, phrase)] == []
    assert list_table_failures(build_results_tables(context)) == []


def test_the_audit_rejects_another_number_under_a_name_with_the_horizon(analyse):
    context = analyse(**HORIZON, time_unit="years")
    auc, risk = (context.terms.build_term(name) for name in ("auroc", "prevalence"))
    model_suffix = [" for ", context.get_label("a")]
    for name, measure in ((auc, "ap"), (risk, "auroc")):
        phrase = [*name, " was ", context.get_entry(measure, "a"), *model_suffix]
        assert list(verify_phrase(LOCATION, phrase))
    wrong_name = [context.get_entry("n_test") if isinstance(p, Entry) else p for p in auc]
    assert list(verify_axis(LOCATION, build_unit_axis("").with_label(wrong_name), ("auroc",)))
    assert list(verify_axis(LOCATION, build_unit_axis("").with_label(auc), ("ap",)))


def test_clinical_outputs_lead_with_discrimination_and_calibration(analyse):
    context = analyse(terms="clinical")
    lead = describe_lead(context)
    measures = [p.about.measure for p in lead if isinstance(p, Entry) and p.about.model]
    assert list(dict.fromkeys(measures)) == ["auroc", "calibration_intercept", "calibration_slope"]
    rows = [Row("text", [lead], "lead")]
    assert list(verify_lead(context.ledger, context.plan.headline_metric, rows)) == []
    labels = [cells[0] for cells in list_table_texts(build_results_tables(context))]
    assert labels[:4] == [
        "C statistic",
        "Observed/expected",
        "Calibration intercept",
        "Calibration slope",
    ]
    headings = list(map(to_plain_text, build_closing_table(context)[0].cells))
    assert headings[1:3] == ["C statistic (95% CI)", "Calibration intercept (95% CI)"]


def test_selected_metrics_override_the_clinical_headline(analyse):
    text = to_plain_text(describe_lead(analyse(terms="clinical", metrics={"ap": {}})))
    assert "highest AP" in text
    assert "calibration" not in text


@pytest.mark.parametrize(
    ("columns", "has_patients"),
    [
        ({}, True),
        ({"cluster": "person"}, False),
        ({"cluster": "site", "subgroups": ["site"]}, True),
    ],
)
def test_rows_are_patients_unless_a_patient_may_have_several(analyse, columns, has_patients):
    context = analyse(columns, terms="clinical")
    text = to_plain_text([*build_methods(context), *context.describe_sample_sizes("Results")])
    assert ("patient" in text) == has_patients
    assert bool(re.search(r"\brows?\b", text)) != has_patients


@pytest.mark.parametrize("settings", [{}, {"metrics": {"f1": {}}}])
def test_tables_have_the_four_counts_at_both_thresholds(analyse, settings):
    context = analyse(operating_point=FIXED_RULE | {"reference": 0.2}, **settings)
    rows = build_results_tables(context)
    values = {cells[0]: cells[1] for cells in list_table_texts(rows)}
    for prefix, threshold in (("", 0.4), ("Reference threshold: ", 0.2)):
        is_selected = COLUMNS["a"] >= threshold
        for name, mask in {
            "true positives": OUTCOME & is_selected,
            "false positives": ~OUTCOME & is_selected,
            "false negatives": OUTCOME & ~is_selected,
            "true negatives": ~OUTCOME & ~is_selected,
        }.items():
            assert values[(prefix + name).capitalize()] == str(mask.sum())
    assert list_table_failures(rows) == []
    forged_rows = [
        replace(row, cells=[row.cells[0], [context.get_entry("tp", "a")], *row.cells[2:]])
        if to_plain_text(row.cells[0]) == "Reference threshold: true positives"
        else row
        for row in rows
    ]
    assert list_table_failures(forged_rows)
