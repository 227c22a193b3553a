"""Measure the coverage of the 95% interval of every registered metric, at 100 positives.

Usage: python benchmarks/metric_coverage.py [--runs N] [--scenarios NAME...] [--metrics NAME...]

Each run draws 1,000 rows at a prevalence of 10%, and two correlated models' risks. The true values
are those of a million rows. A run without an interval counts as a miss. The output is a Markdown
table, with the coverage of one model's estimate and of a paired difference in each scenario.
"""

import argparse
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from prledger.metrics.contrasts import Contrast, PairedEstimates, SamplingUnits
from prledger.metrics.estimates import Estimate, MetricInput, estimate_metric
from prledger.metrics.parameters import ParameterValue
from prledger.metrics.ranking import Ranking
from prledger.metrics.registry import METRICS
from prledger.metrics.sample import Sample

ROW_COUNT, POPULATION_SIZE, PREVALENCE, THRESHOLD = 1000, 1_000_000, 0.1, 0.2
SEPARATIONS = {"a": 1.5, "b": 1.1}  # between the classes' means, for AUROCs of 0.86 and 0.78
SCENARIOS = ("continuous", "tied", "weighted", "calibrated")
CONTRASTS = Contrast("a"), Contrast("b", "a")
PARAMETER_VALUES: dict[str, list[ParameterValue]] = {
    "max_fpr": [0.01, 0.05, 0.2],
    "top": ["1%", "5%", "20%"],
}

type Variant = tuple[str, tuple[tuple[str, ParameterValue], ...]]


def iter_variants(measures: list[str]) -> Iterator[Variant]:
    """Yield each metric with its parameters, once for each of their `PARAMETER_VALUES`."""
    for measure in measures:
        keys = list(METRICS[measure].parameters)
        if len(keys) == 1 and keys[0] in PARAMETER_VALUES:
            yield from ((measure, ((keys[0], value),)) for value in PARAMETER_VALUES[keys[0]])
        else:
            yield measure, tuple((key, 2.0 + index) for index, key in enumerate(keys))


def draw_inputs(rng: np.random.Generator, scenario: str, row_count: int) -> dict[str, MetricInput]:
    """Return each model's input. Unless `scenario` is "calibrated", the risks are too high."""
    outcome = rng.random(row_count) < PREVALENCE
    weights = rng.lognormal(0, 0.5, row_count) if scenario == "weighted" else None
    sample, shared_noise = Sample(outcome).with_weights(weights), rng.normal(size=row_count)
    inputs = {}
    for model, separation in SEPARATIONS.items():
        marker = separation * outcome + 0.8 * shared_noise + 0.6 * rng.normal(size=row_count)
        if scenario == "tied":
            marker = np.round(marker * 4) / 4
        log_odds = logit(PREVALENCE) + separation * (marker - separation / 2)
        risks = expit(log_odds + (0 if scenario == "calibrated" else 0.5))
        ranking = Ranking(sample, risks)
        inputs[model] = MetricInput(ranking, risks, True, THRESHOLD, deployment_prevalence=0.02)
    return inputs


def estimate_models(inputs: Mapping[str, MetricInput], variant: Variant) -> dict[str, Estimate]:
    """Return each model's estimate of `variant`."""
    measure, parameters = variant
    return {model: estimate_metric(measure, inputs[model], **dict(parameters)) for model in inputs}


def measure_coverage(scenario: str, variants: list[Variant], run_count: int) -> np.ndarray:
    """Return the percentage of intervals that hold the true value, by variant and contrast."""
    rng = np.random.default_rng(SCENARIOS.index(scenario))
    population = {
        model: replace(inputs, needs_influence=False)
        for model, inputs in draw_inputs(rng, scenario, POPULATION_SIZE).items()
    }
    true_values = []
    for variant in variants:
        first, second = (item.value for item in estimate_models(population, variant).values())
        scale = ROW_COUNT / POPULATION_SIZE if variant[0] == "chi_square" else 1  # it grows with n
        true_values.append((scale * first, scale * (second - first)))
    hit_counts = np.zeros((len(variants), len(CONTRASTS)))
    for _ in range(run_count):
        inputs = draw_inputs(rng, scenario, ROW_COUNT)
        units = SamplingUnits(inputs["a"].sample)
        for row, variant in enumerate(variants):
            rule = METRICS[variant[0]].interval_rule
            estimates = PairedEstimates(rule, estimate_models(inputs, variant), units)
            for column, contrast in enumerate(CONTRASTS):
                interval = estimates.compute_interval(contrast, 0.95)
                hit_counts[row, column] += interval.low <= true_values[row][column] <= interval.high
    return 100 * hit_counts / run_count


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=SCENARIOS[:3])
    parser.add_argument("--metrics", nargs="+", choices=list(METRICS), default=list(METRICS))
    options = parser.parse_args()
    variants = list(iter_variants(options.metrics))
    results = [measure_coverage(name, variants, options.runs) for name in options.scenarios]
    print("| Metric |", " | ".join(name.capitalize() for name in options.scenarios), "|")
    print("|---" * (1 + len(results)) + "|")
    for row, (measure, parameters) in enumerate(variants):
        label = ", ".join([f"`{measure}`", *(f"{key} {value}" for key, value in parameters)])
        cells = [" / ".join(f"{value:.1f}" for value in result[row]) for result in results]
        print(f"| {label} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
