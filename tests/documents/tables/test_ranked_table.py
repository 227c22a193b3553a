"""The ranking: its ledger entries, its table, the lead paragraph, and the audit of them."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from prledger.analysis import comparisons
from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import collect_setting_statistics
from prledger.auditing.documents.lead import verify_lead
from prledger.auditing.documents.ranking import verify_rankings
from prledger.disclosure.ranking import remove_revealing_rankings
from prledger.documents.lead import describe_lead
from prledger.documents.pages import Document, Row
from prledger.documents.tables.ranking import build_ranking_table, build_task_rankings
from prledger.documents.tables.results import build_results_tables
from prledger.figures.context import RenderContext
from prledger.io.layout import REPORT
from prledger.ledger.display import WITHHELD
from prledger.ledger.phrases import to_plain_text
from prledger.ledger.ranking import rank_values
from prledger.ledger.schema import Ledger
from prledger.plan.submission import select_submission_files
from tests.support.analyses import build_task_inputs

SIGNALS = {"a": 0.3, "b": 2.0, "c": 1.0, "d": 1.9}  # so B leads, and D is close to it


def simulate_scores(signals=SIGNALS, repeat_count=1):
    """Return outcomes and each model's risks, indexed by repeat, task and subject."""
    rng = np.random.default_rng(3)
    y = np.tile(rng.random((2, 200)) < 0.3, (repeat_count, 1, 1))
    logits = {
        model: signal * (y - 0.5) + rng.normal(-1, 1, y.shape) for model, signal in signals.items()
    }
    return y, {model: 1 / (1 + np.exp(-logit)) for model, logit in logits.items()}


def analyse_scores(y, scores, **settings):
    models = {model: {"probability": True} for model in scores}
    plan, table = build_task_inputs(y, scores, models=models, **settings)
    statistics = collect_setting_statistics(plan.config)
    statistics += analyse_dataset(plan, table, "test", {}).statistics
    labels = {model: model.upper() for model in scores}
    ledger = Ledger.from_statistics(statistics, labels, {"test": "Test set"}, "")
    return RenderContext(plan, ledger, "test", {})


def get_values(context):
    return {entry.id: entry.value for entry in context.ledger.numbers}


def build_rows(context):
    lead = Row("text", [describe_lead(context)], "lead")
    return [lead, *build_ranking_table(context), *build_task_rankings(context)]


def list_failures(context, rows):
    plan, ledger = context.plan, context.ledger
    return [
        *verify_rankings(plan, ledger, [Document([REPORT], rows)], is_required=True),
        *verify_lead(ledger, plan.headline_metric, rows),
    ]


def list_columns(rows):
    return list(
        zip(*(map(to_plain_text, row.cells) for row in rows if row.role == "row"), strict=True)
    )


def replace_entries(context, transform):
    entries = list(filter(None, map(transform, context.ledger.numbers)))
    fields = {name: getattr(context.ledger, name) for name in Ledger.model_fields}
    return replace(context, ledger=Ledger.model_construct(**fields | {"numbers": entries}))


@pytest.fixture(scope="module")
def context():
    return analyse_scores(*simulate_scores())


def test_equal_values_share_a_rank_and_undefined_ones_have_none():
    values = {"a": None, "b": 0.1, "c": 0.2, "d": 0.2}
    assert list(rank_values(values, "max").items()) == [("c", 1), ("d", 1), ("b", 3), ("a", None)]
    assert list(rank_values(values, "min").items()) == [("b", 1), ("c", 2), ("d", 2), ("a", None)]
    assert set(rank_values(values, None).values()) == {None}


def test_each_difference_is_the_model_minus_the_leader(context):
    (y,), scores = simulate_scores()
    macro_ap = {
        m: np.mean(list(map(average_precision_score, y, s[0], strict=True)))
        for m, s in scores.items()
    }
    leader, *rivals = sorted(macro_ap, key=macro_ap.get, reverse=True)
    values = get_values(context)
    assert list_columns(build_ranking_table(context))[:2] == [
        tuple(model.upper() for model in (leader, *rivals)),
        ("1", "2", "3", "4"),
    ]
    for model in rivals:
        entry_id = f"pairs=all.{model}_minus_{leader}_ap_macro"
        assert values[entry_id] == pytest.approx(macro_ap[model] - macro_ap[leader])
        assert values[f"{entry_id}_low"] < values[entry_id] < values[f"{entry_id}_high"]
    assert not list_failures(context, build_rows(context))


