"""Serialise small tables in memory, and load them as a project's test set."""

import io
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from prledger.config.loading import load_config
from prledger.config.project import Config
from prledger.data.loader import load_dataset
from prledger.freeze.anonymisation import anonymise_table
from prledger.freeze.freezing import freeze_predictions
from tests.support.projects import MINIMAL_CONFIG, write_project

ID_COLUMNS = {"outcome": "y", "id": "id"}
SUBGROUP_COLUMNS = {"outcome": "y", "subgroups": ["g"]}
CLEAN_CSV = "id,y,s\na,1,0.8\nb,0,0.8\nc,1,0.30000000000000004\nd,0,-0.1\n"

# A table of codes, with the value labels that a Stata or SPSS file gives them.
CODED_FRAME = pd.DataFrame(
    {"y": [2, 1, 2, 1], "s": [0.7, 0.2, 0.6, 0.1], "g": [1, 1, 2, 3], "k": 1}
)
VALUE_LABELS = {
    "y": {1: "Alive", 2: "Dead"},
    "g": {1: "Männer", 2: "Women", 3: "Unknown"},
    "k": {1: "in"},
}
SUBGROUP_SETTINGS = {"columns": SUBGROUP_COLUMNS, "min_subgroup_rows": 1}
# Two data set entries that select every row of CODED_FRAME.
NEUTRAL_FILTERS = {"unfiltered": {}, "filtered": {"where": {"k": 1}}}


def capture_bytes(write):
    """Return what `write(stream)` writes."""
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def build_parquet(**columns):
    return capture_bytes(lambda stream: pyarrow.parquet.write_table(pa.table(columns), stream))


def build_workbook(*rows, edit_workbook=lambda workbook: None):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    edit_workbook(workbook)
    return capture_bytes(workbook.save)


def build_score_csv(scores):
    """Return a CSV of `scores`, with alternating outcomes."""
    return "y,s\n" + "".join(f"{index % 2},{score}\n" for index, score in enumerate(scores))


def build_config(dataset=(), **settings):
    """Return a config that reads `test.csv`, after a round trip through its stored form."""
    entry = {"file": "test.csv", **dict(dataset)}
    config = load_config(
        Path("config.yaml"),
        MINIMAL_CONFIG | {"datasets": {"test": entry, "training": entry}} | settings,
    )
    return Config.model_validate(config.to_shareable_dict())


def load_content(directory, content, dataset=(), **settings):
    """Write `content`, unless it is None, to `test.csv` whatever its format, and load that."""
    if content is not None:
        write_project(directory, None, {"test.csv": content})
    config = build_config(dataset, **settings)
    return load_dataset(config, "test", config.datasets["test"], directory)


def get_scores(dataset):
    return dataset.table.scores["s"].tolist()


def get_outcomes(dataset):
    return dataset.table.outcome.tolist()


def anonymise_dataset(dataset, **settings):
    """Return the table as it would be published, with its levels in their final order."""
    config = build_config(**settings)
    return anonymise_table(config, dataset, freeze_predictions(config, dataset, None, {})[0]).table
