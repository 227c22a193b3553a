"""How each formula of the 2×2 table enters the registry: its names and its interval's scale.

The formulas are in `confusion.py`. They need numpy, which reading a config must not import.
"""

from typing import Literal, NamedTuple

from prledger.metrics.interval_rules import Scale

NONE_SELECTED = "no row is selected"
ALL_SELECTED = "every row is selected"
NONE_OR_ALL_SELECTED = "no row, or every row, is selected"
ONE_CLASS = "the rows hold only one class"


class FormulaMetric(NamedTuple):
    """The declaration of one formula. `Metric` describes the fields that it shares.

    Attributes
    ----------
    scale
        The scale of its interval, or "wilson" if it is a proportion of rows.
    undefined_reason
        Why the formula can have no value.
    """

    name: str
    description: str
    scale: Scale | Literal["wilson"]
    best: Literal["max", "min"] | None = "max"
    undefined_reason: str = ONE_CLASS
    definition: str = ""
    is_inexact: bool = False


# fmt: off
FORMULA_METRICS: dict[str, FormulaMetric] = {
    "precision": FormulaMetric(
        "precision", "precision (positive predictive value)", "wilson", "max", NONE_SELECTED,
    ),
    "recall": FormulaMetric("recall", "recall (sensitivity)", "wilson"),
    "specificity": FormulaMetric("specificity", "specificity", "wilson"),
    "npv": FormulaMetric("NPV", "negative predictive value", "wilson", "max", ALL_SELECTED),
    "mcc": FormulaMetric(
        "MCC", "Matthews correlation coefficient", "signed", "max", NONE_OR_ALL_SELECTED,
    ),
    "f1": FormulaMetric(
        "F1", "F1 score", "logit",
        definition="the harmonic mean of {terms.precision} and {terms.recall}",
    ),
    "fscore": FormulaMetric(
        "F-score", "F-score", "logit",
        definition="the harmonic mean of {terms.precision} and {terms.recall}, with the latter "
            "weighted by the square of beta",
    ),
    "accuracy": FormulaMetric("accuracy", "accuracy", "wilson"),
    "error": FormulaMetric("error rate", "error rate", "wilson", "min"),
    "balanced_accuracy": FormulaMetric(
        "balanced accuracy", "balanced accuracy", "logit",
        definition="the mean of {terms.recall} and specificity",
    ),
    "fpr": FormulaMetric("false positive rate", "false positive rate", "wilson", "min"),
    "fnr": FormulaMetric("false negative rate", "false negative rate", "wilson", "min"),
    "false_discovery_rate": FormulaMetric(
        "false discovery rate", "false discovery rate", "wilson", "min", NONE_SELECTED,
        "one minus {terms.precision}",
    ),
    "false_omission_rate": FormulaMetric(
        "false omission rate", "false omission rate", "wilson", "min", ALL_SELECTED,
        "one minus the negative predictive value",
    ),
    "predicted_positive_rate": FormulaMetric(
        "predicted positive rate", "fraction of rows selected", "wilson", None,
    ),
    "predicted_negative_rate": FormulaMetric(
        "predicted negative rate", "fraction of rows not selected", "wilson", None,
    ),
    "positive_likelihood_ratio": FormulaMetric(
        "positive likelihood ratio", "positive likelihood ratio", "log", "max",
        "there is no false positive",
    ),
    "negative_likelihood_ratio": FormulaMetric(
        "negative likelihood ratio", "negative likelihood ratio", "log", "min",
        "there is no true negative",
    ),
    "odds_ratio": FormulaMetric(
        "diagnostic odds ratio", "diagnostic odds ratio", "log", "max",
        "there is no false positive, or no false negative",
        "the positive likelihood ratio divided by the negative one",
    ),
    "lift": FormulaMetric(
        "lift", "lift", "log", "max", NONE_SELECTED,
        "{terms.precision} divided by {terms.prevalence}",
    ),
    "kappa": FormulaMetric("Cohen's kappa", "Cohen's kappa", "signed"),
    "informedness": FormulaMetric(
        "Youden's index", "Youden's index (informedness)", "signed",
        definition="{terms.recall} plus specificity minus one",
    ),
    "markedness": FormulaMetric(
        "markedness", "markedness", "signed", "max", NONE_OR_ALL_SELECTED,
        "{terms.precision} plus the negative predictive value minus one",
    ),
    "jaccard": FormulaMetric(
        "Jaccard index", "Jaccard index", "logit",
        definition="the fraction of true positives among the rows that are positive or selected",
    ),
    "mutual_information": FormulaMetric(
        "mutual information", "mutual information of outcome and prediction, in bits", "logit",
        definition="that of the outcome and the predicted class, in bits", is_inexact=True,
    ),
    "chi_square": FormulaMetric(
        "chi-square statistic", "Pearson's chi-square statistic", "log", "max",
        NONE_OR_ALL_SELECTED,
        "the number of rows times the square of the Matthews correlation coefficient",
    ),
    "sedi": FormulaMetric(
        "SEDI", "symmetric extremal dependence index", "signed", "max",
        "a cell of the confusion table is empty", "the symmetric extremal dependence index",
        is_inexact=True,
    ),
    "roc_dist": FormulaMetric(
        "ROC distance", "distance from the ROC point to the top left corner", "log", "min",
        definition="the distance from the operating point to the top left corner of the ROC plot",
    ),
    "cost": FormulaMetric(
        "mean cost", "mean cost per row", "log", "min",
        definition="the total cost of the errors divided by the number of rows",
    ),
}
# fmt: on

# Other names that `metrics` accepts, as `metric_table` and the threshold rules do.
METRIC_ALIASES = {"sensitivity": "recall", "youden": "informedness", "topleft": "roc_dist"}
# The formulas that are counts of rows. They are in the ledger, but are not metrics.
COUNT_NAMES = ("tp", "fp", "fn", "tn")
