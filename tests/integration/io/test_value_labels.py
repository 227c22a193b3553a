"""A file's value labels, through a whole run."""

import numpy as np
import pandas as pd
import pyreadstat

from tests.support.projects import MINIMAL_CONFIG, build_project, read_ledger, run_cli
from tests.support.tables import CODED_FRAME, SUBGROUP_SETTINGS, VALUE_LABELS


def test_the_order_and_names_of_levels_reach_the_ledger_and_the_figure(tmp_path):
    frame = pd.concat([CODED_FRAME] * 5).assign(s=np.random.default_rng(0).random(20))
    pyreadstat.write_sav(frame, tmp_path / "d.sav", variable_value_labels=VALUE_LABELS)
    config = {
        **MINIMAL_CONFIG,
        **SUBGROUP_SETTINGS,
        "datasets": {"test": "d.sav"},
        "positive": "Dead",
        "missing": "drop",
        "levels": {"g": {2: "Zed", "Männer": "Abe"}},
        "figures": ["pr", "subgroups"],
    }
    ledger = read_ledger(build_project(tmp_path, config, {}))
    level_sizes = [(key, value) for key, value in ledger.items() if key.endswith(".n_test")]
    assert level_sizes == [("g=Zed.n_test", 5), ("g=Abe.n_test", 10), ("g=Unknown.n_test", 5)]
    assert (ledger["n_read"], ledger["n_dropped"]) == (20, 0)
    svg = (tmp_path / "outputs/subgroups.svg").read_text()
    assert svg.index("g: Zed") < svg.index("g: Abe")
    assert run_cli("audit", tmp_path).status == 0