def test_the_adjustment_is_for_all_pairs(context):
    values = get_values(context)
    p_values = {
        frozenset((a, b)): values[f"{b}_minus_{a}_ap_macro_p"] for a, b in combinations(SIGNALS, 2)
    }
    steps = np.maximum.accumulate(np.sort(list(p_values.values())) * np.arange(6, 0, -1))
    expected = dict(zip(sorted(p_values, key=p_values.get), np.minimum(steps, 1), strict=True))
    keys = [e.about for e in context.ledger.numbers if e.about.all_pairs and not e.about.task]
    actual = {frozenset((k.model, k.baseline)): values[k.id] for k in keys if k.part == "p_holm"}
    assert len(actual) == 3
    assert actual == pytest.approx({pair: expected[pair] for pair in actual})


@pytest.mark.parametrize("repeat_count", [1, 2])
def test_the_ranking_depends_on_neither_compare_to_nor_the_pair_count(repeat_count, monkeypatch):
    def get_ranking(**settings):
        ledger = analyse_scores(*simulate_scores(repeat_count=repeat_count), **settings).ledger
        return {
            e.id: e.value for e in ledger.numbers if e.about.all_pairs or e.about.measure == "rank"
        }

    expected = get_ranking()
    assert len(expected) == 3 * (4 + 3 * 4)
    assert get_ranking(compare_to="c") == pytest.approx(expected)
    monkeypatch.setattr(comparisons, "MAX_TASK_DIFFERENCES", 1)
    assert get_ranking() == pytest.approx(expected)


def test_compare_to_keeps_its_own_family():
    values = get_values(analyse_scores(*simulate_scores(), compare_to="c"))
    smallest_p, adjusted_p = min(
        (values[f"{m}_minus_c_ap_macro_p"], values[f"{m}_minus_c_ap_macro_p_holm"]) for m in "abd"
    )
    assert adjusted_p / smallest_p == pytest.approx(3)


def test_the_lowest_value_leads_if_lower_is_better():
    context = analyse_scores(*simulate_scores(), metrics={"brier": {}})
    _, _, estimates, differences, _ = list_columns(build_ranking_table(context))
    assert list(estimates) == sorted(estimates)
    assert all(difference.startswith("0.") for difference in differences[1:])
    assert not list_failures(context, build_rows(context))


def test_identical_models_share_the_lead():
    y, scores = simulate_scores({"a": 0.3, "b": 2.0})
    context = analyse_scores(y, scores | {"c": scores["b"]})
    assert list_columns(build_ranking_table(context))[:2] == [("B", "C", "A"), ("1", "1", "3")]
    assert "B shared the highest" in to_plain_text(describe_lead(context))
    assert "no lead is established" in to_plain_text(describe_lead(context))
    assert not list_failures(context, build_rows(context))


def test_a_lead_is_established_only_by_the_adjusted_tests(context):
    assert to_plain_text(describe_lead(context)).endswith("established over the next best model.")
    context = analyse_scores(*simulate_scores({"a": 0.3, "b": 3.0, "c": 0.5}))
    assert to_plain_text(describe_lead(context)).endswith("ranked model is established.")
    assert not list_failures(context, build_rows(context))
    context = replace_entries(
        context,
        lambda e: replace(e, value=0.2) if e.id == "pairs=all.a_minus_b_ap_macro_p_holm" else e,
    )
    assert to_plain_text(describe_lead(context)).endswith("no lead is established over A.")
    assert not list_failures(context, build_rows(context))


def test_a_withheld_estimate_removes_the_ranking_of_its_task(context):
    context = replace_entries(
        context, lambda e: replace(e, value=None, display=WITHHELD) if e.id == "task=t0.b_ap" else e
    )
    context = replace(context, ledger=remove_revealing_rankings(context.plan, context.ledger))
    keys = [key for key in context.ledger.by_key if key.all_pairs or key.measure == "rank"]
    assert {key.task for key in keys} == {None, "t1"}
    assert not list_failures(context, build_rows(context))


