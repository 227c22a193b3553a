"""The measures that describe an internal validation. Its results are variants of the metrics."""

from prledger.ledger.measure_types import Measure

# fmt: off
VALIDATION_MEASURES: dict[str, Measure] = {
    "n_validation_resamples": Measure(
        "number of bootstrap samples or folds of the internal validation", "count", "re-derived",
        output_names=("bootstrap samples", "resamples"),
        manuscript_names=("bootstrap samples", "bootstrap replicates", "bootstrap resamples",
            "resamples"),
    ),
    "n_validation_failed": Measure(
        "number of resamples that were left out because a fit failed", "count", "re-derived",
        output_names=("failed fits",),
        manuscript_names=("failed to converge", "did not converge", "failed fits"),
    ),
    "n_validation_undefined": Measure(
        "number of further bootstrap samples that lack a value", "count", "re-derived",
    ),
    "n_validation_folds": Measure(
        "number of folds in one repeat of the cross-validation", "count", "re-derived",
        output_names=("folds",),
        manuscript_names=("folds", "fold cross validation"),
    ),
    "n_validation_repeats": Measure(
        "number of repeats of the cross-validation", "count", "re-derived",
        output_names=("repeats",),
        manuscript_names=("repeats", "repetitions"),
    ),
    "validation_variance_factor": Measure(
        "factor on the variance of cross-validated results", "real", "re-derived",
    ),
}
# fmt: on
