"""What each measure in the ledger means, and what it is called.

The measures of the metric registry are generated. Any other kind of number is one entry in
`_DECLARED_MEASURES`.
"""

from dataclasses import replace
from typing import Any

from prledger.ledger.cohort_cells import COHORT_MEASURES
from prledger.ledger.formula_measures import customise_formula_measures
from prledger.ledger.measure_types import (
    SCRIPT_MEASURE,
    Measure,
    add_variant_names,
    generate_metric_measures,
)
from prledger.ledger.validation_measures import VALIDATION_MEASURES

_GENERATED_MEASURES = customise_formula_measures(generate_metric_measures())


def _customise_measure(key: str, **fields: Any) -> Measure:
    """Return a generated measure with other `fields`, typically its synonyms."""
    return replace(_GENERATED_MEASURES[key], **fields)


# fmt: off
_DECLARED_MEASURES: dict[str, Measure] = {
    "n_test": Measure(
        "number of rows", "count", table_label="n",
        output_names=("n",),
        manuscript_names=("n", "sample size", "number of patients", "number of participants",
            "number of subjects", "number of rows"),
    ),
    "n_positive": Measure(
        "number of positives", "count", table_label="Positives",
        output_names=("positives", "events"),
        manuscript_names=("positives", "positive", "events", "cases", "positive cases",
            "positive outcomes", "positive examples", "positive labels", "positive instances",
            "positive samples", "outcome events", "outcomes", "true cases", "outcome positive",
            "number of events", "number of positives", "number of cases", "minority class",
            "positive class", "positive label"),
    ),
    "n_negative": Measure(
        "number of negatives", "count",
        output_names=("negatives", "non events"),
        manuscript_names=("negatives", "negative", "controls", "non events", "non cases",
            "negative cases", "negative examples", "event free", "non case", "negative class"),
    ),
    "prevalence": Measure(
        "prevalence", table_label="Prevalence", has_reference_limits=True, is_result=True,
        output_names=("prevalence",),
        manuscript_names=("prevalence", "event rate", "outcome rate", "base rate",
            "proportion of positives", "positive rate", "positive fraction", "event fraction",
            "positive class prior", "class prior", "proportion of events", "incidence of outcome",
            "positive class rate", "share of positives", "outcome frequency", "event frequency",
            "background risk", "baseline prevalence"),
    ),
    "n_clusters": Measure(
        "number of independent clusters", "count",
        output_names=("clusters",),
        manuscript_names=("clusters", "independent clusters"),
    ),
    "n_dropped": Measure(
        "number of incomplete or unmatched rows left out", "count", "source",
        output_names=("incomplete rows", "incomplete or unmatched rows",
            "patients with incomplete data"),
        manuscript_names=("incomplete rows", "dropped rows", "patients with incomplete data"),
    ),
    "n_read": Measure(
        "number of rows before any was left out", "count", "source",
        output_names=("rows read", "patients in the source data"),
        manuscript_names=("rows read", "patients in the source data"),
    ),
    "n_censored": Measure(
        "number of rows censored before the horizon", "count",
        output_names=("censored",),
        manuscript_names=("censored",),
    ),
    "n_competing": Measure(
        "number of rows with a competing event by the horizon", "count",
        output_names=("competing",),
        manuscript_names=("competing events", "competing event", "competing"),
    ),
    "horizon": Measure(
        "time at which the outcome is judged", "setting", "re-derived",
        output_names=("horizon",),
        manuscript_names=("horizon",),
    ),
    "n_folds": Measure("number of cross-validation folds", "count"),
    "fold_variance_factor": Measure(
        "multiplier of the variance of results that pool the folds", "real", "re-derived",
    ),
    "ap": _customise_measure(
        "ap",
        output_names=("AP", "average precision", "AUPRC", "AUPR", "PR AUC", "AUC PR", "PRAUC",
            "AUC"),
        manuscript_names=("AP", "average precision", "AUPRC", "AUPR", "PR AUC", "AUC PR", "AUCPR",
            "area under the pr curve", "area under the precision recall curve",
            "areas under the pr curve", "areas under the precision recall curve"),
    ),
    "auroc": _customise_measure(
        "auroc",
        output_names=("AUROC", "ROC AUC", "AUC ROC", "C statistic", "C index", "AUC"),
        manuscript_names=("AUROC", "AUC", "ROC AUC", "AUC ROC", "c statistic", "c index",
            "concordance statistic", "concordance index", "area under the curve",
            "areas under the curve", "ROC area", "area under the roc", "area under the roc curve",
            "areas under the roc", "areas under the roc curve",
            "area under the receiver operating characteristic",
            "area under the receiver operating characteristic curve",
            "areas under the receiver operating characteristic",
            "areas under the receiver operating characteristic curve",
            "area under the receiver operator characteristic",
            "area under the receiver operator characteristic curve",
            "areas under the receiver operator characteristic",
            "areas under the receiver operator characteristic curve", "concordance"),
    ),
    "ap_macro": _customise_measure(
        "ap_macro",
        output_names=("macro AP",),
        manuscript_names=("macro AP", "macro average precision", "macro averaged AP", "macro AUPRC",
            "mAP", "macro averaged average precision", "macro averaged AUPRC",
            "mean average precision"),
    ),
    "ap_micro": _customise_measure(
        "ap_micro",
        output_names=("micro AP",),
        manuscript_names=("micro AP", "micro average precision", "micro averaged AP", "micro AUPRC",
            "micro averaged average precision", "micro averaged AUPRC"),
    ),
    "auroc_macro": _customise_measure(
        "auroc_macro", description="mean of the tasks' AUROC",
        output_names=("macro AUROC", "macro C statistic"),
        manuscript_names=("macro AUROC", "macro C statistic", "macro AUC", "macro averaged AUROC",
            "macro averaged AUC", "mean AUROC", "mean AUC"),
    ),
    "auroc_micro": _customise_measure(
        "auroc_micro", description="AUROC of all tasks' rows pooled",
        output_names=("micro AUROC", "micro C statistic"),
        manuscript_names=("micro AUROC", "micro C statistic", "micro AUC", "micro averaged AUROC",
            "micro averaged AUC"),
    ),
    "n_tasks": Measure(
        "number of tasks", "count",
        output_names=("tasks",),
        manuscript_names=("tasks",),
    ),
    "n_tasks_averaged": Measure(
        "number of tasks in the macro mean", "count",
        output_names=("tasks",),
    ),
    "rows_independent": Measure(
        "1 if the level is one cluster, whose rows are the independent units", "count",
        "re-derived",
    ),
    "rank": Measure("rank by the headline metric", "count", "re-derived"),
    "omitted_from_macro": Measure(
        "1 if the task is omitted from the macro mean", "count", "re-derived",
    ),
    "n_per_task": Measure(
        "number of rows in a task", "count", table_label="n per task",
        output_names=("n",),
    ),
    "n_repeats": Measure(
        "number of repeats", "count",
        output_names=("repeats",),
        manuscript_names=("repeats", "seeds", "runs", "random seeds"),
    ),
    "n_imputations": Measure(
        "number of imputations", "count",
        output_names=("imputations",),
        manuscript_names=("imputations", "imputed data sets", "imputed datasets"),
    ),
    "coverage": Measure(
        "share of rows scored", table_label="Coverage",
        output_names=("coverage",),
        manuscript_names=("coverage",),
    ),
    "ap_covered": Measure(
        "average precision on the scored rows", table_label="AP on scored rows",
        output_names=("AP on scored rows",),
        manuscript_names=("AP on scored rows", "AP on covered rows"),
    ),
    "auroc_covered": Measure(
        "AUROC on the scored rows", table_label="AUROC on scored rows",
        output_names=("AUROC on scored rows", "C statistic on scored rows"),
        manuscript_names=("AUROC on scored rows", "AUROC on covered rows",
            "C statistic on scored rows"),
    ),
    "pr_area_trapezoid": Measure(
        "trapezoidal PR area (only for reconciling with published values)",
        manuscript_names=("trapezoidal area", "trapezoidal AUPRC", "trapezoid"),
    ),
    "sensitivity_of_rule": Measure(
        "sensitivity of a yes/no rule", output_names=("sensitivity",),
    ),
    "specificity_of_rule": Measure(
        "specificity of a yes/no rule", output_names=("specificity",),
    ),
    "mean_pr_curve_area": Measure("area under the imputations' mean precision–recall curve"),
    "mean_roc_curve_area": Measure("area under the imputations' mean ROC curve"),
    "pr_area_interpolated": Measure(
        "non-linearly interpolated PR area", "proportion", "re-derived", is_inexact=True,
        manuscript_names=("interpolation", "interpolated area", "interpolated PR area",
            "interpolated precision recall area", "interpolated AUPRC",
            "interpolated area under the PR curve",
            "interpolated area under the precision recall curve"),
    ),
    "distinct_scores": Measure(
        "number of distinct scores", "count",
        manuscript_names=("distinct scores", "unique scores", "distinct values",
            "distinct predicted probabilities", "unique predicted probabilities",
            "distinct risk scores", "distinct score values", "distinct risks", "unique values",
            "unique risk scores", "distinct predictions", "different predicted values",
            "unique risk values", "distinct risk values"),
    ),
    "ap_fold_mean": _customise_measure(
        "ap_fold_mean",
        output_names=("mean AP across folds", "mean of folds"),
        manuscript_names=("mean AP across folds", "mean of folds", "mean AP",
            "mean average precision across folds"),
    ),
    "ap_fold_sd": _customise_measure(
        "ap_fold_sd", description="sample standard deviation of the folds' average precision",
        output_names=("SD", "SD across folds"),
        manuscript_names=("SD across folds", "SD of AP across folds",
            "standard deviation across folds"),
    ),
    "brier": _customise_measure(
        "brier",
        output_names=("Brier", "Brier score"),
        manuscript_names=("Brier score", "Brier", "Brier loss"),
    ),
    "scaled_brier": _customise_measure(
        "scaled_brier",
        output_names=("scaled Brier score", "scaled Brier"),
        manuscript_names=("scaled Brier score", "scaled Brier", "Brier skill score",
            "index of prediction accuracy"),
    ),
    "ici": _customise_measure(
        "ici",
        output_names=("ICI", "integrated calibration index"),
        manuscript_names=("ICI", "integrated calibration index", "Eavg"),
    ),
    # A percentage after these names is their parameter, and so not a typed result.
    "recall_at_fpr": _customise_measure(
        "recall_at_fpr", is_result=False,
        manuscript_names=("recall at FPR", "sensitivity at FPR", "TPR at FPR", "recall at an FPR",
            "sensitivity at an FPR", "TPR at an FPR"),
    ),
    "precision_at_k": _customise_measure(
        "precision_at_k", is_result=False,
        manuscript_names=("precision at top", "precision at the top", "precision in the top",
            "precision among the top", "precision at k", "top k precision", "PPV in the top",
            "P@", "precision@"),
    ),
    "enrichment": _customise_measure(
        "enrichment", is_result=False,
        manuscript_names=("enrichment", "enrichment factor", "EF@", "enrichment@"),
    ),
    "oe": _customise_measure(
        "oe",
        output_names=("observed/expected", "O/E"),
        manuscript_names=("O/E", "O:E", "O/E ratio", "O:E ratio", "observed/expected",
            "observed/expected ratio", "observed to expected ratio", "observed over expected",
            "ratio of observed to expected", "observed to expected", "observed:expected ratio"),
    ),
    "calibration_intercept": _customise_measure(
        "calibration_intercept", has_reference_limits=True, is_result=False,
        output_names=("intercept",),
        manuscript_names=("calibration intercept", "calibration in the large"),
    ),
    "calibration_slope": _customise_measure(
        "calibration_slope", has_reference_limits=True,
        output_names=("slope",),
        manuscript_names=("calibration slope",),
    ),
    "calibration_excluded": Measure(
        "number of risks at exactly zero or one", "count",
        manuscript_names=("excluded from calibration", "dropped from calibration"),
    ),
    "calibration_contradicted": Measure(
        "number of risks at zero or one with the opposite outcome", "count",
        output_names=("contradicted",),
    ),
    "calibration_clip": Measure(
        "bound that risks are clipped to for the calibration fits", "setting", "re-derived",
        output_names=("bound",),
    ),
    "threshold": Measure(
        "threshold", "threshold", "re-derived", table_label="Threshold", at_threshold=True,
        output_names=("threshold", "cutoff"),
        manuscript_names=("threshold", "cutoff", "cut off", "cut point", "cutpoint",
            "decision threshold", "risk threshold", "probability threshold", "probability cutoff",
            "probability cut off", "operating threshold", "threshold probability",
            "classification threshold", "τ", "thresholding", "thresholded", "selected threshold",
            "selected cutoff", "selected cut off", "decision boundary", "operating point"),
    ),
    "selected": Measure(
        "number of rows selected", "count", table_label="Selected", at_threshold=True,
        output_names=("selected", "selection"),
        manuscript_names=("selected", "flagged", "flags", "flag", "flagging", "selects", "refer",
            "referring", "referred", "referrals", "alerts", "classified as positive",
            "classified as high risk", "positive predictions", "predicted positives",
            "screened positive", "above threshold", "tested positive", "predicted positive"),
    ),
    "selected_clusters": Measure("number of clusters with a selected row", "count"),
    "tp": Measure(
        "true positives", "count", table_label="True positives", at_threshold=True,
        output_names=("true positives",),
        manuscript_names=("true positive", "TP"),
    ),
    "fp": Measure(
        "false positives", "count", table_label="False positives", at_threshold=True,
        output_names=("false positives",),
        manuscript_names=("false positive", "FP", "false alarm", "false alert",
            "false positive result", "wrongly flagged", "falsely flagged", "incorrectly flagged",
            "type I error", "unnecessary referral", "misclassified as high risk"),
    ),
    "fn": Measure(
        "false negatives", "count", table_label="False negatives", at_threshold=True,
        output_names=("false negatives",),
        manuscript_names=("false negative", "FN", "false negative result", "type II error",
            "missed case", "missed event"),
    ),
    "tn": Measure(
        "true negatives", "count", table_label="True negatives", at_threshold=True,
        output_names=("true negatives",),
        manuscript_names=("true negative", "TN"),
    ),
    "precision": _customise_measure(
        "precision", is_result=True, proportion_counts=("tp", "fp"),
        output_names=("precision", "PPV", "positive predictive value"),
        manuscript_names=("precision", "PPV", "positive predictive value"),
    ),
    "recall": _customise_measure(
        "recall", is_result=True, proportion_counts=("tp", "fn"),
        output_names=("recall", "sensitivity", "true positive rate"),
        manuscript_names=("recall", "sensitivity", "sensitivities", "true positive rate", "TPR",
            "sensitive", "detection rate", "sens", "sens.", "hit rate"),
    ),
    "specificity": _customise_measure(
        "specificity", is_result=True, proportion_counts=("tn", "fp"),
        output_names=("specificity",),
        manuscript_names=("specificity", "specificities", "true negative rate", "TNR", "specific",
            "spec", "spec.", "Sp"),
    ),
    "npv": _customise_measure(
        "npv", is_result=True, proportion_counts=("tn", "fn"),
        output_names=("NPV", "negative predictive value"),
        manuscript_names=("NPV", "negative predictive value"),
    ),
    "mcc": _customise_measure(
        "mcc", is_result=True,
        output_names=("MCC",),
        manuscript_names=("MCC", "Matthews correlation coefficient", "Matthews correlation",
            "Matthews coefficient", "phi coefficient"),
    ),
    "net_benefit": _customise_measure(
        "net_benefit",
        output_names=("net benefit",),
        manuscript_names=("net benefit",),
    ),
    "treat_all_net_benefit": Measure(
        "net benefit of treating all", "real", table_label="Net benefit of treating all",
        output_names=("net benefit of treating all",),
        manuscript_names=("treat all", "treating all", "treating everyone",
            "net benefit of treating all"),
    ),
    "decision_threshold": Measure(
        "shared threshold probability", "setting", "re-derived",
        output_names=("threshold probability",),
    ),
    "projected_precision": _customise_measure(
        "projected_precision", is_result=False,
        manuscript_names=("projected precision", "projected PPV"),
        output_names=("projected precision", "projected PPV"),
    ),
    "requirement": Measure(
        "value that the threshold rule requires", "setting", "re-derived",
        output_names=("required precision", "required recall", "required specificity", "budget",
            "required PPV", "required sensitivity"),
        manuscript_names=("required precision", "required recall", "required sensitivity",
            "required PPV", "required specificity", "selection budget", "sensitivity target",
            "sensitivity requirement", "recall target", "recall requirement", "precision target",
            "precision requirement", "specificity target", "specificity requirement",
            "target sensitivity", "target recall", "target precision",
            "minimum validation sensitivity", "minimum validation recall", "minimum sensitivity",
            "minimum recall", "minimum precision", "recall floor", "sensitivity floor",
            "precision floor", "recall constraint", "sensitivity constraint"),
    ),
    "requirement_met": Measure("flag that the requirement holds (1 yes, 0 no)", "count"),
    "all_negative_accuracy": Measure(
        "accuracy of calling every row negative",
        manuscript_names=("all negative accuracy", "accuracy of calling everything negative",
            "majority class accuracy"),
    ),
    "deployment_prevalence": Measure(
        "declared deployment prevalence", "setting", "re-derived",
        output_names=("deployment prevalence",),
        manuscript_names=("deployment prevalence",),
    ),
    "beta": Measure(
        "weight of recall in the F-score", "setting", "re-derived",
        output_names=("beta",),
        manuscript_names=("beta of the F score",),
    ),
    "cost_fp": Measure(
        "cost of a false positive", "setting", "re-derived",
        output_names=("false-positive cost",),
        manuscript_names=("false positive cost",),
    ),
    "cost_fn": Measure(
        "cost of a false negative", "setting", "re-derived",
        output_names=("false-negative cost",),
        manuscript_names=("false negative cost",),
    ),
    "confidence_percent": Measure("confidence level, in percent", "setting", "re-derived"),
    "bootstrap_replicates": Measure(
        "number of bootstrap replicates", "count", "re-derived",
        output_names=("bootstrap replicates",),
        manuscript_names=("bootstrap replicates", "bootstrap resamples", "bootstrap samples"),
    ),
    "bootstrap_one_class": Measure(
        "number of replicates with one class", "count", "re-derived",
        output_names=("bootstrap replicates had one class",),
    ),
    **VALIDATION_MEASURES,
    SCRIPT_MEASURE: Measure("value", "real", "script"),
    "ids_restart": Measure("declaration that ids restart in each file", "count", "re-derived"),
    "clusters_recur": Measure("declaration that clusters recur across sets", "count", "re-derived"),
    "coef": Measure(
        "logistic coefficient", "coefficient", "source",
        output_names=("coefficient",),
        manuscript_names=("coefficient", "regression coefficient", "log odds", "linear predictor",
            "β", "learned weight", "log odds ratio", "logit", "logit(p)", "bias term"),
    ),
    "or": Measure(
        "odds ratio", "coefficient", "source",
        output_names=("odds ratio",),
        manuscript_names=("odds ratio", "adjusted odds ratio", "aOR", "adjusted aOR",
            "multivariable odds ratio"),
    ),
    "reference_level": Measure("flag of the reference level", "count", "re-derived"),
    "robust_errors": Measure("flag that standard errors are robust", "count", "re-derived"),
}
# fmt: on

MEASURES: dict[str, Measure] = add_variant_names(
    _DECLARED_MEASURES
    | COHORT_MEASURES
    | {key: value for key, value in _GENERATED_MEASURES.items() if key not in _DECLARED_MEASURES}
)
