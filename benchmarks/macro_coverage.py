"""Measure the coverage of 95% intervals for macro AP and its paired difference.

Usage: macro_coverage.py [RUN_COUNT]
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from interval_checks import compute_stats, is_covered, parse_run_count
from reporting import print_header, print_row

MODEL_EFFECTS = np.array([0, 0.3])  # added to each task's strength, for models a and b
# By task count: the rows per task, and each task's prevalence and strength.
DESIGNS = {
    3: (600, np.array([0.15, 0.25, 0.4]), np.array([1.5, 1.2, 1.0])),
    30: (200, np.full(30, 0.1), np.full(30, 1.2)),
}


class Setting(NamedTuple):
    """A simulated benchmark. `seed_sd` is the SD of a model's strength between repeats."""

    task_count: int
    has_shared_subjects: bool
    repeat_count: int
    seed_sd: float


SETTINGS = [
    *(
        Setting(3, has_shared_subjects, repeat_count, seed_sd)
        for has_shared_subjects in (True, False)
        for repeat_count, seed_sd in [(1, 0), (3, 0), (3, 0.15), (10, 0), (10, 0.15)]
    ),
    Setting(30, False, 1, 0),
]


def compute_true_macro_aps(setting):
    """Integrate each model's binormal AP over thresholds, and over the seeds' effects."""
    _, prevalence, strength = DESIGNS[setting.task_count]
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    weights /= weights.sum()
    shift = (MODEL_EFFECTS[:, None] + strength)[..., None, None] + setting.seed_sd * nodes[:, None]
    tp = prevalence[:, None, None] * ndtr(-nodes)
    fp = (1 - prevalence[:, None, None]) * ndtr(-nodes - shift)
    return ((tp / (tp + fp)) @ weights @ weights).mean(axis=1)


def evaluate_simulated_benchmark(setting, rng):
    """Simulate one benchmark and return its statistics.

    Shared subjects correlate across tasks. A seed changes the strength and part of the noise.
    """
    row_count, prevalence, strength = DESIGNS[setting.task_count]

    def draw_noise(*shape):
        noise = rng.normal(size=(*shape, setting.task_count, row_count))
        if not setting.has_shared_subjects:
            return noise
        return (noise + rng.normal(size=(*shape, 1, row_count))) / 2**0.5

    y = draw_noise() < np.array(list(map(NormalDist().inv_cdf, prevalence)))[:, None]
    fixed_noise = 0.5**0.5 * draw_noise() + 0.3**0.5 * draw_noise(2)
    scores_by_repeat = []
    for _ in range(setting.repeat_count):
        shift = (MODEL_EFFECTS + setting.seed_sd * rng.normal(size=2))[:, None] + strength
        scores_by_repeat.append(fixed_noise + 0.2**0.5 * draw_noise(2) + y * shift[..., None])
    scores = np.stack(scores_by_repeat, axis=1).reshape(2, -1)
    repeat, task, row = np.indices((setting.repeat_count, *y.shape)).reshape(3, -1)
    return compute_stats(
        y[task, row],
        {"a": scores[0], "b": scores[1]},
        task=task,
        repeat=repeat if setting.repeat_count > 1 else None,
        id=row if setting.has_shared_subjects else task * row_count + row,
    )


def measure_coverage(setting, run_count):
    """Return the table row of `setting`."""
    rng = np.random.default_rng(SETTINGS.index(setting))
    ap_a, ap_b = compute_true_macro_aps(setting)
    true_values = {"a_ap_macro": ap_a, "b_minus_a_ap_macro": ap_b - ap_a}
    covered = []
    for _ in range(run_count):
        stats = evaluate_simulated_benchmark(setting, rng)
        covered.append([is_covered(stats, *item) for item in true_values.items()])
    return [
        setting.task_count,
        "shared" if setting.has_shared_subjects else "separate",
        setting.repeat_count,
        setting.seed_sd,
        *(f"{100 * coverage:.1f}" for coverage in np.mean(covered, axis=0)),
    ]


def main():
    """Print one row per setting."""
    print_header("Tasks", "Rows", "Repeats", "Seed SD", "Macro AP", "Its difference")
    measure_setting = partial(measure_coverage, run_count=parse_run_count(1000))
    with ProcessPoolExecutor() as executor:
        for cells in executor.map(measure_setting, SETTINGS):
            print_row(*cells)


if __name__ == "__main__":
    main()
