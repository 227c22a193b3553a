"""Add the features that no constraint limits to a random project."""

import numpy as np

SCRIPT = """import pathlib, sys
pathlib.Path(sys.argv[1], "numbers.csv").write_text("measure,value\\nminutes,12\\n")
"""
FIGURE_SETTINGS = [{"highlight": 1}, {"note": ""}, {"journal": "nature"}, {"width": 3.5}]
PROBABILITY = 0.2


def add_models(rng, config, files):
    """Add eight supplied models, so that the figures draw only the leaders in colour."""
    if "internal_validation" in config:
        return
    for rows in files.values():
        for index in range(8):
            logits = rows.x + rng.normal(0, 0.3 * (index + 1), len(rows))
            rows[f"e{index}"] = (1 / (1 + np.exp(-logits))).round(3).clip(0.001, 0.999)
            is_risk = config["models"]["a"]["probability"]
            config["models"][f"e{index}"] = {"probability": is_risk}


def add_competing_events(_rng, config, files):
    """Give every seventh negative a competing event, if the outcome is censored."""
    if "horizon" in config and files:
        config |= {"positive": 1, "negative": 0, "competing_events": [2]}
        for rows in files.values():
            rows["y"] = rows.y.mask((rows.y == 0) & (rows.id % 7 == 0), 2)


def add_table(_rng, config, _files):
    columns = ["task", "metric"] if config["tasks"] else "metric"
    config["tables"] = {"main": {"rows": "model", "columns": columns, "bold": "best"}}


def add_figure_setting(rng, config, _files):
    config["figure"] |= FIGURE_SETTINGS[rng.integers(len(FIGURE_SETTINGS))]


def add_script(_rng, config, files):
    config["scripts"], files["timing.py"] = {"timing": {"script": "timing.py"}}, SCRIPT


def add_extra_features(rng, config, files):
    """Modify `config` and `files` with each of the features at random."""
    for add_feature in (
        add_models,
        add_competing_events,
        add_table,
        add_figure_setting,
        add_script,
    ):
        if rng.random() < PROBABILITY:
            add_feature(rng, config, files)
