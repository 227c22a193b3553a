"""The measures that a public release may contain, by what each can reveal about single rows.

This is an allowlist, and deliberately not derived from the metric registry. A measure that is
absent is withheld, because a metric such as precision among the top three rows gives away their
outcomes. To release a new measure, decide which set describes it and add it there.
"""

from prledger.ledger.cohort_cells import COHORT_MEASURES
from prledger.ledger.measures import MEASURES

MIN_COUNT = 5

# Summaries of all the rows of a group. They are withheld when the group has a small class.
SUMMARIES = frozenset({
    "all_negative_accuracy", "ap", "ap_covered", "ap_fold_mean", "ap_fold_sd", "auroc",
    "auroc_fold_mean", "auroc_fold_sd", "brier", "calibration_intercept", "calibration_slope",
    "coef", "coverage", "oe", "pr_area_interpolated", "pr_area_trapezoid", "prevalence",
    "auroc_covered", "fold_variance_factor", "treat_all_net_benefit", "scaled_brier", "ici",
    "mean_pr_curve_area", "mean_roc_curve_area", "or",
})  # fmt: skip

# Summaries of all tasks. They are withheld when any task is.
TASK_SUMMARIES = frozenset({
    "n_tasks_averaged",
    *(
        f"{measure}_{average}"
        for measure in (
            "ap", "auroc", "brier", "calibration_intercept", "calibration_slope", "oe",
            "scaled_brier", "ici",
        )
        for average in ("macro", "micro")
    ),
})  # fmt: skip

# The sizes of a data set with tasks that say nothing about any one task.
DATASET_SIZES = frozenset({"n_clusters", "n_tasks", "n_test"})

# Counts of things other than people, and flags. These may be small.
OTHER_COUNTS = frozenset({
    "bootstrap_one_class", "bootstrap_replicates", "clusters_recur", "distinct_scores",
    "ids_restart", "n_folds", "n_repeats", "n_tasks", "omitted_from_macro", "requirement_met",
    "reference_level", "robust_errors",
    "n_imputations", "rows_independent", "rank",
})  # fmt: skip

# The cells of two tables. A small cell withholds every result that is computed from its table.
CLASS_COUNTS = ("n_positive", "n_negative")
CONFUSION_COUNTS = ("tp", "fp", "fn", "tn")

# Counts of people outside those tables. Each is withheld if it is small.
PERSON_COUNTS = frozenset({
    "calibration_contradicted", "calibration_excluded", "n_censored", "n_clusters", "n_dropped",
    "n_competing", "n_per_task", "n_read", "selected_clusters",
})  # fmt: skip

# Results that depend on which rows a model selects at a reported threshold.
THRESHOLD_RESULTS = frozenset({
    *CONFUSION_COUNTS, "mcc", "net_benefit", "npv", "precision", "projected_precision", "recall",
    "requirement_met", "selected", "selected_clusters", "specificity",
    "accuracy", "balanced_accuracy", "chi_square", "cost", "error", "f1", "false_discovery_rate",
    "false_omission_rate", "fnr", "fpr", "fscore", "informedness", "jaccard", "kappa", "lift",
    "markedness", "mutual_information", "negative_likelihood_ratio", "odds_ratio",
    "positive_likelihood_ratio", "predicted_negative_rate", "predicted_positive_rate", "roc_dist",
    "sedi",
})  # fmt: skip

# Beside the same summaries of all rows, these give away the outcomes of a few unscored rows.
SCORED_ROW_SUMMARIES = frozenset({"ap_covered", "auroc_covered"})

# The totals from which subtraction would give a small count.
REVEALING_TOTALS = {
    "n_dropped": ("n_read",),
    "n_censored": ("n_test", "n_per_task", "n_read", "selected", "chi_square"),
}

# The results of an internal validation. `validated.py` withholds each with its apparent value.
VALIDATION_RESULTS = frozenset({
    "n_validation_failed", "n_validation_folds", "n_validation_repeats", "n_validation_resamples",
    "n_validation_undefined", "validation_variance_factor",
    *(
        measure + suffix
        for measure in SUMMARIES | THRESHOLD_RESULTS
        for suffix in ("_validated", "_optimism")
        if measure + suffix in MEASURES
    ),
})  # fmt: skip

RELEASABLE_MEASURES = frozenset({
    *COHORT_MEASURES,
    "n_test", "threshold", *CLASS_COUNTS, *OTHER_COUNTS, *PERSON_COUNTS, *SUMMARIES,
    *TASK_SUMMARIES, *THRESHOLD_RESULTS, *VALIDATION_RESULTS,
})  # fmt: skip


def is_setting(measure: str) -> bool:
    """Return whether `measure` is a value from the config, which tells nothing about the rows."""
    return MEASURES[measure].kind == "setting"


def is_releasable(measure: str) -> bool:
    """Return whether a public release has a disclosure rule for `measure`."""
    return measure in RELEASABLE_MEASURES or is_setting(measure)


def is_threshold_result(measure: str) -> bool:
    """Return whether `measure` depends on which rows a model selects."""
    return measure.removesuffix("_validated").removesuffix("_optimism") in THRESHOLD_RESULTS
