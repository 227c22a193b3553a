import pytest

from prledger.ledger.cohort_cells import CohortCell
from prledger.ledger.measures import Statistic, StatisticKey
from prledger.ledger.schema import Ledger
from prledger.manuscript.linker.matching import Linker
from tests.support.linking import make_passage

VALUES = {
    CohortCell(column="age"): {"mean": 60.47, "sd": 12.03, "median": 60.53, "q1": 50.9, "q3": 69.9},
    CohortCell(column="chol"): {"mean": 246.7, "n_missing": 27},
    CohortCell(column="sex", level="female"): {"n": 544, "percent": 24.86},
    CohortCell(column="dia", level="1"): {"n": 312, "percent": 14.26},
    CohortCell(column="sex", level="male"): {"n": 1644},
    CohortCell(column="pulse"): {"median": 78, "q1": 66, "q3": 94},
    CohortCell(outcome="positive", column="age"): {"mean": 71.42, "sd": 11.38},
    CohortCell(outcome="negative", column="age"): {"mean": 59.81, "sd": 11.72},
    CohortCell(flow="excluded"): {"n": 112, "percent": 4.87},
    CohortCell(flow="missing", column="pulse"): {"n": 58},
}
STATISTICS = [
    Statistic(StatisticKey(f"cohort_{measure}", "test", cohort=cell), value)
    for cell, values in VALUES.items()
    for measure, value in values.items()
]
LEDGER = Ledger.from_statistics(
    [Statistic(StatisticKey("n_test", "test"), 2188), *STATISTICS],
    {"m": "M"},
    {"test": "Test set"},
    "figure.svg",
)
DIED, SURVIVED = "outcome=positive.column=age.", "outcome=negative.column=age."
AGE, WOMEN = "column=age.", "column=sex.level=female."


@pytest.mark.parametrize(
    ("text", "expected_ids"),
    [
        (
            "The mean age was 60.5 years (SD 12.0), and 24.9% were women.",
            [AGE + "mean", AGE + "sd", WOMEN + "percent"],
        ),
        ("Mean (SD) age was 60.5 (12.0) years.", [AGE + "mean", AGE + "sd"]),
        ("Age was 60.5 ± 12.0 years.", [AGE + "mean", AGE + "sd"]),
        ("The median age was 61 years (IQR 51–70).", [AGE + "median", AGE + "q1", AGE + "q3"]),
        ("Median (IQR) age was 60.5 (50.9 to 69.9).", [AGE + "median", AGE + "q1", AGE + "q3"]),
        ("Of 2188 patients, 544 (24.9%) were female.", ["n_test", WOMEN + "n", WOMEN + "percent"]),
        ("Diabetes was present in 14.3%.", ["column=dia.level=1.percent"]),
        ("Cholesterol was missing in 27 patients.", ["column=chol.n_missing"]),
        ("We excluded 112 patients (4.9%).", ["flow=excluded.n", "flow=excluded.percent"]),
        ("Pulse was missing in 58 patients.", ["flow=missing.column=pulse.n"]),
        ("The mean weight was 60.5 kg, and 24.9% were smokers.", [None, None]),
        ("The mean age was 61.5 years, and 24.9% were men.", [None, None]),
        ("In the study by Lee et al., the mean age was 60.5 years.", [None]),
        ("The mean age was 60.5 years (Lee, 2019).", [None]),
        (
            "Median pulse was 78 (IQR 66 to 94).",
            ["column=pulse.median", "column=pulse.q1", "column=pulse.q3"],
        ),
        ("The mean age was 60.5 years, SD 12.0.", [AGE + "mean", AGE + "sd"]),
        ("Among those who died, the mean age was 71.4 years.", [DIED + "mean"]),
        ("In patients without an event, the mean age was 59.8 years.", [SURVIVED + "mean"]),
        (
            "Those who died were older than survivors (mean age 71.4 vs 59.8 years).",
            [DIED + "mean", SURVIVED + "mean"],
        ),
        (
            "The mean age was 71.4 years in non-survivors and 59.8 years in survivors.",
            [DIED + "mean", SURVIVED + "mean"],
        ),
        ("There were 544 women and 1644 men.", [WOMEN + "n", "column=sex.level=male.n"]),
        # Each numeral below has the value of an entry that its own clause does not describe.
        ("There were 1644 women and 544 men.", [None, None]),
        ("Diabetes was present in 24.9%, and 14.3% were women.", [None, None]),
        ("Those who died were older than survivors (mean age 59.8 vs 71.4 years).", [None, None]),
        ("Among those who died, the mean age was 60.5 years.", [None]),
        ("Among smokers, the mean age was 60.5 years.", [None]),
        ("In women, the mean age was 60.5 years.", [None]),
        ("In patients with diabetes, 24.9% were women.", [None]),
        ("Only 14.3% did not have diabetes.", [None]),
        ("The mean age was 12.0 years (SD 60.5).", [None, None]),
    ],
)
def test_sentence_links_to_the_entries_that_it_names(text, expected_ids):
    linker = Linker(LEDGER, {}, column_labels={"dia": "Diabetes", "chol": "Cholesterol (mg/dL)"})
    proposals = linker.propose_links([make_passage(text)])
    assert [proposal.match and proposal.match.id for proposal in proposals] == expected_ids


@pytest.mark.parametrize(
    ("text", "expected_ids"),
    [
        (
            "Of the 90 patients, 0 were excluded, leaving 90 for analysis.",
            ["flow=read.n", "flow=excluded.n", "flow=analysed.n"],
        ),
        ("Of the 90 patients, 41 were women.", ["n_test", WOMEN + "n"]),
    ],
)
def test_equal_flow_counts_link_by_their_own_clauses(text, expected_ids):
    counts = {"read": 90, "excluded": 0, "analysed": 90}
    values = {CohortCell(flow=step): count for step, count in counts.items()}
    values[CohortCell(column="sex", level="female")] = 41
    statistics = [
        Statistic(StatisticKey("cohort_n", "test", cohort=cell), value)
        for cell, value in values.items()
    ]
    statistics.append(Statistic(StatisticKey("n_test", "test"), 90))
    ledger = Ledger.from_statistics(statistics, {"m": "M"}, {"test": "Test set"}, "figure.svg")
    proposals = Linker(ledger, {}).propose_links([make_passage(text)])
    assert [proposal.match and proposal.match.id for proposal in proposals] == expected_ids
