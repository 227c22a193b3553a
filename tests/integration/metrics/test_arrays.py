"""Float conversion, in the pipeline and in a new process."""

import subprocess
import sys

import numpy as np
import pandas as pd

from tests.support.projects import MINIMAL_CONFIG, build_project, read_ledger


def test_a_float32_parquet_score_is_selected_at_its_decimal_value(tmp_path):
    frame = pd.DataFrame({"y": [1, 0, 1, 0], "s": np.array([0.7, 0.7, 0.9, 0.1], "float32")})
    config = MINIMAL_CONFIG | {"operating_point": {"rule": "fixed", "value": 0.7}}
    build_project(tmp_path, config, {"test.csv": frame.to_parquet()})
    assert read_ledger(tmp_path)["s_selected"] == 3


def test_float64_scores_do_not_load_pyarrow():
    script = "import prledger, sys; prledger.pr_curve([1, 0], [0.9, 0.1]); print(*sys.modules)"
    assert (
        "pyarrow" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )
