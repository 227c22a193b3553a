"""The synonyms of the metrics of the 2×2 table that `measure_table.py` does not declare."""

from dataclasses import replace

from prledger.ledger.measure_types import Measure
from prledger.metrics.formula_metrics import FORMULA_METRICS

# What a manuscript may call each, besides its name. A bare "odds ratio", "cost", "error" or "FDR"
# usually means something else.
# fmt: off
_MANUSCRIPT_SYNONYMS = {
    "f1": ("F1 score", "F1 measure", "F 1 score", "F score", "F measure", "Dice coefficient"),
    "fscore": ("F measure", "F beta", "F beta score", "Fβ", "Fβ score"),
    "accuracy": ("accuracies", "overall accuracy", "classification accuracy", "acc", "acc."),
    "error": ("misclassification rate", "classification error", "misclassification error"),
    "balanced_accuracy": ("balanced accuracies", "balanced acc", "BACC"),
    "fpr": ("FPR", "false alarm rate", "fall out"),
    "fnr": ("FNR", "miss rate"),
    "predicted_positive_rate": ("selection rate", "alert rate", "referral rate"),
    "positive_likelihood_ratio": ("LR+", "PLR", "positive LR", "likelihood ratio positive"),
    "negative_likelihood_ratio": ("LR−", "NLR", "negative LR", "likelihood ratio negative"),
    "odds_ratio": ("DOR",),
    "kappa": ("kappa", "κ", "Cohen’s kappa", "Cohen kappa"),
    "informedness": ("informedness", "Youden index", "Youden’s index", "Youden's J", "Youden’s J"),
    "jaccard": ("Jaccard", "IoU", "intersection over union", "critical success index"),
    "sedi": ("symmetric extremal dependence index",),
    "cost": ("expected cost", "misclassification cost"),
}
# fmt: on


def customise_formula_measures(measures: dict[str, Measure]) -> dict[str, Measure]:
    """Return the generated `measures`, with the synonyms of the formulas and of their means.

    None is marked `is_result`, since a model's label may state a setting such as "kappa 0.5".
    """
    customised = dict(measures)
    for key, declaration in FORMULA_METRICS.items():
        names = (declaration.name, *_MANUSCRIPT_SYNONYMS.get(key, ()))
        customised[key] = replace(
            measures[key],
            manuscript_names=names,
            has_reference_limits=declaration.scale == "wilson",
            is_result=False,
        )
        for average in ("macro", "micro"):
            prefixes = average, f"{average} averaged"
            customised[f"{key}_{average}"] = replace(
                measures[f"{key}_{average}"],
                manuscript_names=tuple(f"{prefix} {name}" for prefix in prefixes for name in names),
            )
    return customised
