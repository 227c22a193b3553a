"""Measure the coverage of 95% intervals for AP, its paired difference and AUROC.

Usage: interval_coverage.py [RUN_COUNT]
"""

from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist

import numpy as np

import prledger
from interval_checks import compute_stats, is_covered, parse_run_count
from reporting import print_header, print_row

POPULATION_SIZE = 6_000_000
REPLICATE_COUNT = 500
BOOTSTRAP_RUN_DIVISOR = 8  # the bootstraps are slow, so they use only an eighth of the runs
INTERVAL_NAMES = "AP", "AP difference", "AUROC", "AP, our bootstrap", "AP, stratified bootstrap"


@dataclass(frozen=True)
class Setting:
    """Model a shifts its positives by `strength`, and model b by 0.3 more. They correlate 0.6."""

    row_count: int
    prevalence: float
    strength: float = 1.2
    distribution: str = "normal"
    cluster_count: int = 0
    has_uneven_clusters: bool = False


SETTINGS = [
    Setting(100, 0.1),
    Setting(300, 0.05),
    Setting(100, 0.3),
    Setting(300, 0.1),
    Setting(300, 0.1, strength=0.4),
    Setting(300, 0.1, strength=2.2),
    Setting(300, 0.1, distribution="tied"),
    Setting(300, 0.1, distribution="skewed"),
    Setting(3000, 0.01),
    Setting(3000, 0.01, strength=2.2),
    Setting(300, 0.5),
    Setting(1000, 0.1),
    Setting(1000, 0.1, strength=2.2),
    Setting(1000, 0.1, distribution="tied"),
    Setting(1000, 0.1, distribution="skewed"),
    Setting(5000, 0.05),
    Setting(600, 0.2, cluster_count=10),
    Setting(600, 0.2, cluster_count=30),
    Setting(3000, 0.1, cluster_count=30),
    Setting(1500, 0.2, cluster_count=30, has_uneven_clusters=True),
    Setting(1000, 0.1, cluster_count=100),
    Setting(2000, 0.2, cluster_count=100, has_uneven_clusters=True),
]


def simulate_sample(setting, rng, scale=1):
    """Return outcomes, both models' scores and any clusters, at `scale` times the set size."""
    row_count, cluster_count = setting.row_count * scale, setting.cluster_count * scale
    liability, cluster_effects, cluster = rng.normal(size=row_count), 0.0, None
    noise = 0.6**0.5 * rng.normal(size=row_count) + 0.4**0.5 * rng.normal(size=(2, row_count))
    if cluster_count:
        # Clusters differ in prevalence, in the mean score and in each model's strength.
        sizes = rng.lognormal(0, 0.8 if setting.has_uneven_clusters else 0, cluster_count)
        memberships = rng.choice(cluster_count, row_count, p=sizes / sizes.sum())
        cluster = np.unique(memberships, return_inverse=True)[1]
        liability = 0.8**0.5 * liability + 0.2**0.5 * rng.normal(size=cluster_count)[cluster]
        noise = 0.8**0.5 * noise + 0.2**0.5 * rng.normal(size=(2, cluster_count))[:, cluster]
        cluster_effects = 0.4 * rng.normal(size=(2, cluster_count))[:, cluster]
    y = liability < NormalDist().inv_cdf(setting.prevalence)
    shift = setting.strength + np.array([[0], [0.3]]) + cluster_effects
    if setting.distribution == "skewed":
        shift = shift * rng.exponential(size=row_count)
    scores = noise + y * shift
    if setting.distribution == "tied":
        scores = np.clip(np.round(scores), -1, 3)
    return y, {"a": scores[0], "b": scores[1]}, cluster


def compute_stratified_interval(y, score, rng):
    """Return the common percentile interval for AP, which resamples each class separately."""
    replicates = np.hstack(
        [rng.choice(values, (REPLICATE_COUNT, len(values))) for values in (score[~y], score[y])]
    )
    sorted_outcomes = np.sort(y)
    aps = [prledger.average_precision(sorted_outcomes, replicate) for replicate in replicates]
    return np.quantile(aps, [0.025, 0.975])


def measure_coverage(setting, run_count):
    """Return the table row of `setting`."""
    rng = np.random.default_rng(SETTINGS.index(setting))
    y, scores, _ = simulate_sample(setting, rng, POPULATION_SIZE // setting.row_count)
    true_values = compute_stats(y, scores)
    true_ap = true_values["a_ap"]
    covered = defaultdict(list)
    for run_index in range(run_count):
        y, scores, cluster = simulate_sample(setting, rng)
        if y.sum() < 2:
            continue
        stats = compute_stats(y, scores, cluster=cluster)
        for name, key in zip(INTERVAL_NAMES[:3], ("a_ap", "b_minus_a_ap", "a_auroc"), strict=True):
            covered[name].append(is_covered(stats, key, true_values[key]))
        if run_index < run_count // BOOTSTRAP_RUN_DIVISOR:
            options = {"method": "bootstrap", "replicates": REPLICATE_COUNT, "seed": run_index}
            stats = compute_stats(y, {"a": scores["a"]}, cluster=cluster, **options)
            covered["AP, our bootstrap"].append(is_covered(stats, "a_ap", true_ap))
            low, high = compute_stratified_interval(y, scores["a"], rng)
            covered["AP, stratified bootstrap"].append(low <= true_ap <= high)
    clusters = setting.cluster_count or "–"
    return [
        setting.row_count,
        round(setting.row_count * setting.prevalence),
        f"{true_ap:.2f}",
        setting.distribution,
        f"{clusters} uneven" if setting.has_uneven_clusters else clusters,
        *(f"{100 * np.mean(covered[name]):.1f}" for name in INTERVAL_NAMES),
    ]


def main():
    """Print one row per setting."""
    print_header("n", "Positives", "True AP", "Scores", "Clusters", *INTERVAL_NAMES)
    measure_setting = partial(measure_coverage, run_count=parse_run_count(4000))
    with ProcessPoolExecutor() as executor:
        for cells in executor.map(measure_setting, SETTINGS):
            print_row(*cells)


if __name__ == "__main__":
    main()
