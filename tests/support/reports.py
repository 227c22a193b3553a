"""A study with two data sets, subgroups and three models, for the tests of the report."""

import numpy as np
import pandas as pd

from tests.conftest import build_shared_project
from tests.support.projects import build_project

CONFIG = {
    "title": "First hospital",
    "datasets": {"test": "test.csv", "other": {"file": "other.csv", "title": "Seaside clinic"}},
    "columns": {"outcome": "died", "subgroups": ["sex", "region"]},
    "models": {key: {"label": key.title()} for key in ("fair", "strong", "weak")},
    "operating_point": {"rule": "fixed", "value": 0.5},
    "figure": {"formats": ["svg"]},
}


def make_patients(seed, row_count=400):
    rng = np.random.default_rng(seed)
    y = (rng.random(row_count) < 0.4) * 1
    shifts = {"fair": 1, "strong": 3, "weak": 0.5}
    return pd.DataFrame(
        {key: rng.normal(shift * y).round(3) for key, shift in shifts.items()}
        | {"died": y, "sex": rng.choice(["Female", "Male"], row_count)}
        | {"region": rng.choice(["Île-de-France", "Bretagne"], row_count)}
    )


FILES = {"test.csv": make_patients(1), "other.csv": make_patients(2)}


def build_study(tmp_path_factory):
    return build_shared_project(
        tmp_path_factory, "reported", lambda directory: build_project(directory, CONFIG, FILES)
    )
