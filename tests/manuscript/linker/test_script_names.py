"""A script's number is linked by its measure's name or description, and by nothing else."""

import pytest

from prledger.ledger.measures import SCRIPT_MEASURE, Statistic, StatisticKey
from prledger.ledger.schema import Ledger
from tests.support.linking import MODELS, TITLES, summarize_proposals

SCRIPT_ROWS = [
    ("training_minutes", "old", None, 42, "Training time in minutes"),
    ("training_minutes", "new", None, 12.5, "Training time in minutes"),
    ("inference_minutes", "new", None, 3.25, "Inference time in minutes"),
    ("harrell_c", "new", None, 0.712, "Harrell's C"),
    ("harrell_c", "new", "low", 0.651, "Harrell's C"),
    ("harrell_c", "new", "high", 0.773, "Harrell's C"),
    ("c_index", "old", None, 0.634, None),
    ("hr_age", None, None, 1.52, "Hazard ratio for age"),
    ("hr_smoking", None, None, 2.31, "Hazard ratio for smoking"),
    ("survival", None, None, 0.83, "Survival at five years"),
]
STATISTICS = [
    Statistic(StatisticKey("ap", "test", "new"), 0.2853),
    Statistic(StatisticKey("auroc", "test", "old"), 0.744),
    *(
        Statistic(
            StatisticKey(SCRIPT_MEASURE, "test", model, part=part, metric_name=name),
            value,
            script="extra",
            description=description,
        )
        for name, model, part, value, description in SCRIPT_ROWS
    ),
]
LEDGER = Ledger.from_statistics(STATISTICS, MODELS, TITLES, "figure.png")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The extended model's training time was 12.5 minutes.", "new_training_minutes"),
        ("The clinical model had a training time of 42 min.", "old_training_minutes"),
        ("Training minutes were 42 for the clinical model.", "old_training_minutes"),
        (
            "The extended model's training time was 12.5 minutes and inference time 3.25 minutes.",
            "new_training_minutes new_inference_minutes",
        ),
        (
            "Harrell’s C of the extended model was 0.71 (0.65 to 0.77).",
            "new_harrell_c new_harrell_c_low new_harrell_c_high",
        ),
        ("The clinical model had a C-index of 0.634.", "old_c_index"),
        ("The clinical model had an AUROC of 0.744.", "old_auroc"),
        ("The hazard ratio for age was 1.52.", "hr_age"),
        ("The extended model had a Harrell's C of 0.75.", "!new_harrell_c"),
        ("The hazard ratio for smoking was 1.52.", "!hr_smoking"),
        ("The extended model had an AP of 0.712.", "!new_ap"),
        ("The hazard ratio was 1.90.", "?"),
        ("The hazard ratio for diabetes was 1.52.", "?"),
        ("The extended model's inference time was 12.5 minutes.", "?"),
        ("The extended model's training time was 12.5 hours.", "?"),
        ("The clinical model's training time was 12.5 minutes.", "?"),
        ("Survival at five years was 0.83.", "survival"),
        ("Survival at 3 years was 0.83.", "?"),
        ("Visits were 42 minutes.", ""),
    ],
)
def test_a_sentence_links_only_to_the_measure_that_it_names(text, expected):
    assert summarize_proposals(text, ledger=LEDGER) == expected


def test_the_configs_vocabulary_can_name_a_scripts_measure():
    text, vocabulary = (
        "Latency was 3.25 for the extended model.",
        {"inference_minutes": ["latency"]},
    )
    assert (
        summarize_proposals(text, ledger=LEDGER, vocabulary=vocabulary) == "new_inference_minutes"
    )
