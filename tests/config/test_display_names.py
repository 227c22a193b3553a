"""Display names of tasks and subgroup columns."""

import pytest
from pydantic import ValidationError

from prledger.analysis.declared import build_ledger
from prledger.config.comparison import find_changed_settings
from prledger.config.project import Config
from prledger.errors import InputError
from prledger.ledger.phrases import NameReference
from prledger.ledger.schema import Ledger
from prledger.plan import build_plan
from tests.support.ledgers import make_statistics
from tests.support.linking import summarize_proposals

TASKS = {"af": "Atrial fibrillation", "dm": "Type 2 diabetes"}
GROUP = ("smk", "yes")


def make_config(tasks=TASKS):
    return Config(
        datasets={"test": "test.csv"},
        columns={"outcome": "y_{task}", "subgroups": {"smk": "Tobacco use"}},
        models={"net": {"column": "score_{task}"}},
        bundle={"rows": True},
        tasks=tasks,
    )


def make_ledger(tasks=TASKS):
    """Return a ledger whose entries have one value, so that only the names can identify them."""
    statistics = [
        statistic
        for task in tasks
        for group in (None, GROUP, ("smk", "no"))
        for statistic in make_statistics("auroc", 0.812, model="net", task=task, group=group)
    ]
    values = {statistic.key.id: statistic.value for statistic in statistics}
    return build_ledger(make_config(tasks), statistics, values)


def test_a_saved_ledger_shows_the_display_names_and_keeps_the_ids(tmp_path):
    make_ledger().write_file(tmp_path / "numbers.json")
    ledger = Ledger.from_json((tmp_path / "numbers.json").read_bytes())
    assert NameReference.from_ledger(ledger, "task", "af").display == "Atrial fibrillation"
    assert NameReference.from_ledger(ledger, "level", GROUP).display == "Tobacco use: yes"
    assert "task=af.smk=yes.net_auroc" in ledger.by_id


@pytest.mark.parametrize(
    ("subject", "expected_prefix"),
    [
        ("atrial fibrillation", "task=af."),
        ("task af", "task=af."),
        ("type 2 diabetes", "task=dm."),
        ("task dm and tobacco use: yes", "task=dm.smk=yes."),
        ("task dm and smk: no", "task=dm.smk=no."),
    ],
)
def test_link_recognises_both_names(subject, expected_prefix):
    proposals = summarize_proposals(f"For {subject}, the AUROC was 0.812.", ledger=make_ledger())
    assert proposals.split()[-1] == f"{expected_prefix}net_auroc"


def test_link_prefers_a_display_name_to_the_same_name_in_the_data():
    ledger = make_ledger({"0": "1", "1": "2"})
    proposals = summarize_proposals("In task 1, the AUROC was 0.812.", ledger=ledger)
    assert proposals.split()[-1] == "task=0.net_auroc"


def test_two_tasks_cannot_share_a_display_name():
    with pytest.raises(ValidationError, match='"af" and "afl" both have the display name "AF"'):
        make_config({"af": "AF", "afl": "AF"})


def test_a_display_name_cannot_state_a_result():
    with pytest.raises(InputError, match=r"tasks\.af: .* states a result"):
        build_plan(make_config({"af": "AF (AUROC 0.99)", "dm": "Diabetes"}))


def test_the_order_of_a_mapping_is_a_setting():
    reordered_config = make_config(dict(reversed(TASKS.items())))
    assert list(find_changed_settings(make_config(), reordered_config)) == ["tasks"]
