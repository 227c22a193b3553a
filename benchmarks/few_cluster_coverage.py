"""Measure the coverage of pooled 95% intervals when there are very few clusters."""

import numpy as np
from scipy.special import expit

from prledger.metrics.contrasts import Contrast, PairedEstimates, SamplingUnits
from prledger.metrics.estimates import MetricInput, estimate_metric
from prledger.metrics.ranking import Ranking
from prledger.metrics.registry import METRICS
from prledger.metrics.resampling import compute_percentile_interval, draw_replicates
from prledger.metrics.sample import Sample

MEASURES = ("auroc", "ap", "oe", "calibration_intercept", "calibration_slope")
CLUSTER_SIZES = ([150] * 2, [150] * 3, [300, 100, 50], [100] * 5, [50] * 10)
SAMPLE_COUNT = 400


def simulate_input(rng: np.random.Generator, sizes: list[int]) -> MetricInput:
    """Draw clusters of `sizes`, each with its own calibration intercept and slope."""
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    logit = rng.normal(-0.7, 1.3, len(cluster))
    intercept, slope = rng.normal(0, 0.5, len(sizes)), rng.normal(1, 0.25, len(sizes))
    outcome = rng.random(len(cluster)) < expit(intercept[cluster] + slope[cluster] * logit)
    risk = expit(logit)
    return MetricInput(Ranking(Sample(outcome, cluster), risk, "higher"), risk, is_risk=True)


def check_coverage(inputs: MetricInput, true_values: dict[str, float]) -> list[bool]:
    """Return whether each default interval, and then AUROC's percentile one, covers its value."""
    is_covered, units = [], SamplingUnits(inputs.sample)
    for measure in MEASURES:
        estimates = {"model": estimate_metric(measure, inputs)}
        paired = PairedEstimates(METRICS[measure].interval_rule, estimates, units)
        interval = paired.compute_interval(Contrast("model"), 0.95)
        is_covered.append(interval.low <= true_values[measure] <= interval.high)
    replicates = draw_replicates({"model": inputs.ranking}, 200, 0, thread_count=1, has_bands=False)
    interval = compute_percentile_interval(replicates.auroc["model"], 0.95)
    return [*is_covered, interval.low <= true_values["auroc"] <= interval.high]


def main() -> None:
    """Print the coverage for each list of cluster sizes."""
    rng = np.random.default_rng(0)
    population = simulate_input(rng, [5] * 100_000)
    true_values = {measure: estimate_metric(measure, population).value for measure in MEASURES}
    print("cluster sizes", *MEASURES, "bootstrap auroc", sep=" | ")
    for sizes in CLUSTER_SIZES:
        results = [
            check_coverage(simulate_input(rng, sizes), true_values) for _ in range(SAMPLE_COUNT)
        ]
        print(sizes, *(f"{coverage:.1%}" for coverage in np.mean(results, axis=0)), sep=" | ")


if __name__ == "__main__":
    main()