def test_the_report_lists_many_models_from_best_to_worst(context):
    order = list_columns(build_ranking_table(context))[0]
    rows = build_results_tables(context, include_differences=False, is_report=True)
    labels = tuple(to_plain_text(row.cells[0]) for row in rows if row.role == "row")
    assert labels == order * (len(labels) // 4)


def swap_rows(context, rows):
    rows[3], rows[4] = rows[4], rows[3]


def swap_cells(column):
    def forge_rows(context, rows):
        first, second = rows[4].cells, rows[5].cells
        first[column], second[column] = second[column], first[column]

    return forge_rows


def show_plain_p(context, rows):
    rows[6].cells[4] = [context.ledger.by_id["b_minus_a_ap_macro_p"]]


def reverse_difference(context, rows):
    rows[6].cells[3] = context.describe_with_limits(context.ledger.by_id["b_minus_a_ap_macro"])


def replace_text(row_index, old, new):
    def forge_rows(context, rows):
        for cell in rows[row_index].cells:
            cell[:] = [part.replace(old, new) if isinstance(part, str) else part for part in cell]

    return forge_rows


def swap_task_headers(context, rows):
    first, second = [index for index, row in enumerate(rows) if row.role == "header"][1:]
    rows[first], rows[second] = rows[second], rows[first]


FORGERIES = {
    "reordered rows": swap_rows,
    **{f"swapped cells in column {column}": swap_cells(column) for column in range(5)},
    "plain p": show_plain_p,
    "reversed difference": reverse_difference,
    "another metric": replace_text(2, "AP", "AUROC"),
    "heading of plain p": replace_text(2, "Holm p", "p"),
    "overstated lead": replace_text(0, "no lead is", "the lead over every other model is"),
    "another task": swap_task_headers,
    "omitted model": lambda context, rows: rows.pop(4),
    "omitted table": lambda context, rows: rows.__delitem__(slice(2, 7)),
}


@pytest.mark.parametrize("forge_rows", FORGERIES.values(), ids=FORGERIES)
def test_the_audit_rejects_a_forged_table(context, forge_rows):
    rows = build_rows(context)
    forge_rows(context, rows)
    assert list_failures(context, rows)


def test_the_audit_rejects_a_wrong_leader_in_a_consistent_ledger(context):
    def swap_ranks(entry):
        if entry.about.measure == "rank" and entry.value in (1, 2):
            return replace(entry, value=3 - entry.value, display=str(3 - entry.value))
        return entry

    forged_context = replace_entries(context, swap_ranks)
    failures = list_failures(forged_context, build_rows(forged_context))
    assert any("b_rank" in str(failure) for failure in failures)


def test_a_model_without_a_task_comes_last_without_a_rank():
    y, scores = simulate_scores()
    scores["b"][:, 1] = np.nan
    context = analyse_scores(y, scores, compare_to="b")
    assert list_columns(build_ranking_table(context))[:2] == [tuple("DCAB"), tuple("123–")]
    assert context.find_entry("rank", "b", task="t0")
    assert not list_failures(context, build_rows(context))


def test_pooled_p_values_are_adjusted_for_all_pairs_whatever_compare_to_is():
    columns = {"outcome": "y", "task": "task", "id": "id", "imputation": "imputation"}
    contexts = [
        analyse_scores(*simulate_scores(repeat_count=3), columns=columns, compare_to=baseline)
        for baseline in (None, "c")
    ]
    assert contexts[0].has_imputations
    expected, actual = (list_columns(build_ranking_table(context)) for context in contexts)
    assert actual == expected
    assert "not estimable" not in actual[-1]


@pytest.mark.parametrize(
    "metric",
    [
        {"metric": "partial_auroc", "max_fpr": 0.2},
        {"metric": "recall_at_fpr", "max_fpr": 0.1},
        {"metric": "precision_at_k", "top": 20},
    ],
)
def test_a_headline_with_parameters_passes_the_audit(metric):
    context = analyse_scores(*simulate_scores(), metrics={"main": metric})
    assert list_failures(context, build_rows(context)) == []


@pytest.mark.parametrize("has_ranks", [True, False])
def test_the_ranking_goes_to_the_journal_only_if_it_has_ranks(context, has_ranks):
    paths = select_submission_files(context.plan, has_ranks=has_ranks)["Tables"]
    assert ("outputs/ranking.docx" in paths) == has_ranks
    assert "outputs/table.docx" in paths


def test_a_sentence_says_once_that_every_value_is_withheld(context):
    entries = [
        replace(context.get_entry("ap_macro", model), value=None, display=WITHHELD)
        for model in "abc"
    ]
    assert to_plain_text(context.describe_entries(["AP"], entries)) == (
        " In the test set, AP was withheld for A, B and C."
    )
