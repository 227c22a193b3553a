"""A reference implementation of the threshold metrics, in exact fractions."""

import math
from fractions import Fraction

import numpy as np

REFERENCE_PARAMETERS = {"beta": 2, "cost_fp": 0.1, "cost_fn": 0.3}  # fixed in the formulas below


def compute_exact_metrics(tp, fp, fn, tn, threshold):
    """Evaluate the textbook formulas. Roots and logarithms are taken last."""
    tp, fp, fn, tn = map(Fraction, (tp, fp, fn, tn))
    n = tp + fp + fn + tn
    tpr, fpr = tp / (tp + fn), fp / (fp + tn)
    selection_rate, prevalence = (tp + fp) / n, (tp + fn) / n
    chance_agreement = selection_rate * prevalence + (1 - selection_rate) * (1 - prevalence)
    # Each count, with its expected fraction under independence.
    counts = [
        (tp, selection_rate * prevalence),
        (fp, selection_rate * (1 - prevalence)),
        (fn, (1 - selection_rate) * prevalence),
        (tn, (1 - selection_rate) * (1 - prevalence)),
    ]
    risk = Fraction(str(threshold)) if 0 <= threshold < 1 else 1

    def compute_chi_square():
        return sum((count - n * fraction) ** 2 / (n * fraction) for count, fraction in counts)

    def compute_mutual_information():
        factors = ((count / n / fraction) ** int(count) for count, fraction in counts if count)
        return math.log2(math.prod(factors)) / n

    formulas = {
        "error": lambda: (fp + fn) / n,
        "accuracy": lambda: 1 - (fp + fn) / n,
        "specificity": lambda: 1 - fpr,
        "sensitivity": lambda: tpr,
        "precision": lambda: tp / (tp + fp),
        "npv": lambda: tn / (tn + fn),
        "balanced_accuracy": lambda: (tpr + 1 - fpr) / 2,
        "fscore": lambda: 5 * tp / (5 * tp + 4 * fn + fp),
        "mcc": lambda: math.copysign(math.sqrt(compute_chi_square() / n), tpr - fpr),
        "kappa": lambda: ((tp + tn) / n - chance_agreement) / (1 - chance_agreement),
        "informedness": lambda: tpr - fpr,
        "markedness": lambda: tp / (tp + fp) + tn / (tn + fn) - 1,
        "fpr": lambda: fpr,
        "fnr": lambda: 1 - tpr,
        "false_discovery_rate": lambda: fp / (tp + fp),
        "false_omission_rate": lambda: fn / (tn + fn),
        "predicted_positive_rate": lambda: selection_rate,
        "predicted_negative_rate": lambda: 1 - selection_rate,
        "lift": lambda: tpr / selection_rate,
        "odds_ratio": lambda: (tp * tn) / (fp * fn),
        "positive_likelihood_ratio": lambda: tpr / fpr,
        "negative_likelihood_ratio": lambda: (1 - tpr) / (1 - fpr),
        "jaccard": lambda: tp / (n - tn),
        "mutual_information": compute_mutual_information,
        "chi_square": compute_chi_square,
        "sedi": lambda: (
            math.log(fpr * (1 - tpr) / (tpr * (1 - fpr)))
            / math.log(fpr * tpr * (1 - fpr) * (1 - tpr))
        ),
        "roc_dist": lambda: math.sqrt(fpr**2 + (1 - tpr) ** 2),
        "net_benefit": lambda: tp / n - fp / n * risk / (1 - risk),
        "cost": lambda: (fp + 3 * fn) / 10 / n,
    }
    values = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
    for name, formula in formulas.items():
        try:
            values[name] = formula()
        except ZeroDivisionError, ValueError:
            values[name] = math.nan
    return values


def tabulate_exact_metrics(y, score, sign):
    """Return one dict of metrics per cutoff, from rank 0 to n, by counting at each cutoff."""
    rows = []
    for threshold in [sign * math.inf, *sorted(set(score.tolist()), reverse=sign > 0)]:
        is_selected = sign * score >= sign * threshold
        counts = [
            int(np.sum(prediction & outcome))
            for prediction in (is_selected, ~is_selected)
            for outcome in (y, ~y)
        ]
        metrics = compute_exact_metrics(*counts, threshold if sign > 0 else -1)
        rows.append(metrics | {"score": threshold, "rank": int(is_selected.sum())})
    return rows
