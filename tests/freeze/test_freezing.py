"""The note on ties that rounding makes."""

import pytest

from prledger.config.project import Config
from prledger.data.loader import load_dataset
from prledger.freeze.freezing import freeze_predictions, iter_rounding_notes


@pytest.mark.parametrize(
    ("scores", "expected_changes"),
    [
        ([0.91, 0.92, 0.11, 0.12], None),  # ties within a class move nothing
        ([0.9, 0.52, 0.51, 0.1], "AUROC 1.000 to AUROC 0.875"),  # one of four pairs becomes a tie
    ],
)
def test_ties_are_noted_only_if_they_change_an_area(tmp_path, scores, expected_changes):
    lines = [f"{y},{score}\n" for y, score in zip([1, 1, 0, 0], scores, strict=True)]
    (tmp_path / "test.csv").write_text("y,s\n" + "".join(lines))
    config = Config.model_validate(
        {
            "datasets": {"test": "test.csv"},
            "columns": {"outcome": "y"},
            "models": {"s": {"decimals": 1}},
        }
    )
    dataset = load_dataset(config, "test", config.datasets["test"], tmp_path)
    _, metadata = freeze_predictions(config, dataset, None, {})

    notes = list(iter_rounding_notes(config, dataset, None, "test", metadata.ties_made))

    assert [expected_changes in note for note in notes] == ([True] if expected_changes else [])
