"""Time Harrell's bootstrap against a scikit-learn loop that computes the same statistics."""

import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.optimize import newton
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from development_studies import load_study
from prledger.fit.models import build_design_matrix
from prledger.internal_validation.engine import validate_models
from prledger.internal_validation.resamples import iter_resamples
from reporting import format_duration, format_ratio_and_target, print_header, print_row

REPLICATE_COUNT, ROW_COUNT, TARGET_RATIO = 500, 2188, 10
# Eight binary predictors, about as frequent and as strong as in a trial of myocardial infarction.
FREQUENCIES = (0.38, 0.75, 0.015, 0.49, 0.14, 0.1, 0.33, 0.61)
INTERCEPT, COEFFICIENTS = -4.5, (1.6, -0.6, 2.4, 0.8, 0.1, 1.2, 0.6, 0.3)


def write_cohort(path, *, is_continuous):
    """Write a cohort, and return its predictors' names. With `is_continuous`, no rows are equal."""
    stream = np.random.RandomState(0)
    features = (stream.rand(ROW_COUNT, len(FREQUENCIES)) < FREQUENCIES).astype(float)
    if is_continuous:
        features[:, 0] = stream.normal(0.38, 0.5, ROW_COUNT)
    outcome = stream.rand(ROW_COUNT) < expit(INTERCEPT + features @ COEFFICIENTS)
    names = [f"x{index}" for index in range(len(FREQUENCIES))]
    header = ",".join(["y", *names])
    np.savetxt(path, np.c_[outcome, features], "%.8g", ",", header=header, comments="")
    return names


def fit_sklearn(features, outcome):
    """Fit without a penalty, by the solver that is fastest on such data."""
    return LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-6).fit(features, outcome)


def compute_sklearn_statistics(outcome, risks, thresholds):
    """Return the statistics that prledger validates by default, by measure and threshold."""
    logits, prevalence = logit(risks), outcome.mean()
    brier = brier_score_loss(outcome, risks)
    values = {
        "ap": average_precision_score(outcome, risks),
        "auroc": roc_auc_score(outcome, risks),
        "brier": brier,
        "scaled_brier": 1 - brier / (prevalence * (1 - prevalence)),
        "oe": prevalence / risks.mean(),
        "calibration_intercept": newton(lambda a: expit(a + logits).mean() - prevalence, 0.0),
        "calibration_slope": fit_sklearn(logits[:, None], outcome).coef_[0, 0],
    }
    return {(measure, None): value for measure, value in values.items()} | {
        ("net_benefit", at): np.mean((risks >= at) * np.where(outcome, 1, -at / (1 - at)))
        for at in thresholds
    }


def estimate_sklearn_optimism(features, outcome, samples, thresholds):
    """Return each statistic's mean optimism over `samples`, which lists the drawn rows."""
    differences = {}
    for rows in samples:
        risks = fit_sklearn(features[rows], outcome[rows]).predict_proba(features)[:, 1]
        original = compute_sklearn_statistics(outcome, risks, thresholds)
        for key, value in compute_sklearn_statistics(
            outcome[rows], risks[rows], thresholds
        ).items():
            differences.setdefault(key, []).append(value - original[key])
    return {key: np.mean(values) for key, values in differences.items()}


def measure_cpu_time(function, *arguments):
    """Return the CPU time of one call with one BLAS thread, and its result."""
    with threadpool_limits(1):
        start = time.process_time()
        result = function(*arguments)
        return time.process_time() - start, result


def compare_on_cohort(label, path, outcome_column, feature_columns):
    """Print one row of the table, after verifying that both ways give the same optimism."""
    options = {"method": "bootstrap", "replicates": REPLICATE_COUNT}
    study = load_study(path, outcome_column, {"model": feature_columns}, options)
    config, training, coefficients = study
    seconds, result = measure_cpu_time(validate_models, *study)
    terms = build_design_matrix(training, feature_columns, coefficients.levels)
    features, outcome = np.column_stack(list(terms.values())[1:]), training.table.outcome
    failed_indices = {failure.index for failure in result.record.failures}
    samples = [
        np.repeat(np.arange(len(outcome)), resample.counts)
        for index, resample in enumerate(iter_resamples(config, training))
        if index not in failed_indices
    ]
    peer_seconds, expected = measure_cpu_time(
        estimate_sklearn_optimism, features, outcome, samples, config.shared_thresholds
    )
    optimism = {
        (series.measure, series.at): np.mean(series.list_differences())
        for series in result.record.series
    }
    assert optimism.keys() == expected.keys()
    largest_error = max(abs(optimism[key] - expected[key]) for key in expected)
    assert largest_error < 1e-3, largest_error
    durations = format_duration(seconds), format_duration(peer_seconds)
    ratio_cells = format_ratio_and_target(peer_seconds / seconds, TARGET_RATIO)
    print_row(label, *durations, *ratio_cells, f"{largest_error:.0e}")


def benchmark_optimism(path=None, columns=None):
    """Run on the CSV at `path`, with the outcome first in `columns`, or on generated data."""
    print_header(
        f"{REPLICATE_COUNT} replicates, CPU time", "prledger", "scikit-learn", "Ratio", "Target",
        "Largest difference",
    )  # fmt: skip
    if path:
        compare_on_cohort(Path(path).name, path, columns[0], columns[1:])
        return
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "cohort.csv")
        for label, is_continuous in (
            ("8 binary predictors", False),
            ("1 continuous, 7 binary", True),
        ):
            compare_on_cohort(label, path, "y", write_cohort(path, is_continuous=is_continuous))
