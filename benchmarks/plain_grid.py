"""The baseline for a grid: a loop that computes metrics for each model, task and repeat.

Usage: plain_grid.py PREDICTIONS.csv METRIC_COUNT
"""

import sys

import pandas as pd
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score, roc_curve

KEYS = ["method", "assay", "seed"]


def compute_recall_at_fpr(y, p):
    """Return the highest recall at an FPR of at most 0.05."""
    fpr, recall, _ = roc_curve(y, p)
    return recall[fpr <= 0.05].max()


METRICS = {
    "ap": average_precision_score,
    "auroc": roc_auc_score,
    "f1": lambda y, p: f1_score(y, p >= 0.3),
    "partial_auroc": lambda y, p: roc_auc_score(y, p, max_fpr=0.1),
    "recall_at_fpr": compute_recall_at_fpr,
}
names = list(METRICS)[: int(sys.argv[2])]
results = pd.DataFrame(
    (
        (*group, *(METRICS[name](rows.y, rows.p) for name in names))
        for group, rows in pd.read_csv(sys.argv[1]).groupby(KEYS)
    ),
    columns=[*KEYS, *names],
)
for model, ap in results.groupby("method")["ap"].mean().items():
    print(model, ap)
