"""Measure the coverage of 95% intervals for macro means when some tasks have a single positive.

Usage: sparse_task_coverage.py [RUN_COUNT]
"""

import numpy as np
from scipy.special import ndtr

from interval_checks import compute_stats, is_covered, parse_run_count
from reporting import print_header, print_row

ROW_COUNT, POSITIVE_COUNT = 300, 60
SHIFTS = {"a": 1.0, "b": 1.4}  # the separation of the classes, by model
DESIGNS = [(3, 1), (10, 1), (10, 5)]  # the numbers of tasks, and of those with one positive


def compute_true_values(shift):
    """Return AUROC, and AP at the prevalence of the tasks that are not sparse."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    tp, fp = POSITIVE_COUNT * ndtr(-nodes), (ROW_COUNT - POSITIVE_COUNT) * ndtr(-nodes - shift)
    return ndtr(shift / 2**0.5), (tp / (tp + fp)) @ weights / weights.sum()


def compute_single_positive_ap(shift):
    """Return the expected AP of a task with one positive, which is its mean reciprocal rank."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    outranking = np.clip(ndtr(-nodes - shift), 1e-12, 1 - 1e-12)
    reciprocal_rank = -np.expm1(ROW_COUNT * np.log1p(-outranking)) / (ROW_COUNT * outranking)
    return reciprocal_rank @ weights / weights.sum()


def measure_coverage(task_count, sparse_count, run_count):
    """Return the coverage of macro AUROC and macro AP, each followed by its difference's."""
    rng, sparse_fraction = np.random.default_rng(0), sparse_count / task_count
    task, row = np.indices((task_count, ROW_COUNT)).reshape(2, -1)
    y = row < np.where(task < sparse_count, 1, POSITIVE_COUNT)
    aurocs, aps = np.transpose([compute_true_values(shift) for shift in SHIFTS.values()])
    sparse_aps = np.array([compute_single_positive_ap(shift) for shift in SHIFTS.values()])
    aps = aps + sparse_fraction * (sparse_aps - aps)
    true_values = {}
    for metric, (a, b) in {"auroc": aurocs, "ap": aps}.items():
        true_values |= {f"a_{metric}_macro": a, f"b_minus_a_{metric}_macro": b - a}
    covered = []
    for _ in range(run_count):
        shared_noise = rng.normal(size=len(y))
        scores = {
            model: (shared_noise + rng.normal(size=len(y))) / 2**0.5 + shift * y
            for model, shift in SHIFTS.items()
        }
        stats = compute_stats(y, scores, task=task, id=np.arange(len(y)))
        covered.append([is_covered(stats, *item) for item in true_values.items()])
    return np.mean(covered, axis=0)


def main():
    """Print one row per design."""
    print_header(
        "Tasks", "With one positive", "Macro AUROC", "Difference", "Macro AP", "Difference"
    )
    for design in DESIGNS:
        coverages = measure_coverage(*design, parse_run_count(400))
        print_row(*design, *(f"{100 * coverage:.1f}" for coverage in coverages))


if __name__ == "__main__":
    main()
