"""`points/DATASET.json`: the curve data that figures are drawn from."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from prledger.io.files import read_json, write_json
from prledger.migrations.records import upgrade_record

SCHEMA = "prledger/points/1"

# A data set's series by name. Each series is a list of columns of equal length.
CurveData = Mapping[str, Sequence[ArrayLike]]


def get_series_name(name: str, task: str | None) -> str:
    """Return the key under which the series `name` of `task` is stored."""
    return name if task is None else f"task={task}.{name}"


def write_curve_data(path: Path, curve_data: CurveData) -> None:
    """Write `curve_data` as JSON, with every value as a float."""
    series = {
        name: [np.asarray(column, dtype=np.float64).tolist() for column in columns]
        for name, columns in curve_data.items()
    }
    write_json(path, {"schema": SCHEMA, "series": series}, indent=None)


def read_curve_data(path: Path) -> CurveData:
    """Read a file that `write_curve_data` wrote. Raises ValueError for another schema."""
    content = upgrade_record(read_json(path), SCHEMA, path.name)
    if content["schema"] != SCHEMA:
        raise ValueError(f"its schema is not {SCHEMA}")
    curve_data: CurveData = content["series"]
    return curve_data
