"""A small benchmark of tasks, models and repeats, and functions that write and load its rows."""

from itertools import product

import numpy as np

from prledger.config.project import Config
from prledger.data.loader import load_dataset
from prledger.freeze.anonymisation import anonymise_table
from prledger.freeze.freezing import freeze_predictions

TASKS, MODELS, REPEATS, SUBJECT_COUNT = ["u", "v"], ["a", "b"], ["1", "2", "10"], 12
_rng = np.random.default_rng(0)
OUTCOMES = {task: _rng.permutation(SUBJECT_COUNT) % 2 for task in TASKS}
SCORES = {key: _rng.random(SUBJECT_COUNT) for key in product(TASKS, MODELS, REPEATS)}
LONG_ROWS = [
    {"t": task, "m": model, "r": repeat, "id": f"s{index}"}
    | {"y": int(OUTCOMES[task][index]), "p": float(scores[index])}
    for (task, model, repeat), scores in SCORES.items()
    for index in range(SUBJECT_COUNT)
]
LONG_COLUMNS = {"outcome": "y", "score": "p", "id": "id", "task": "t", "model": "m", "repeat": "r"}
SINGLE_MODEL = {"tasks": [], "models": {"a": {}}}


def write_rows(path, rows):
    """Write dictionaries with the same keys as CSV."""
    path.parent.mkdir(exist_ok=True)
    lines = [",".join(map(str, row.values())) for row in rows]
    path.write_text("\n".join([",".join(rows[0]), *lines]) + "\n")


def build_benchmark_config(dataset="d.csv", **settings):
    """Return the config of the long table, with `settings` replaced."""
    defaults = {"columns": LONG_COLUMNS, "tasks": TASKS, "models": dict.fromkeys(MODELS)}
    return Config.model_validate({"datasets": {"test": dataset}} | defaults | settings)


def load_configured(directory, config, name="test"):
    return load_dataset(config, name, config.datasets[name], directory)


def load_rows(directory, rows, **settings):
    """Write `rows` to `d.csv`, and load that with `build_benchmark_config(**settings)`."""
    write_rows(directory / "d.csv", rows)
    return load_configured(directory, build_benchmark_config(**settings))


def load_published_table(directory, config):
    """Return the test set as it is frozen and anonymised."""
    dataset = load_configured(directory, config)
    table, _ = freeze_predictions(config, dataset, None, {})
    return anonymise_table(config, dataset, table).table


def omit_columns(*roles):
    return {role: name for role, name in LONG_COLUMNS.items() if role not in roles}


def edit_row(index, **values):
    """Return the long table with `values` changed in one row."""
    return [*LONG_ROWS[:index], LONG_ROWS[index] | values, *LONG_ROWS[index + 1 :]]
