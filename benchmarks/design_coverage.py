"""Measure the coverage of 95% intervals under case-cohort weights, censoring and competing events.

Usage: design_coverage.py [RUN_COUNT]
"""

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from interval_checks import compute_stats, is_covered, parse_run_count
from reporting import print_header, print_row

POPULATION_SIZE = 4_000_000
COMPETING_RATE = 0.3


def simulate_cohort(rng, subject_count, event_rate):
    """Return exponential event times, and a slightly miscalibrated risk of an event by time 1."""
    predictor = rng.normal(size=subject_count)
    event_time = rng.exponential(np.exp(-predictor) / event_rate)
    return event_time, 1 - np.exp(-1.1 * event_rate * np.exp(0.9 * predictor))


def simulate_competing_times(rng, risk):
    """Return the times of a competing event, whose rate rises with `risk`."""
    return rng.exponential(1 / (COMPETING_RATE * (0.5 + 1.5 * risk)))


def compute_true_values(rng, event_rate, has_competing_event):
    """Return each statistic's value in a large, fully observed population, by id."""
    event_time, risk = simulate_cohort(rng, POPULATION_SIZE, event_rate)
    y = event_time <= 1
    if has_competing_event:
        y &= event_time < simulate_competing_times(rng, risk)
    return {
        "prevalence": y.mean(),
        "m_ap": average_precision_score(y, risk),
        "m_auroc": roc_auc_score(y, risk),
        "m_oe": y.sum() / risk.sum(),
        "m_brier": np.mean((y - risk) ** 2),
    }


def simulate_case_cohort(rng, event_rate):
    """Sample every case among 4,000 subjects, and 15% of the others."""
    event_time, risk = simulate_cohort(rng, 4000, event_rate)
    is_sampled = (event_time <= 1) | (rng.random(len(event_time)) < 0.15)
    y = event_time[is_sampled] <= 1
    return y, risk[is_sampled], {"sample_weight": np.where(y, 1, 1 / 0.15)}


def simulate_censored_cohort(rng, event_rate):
    """Follow 800 subjects, of whom 40% are censored before the horizon."""
    event_time, risk = simulate_cohort(rng, 800, event_rate)
    censoring_time = rng.exponential(1 / 0.69, len(event_time))
    options = {"time": np.minimum(event_time, censoring_time), "horizon": 1}
    return event_time <= censoring_time, risk, options


def simulate_competing_cohort(rng, event_rate):
    """Follow 800 subjects with a competing event, of whom 60% are censored before the horizon."""
    event_time, risk = simulate_cohort(rng, 800, event_rate)
    censoring_time = rng.exponential(1 / 1.5, len(event_time))
    times = np.array([censoring_time, event_time, simulate_competing_times(rng, risk)])
    options = {"time": times.min(axis=0), "horizon": 1, "competing_events": [2]}
    return times.argmin(axis=0), risk, options


def measure_coverage(simulate_design, event_rate, run_count, has_competing_event=False):
    """Return the mean censored fraction and each statistic's coverage, as table cells."""
    rng = np.random.default_rng(0)
    true_values = compute_true_values(rng, event_rate, has_competing_event)
    covered, censored_fractions = [], []
    for _ in range(run_count):
        y, risk, options = simulate_design(rng, event_rate)
        stats = compute_stats(y, {"m": risk}, probability=True, **options)
        covered.append([is_covered(stats, *item) for item in true_values.items()])
        censored_fractions.append(stats.get("n_censored", 0) / len(y))
    coverages = np.mean(covered, axis=0)
    return [f"{np.mean(censored_fractions):.0%}", *(f"{coverage:.1%}" for coverage in coverages)]


def main():
    """Print one row per design."""
    run_count = parse_run_count(1500)
    print_header("Design", "Censored", "Prevalence", "AP", "AUROC", "O/E", "Brier")
    print_row("Case-cohort", *measure_coverage(simulate_case_cohort, 0.04, run_count))
    print_row("Censored", *measure_coverage(simulate_censored_cohort, 0.35, run_count))
    cells = measure_coverage(simulate_competing_cohort, 0.35, run_count, has_competing_event=True)
    print_row("Competing event", *cells)


if __name__ == "__main__":
    main()
