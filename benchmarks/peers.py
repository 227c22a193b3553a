"""Time rapidstats and scors, which have no build for Python 3.15, in a separate environment.

Usage: peers.py WORKLOAD ARRAYS.npz BUDGET_SECONDS

It prints each peer's time and result as JSON. Each builder returns, by peer, the function to time
and the function that reduces its output to one number. The reduction is not timed.
"""

import json
import sys

import numpy as np
import scors
from rapidstats import metrics

from timing import time_function

TABLE_METRICS = [
    *("tp", "fp", "precision", "tpr", "fpr"),
    *("npv", "mcc", "acc", "fbeta", "informedness"),
]
REPLICATE_COUNT = 1000
MIN_WEIGHT = 1e-300  # scors returns NaN if the top score has a weight of 0


def get_metric_values(long_table, metric):
    """Return one metric of rapidstats' long table, by descending threshold."""
    rows = long_table.filter(long_table["metric"] == metric)
    return rows.sort("threshold", descending=True)["value"].to_numpy()


def build_curve_peers(y, score):
    """Time the curve alone. Asking rapidstats for AP too would make it sort twice."""

    def compute_curve():
        return metrics.confusion_matrix_at_thresholds(y, score, metrics=["precision", "tpr"])

    def compute_ap(long_table):
        precision, recall = (get_metric_values(long_table, name) for name in ("precision", "tpr"))
        return np.diff(recall, prepend=0) @ precision

    return {"rapidstats": (compute_curve, compute_ap)}


def build_ap_peers(y, score, weight=None):
    """Time AP, with or without weights."""
    labels = y.astype(np.uint8)
    return {
        "rapidstats": (lambda: metrics.average_precision(y, score, sample_weight=weight), float),
        "scors": (lambda: scors.average_precision(labels, score, weights=weight), float),
    }


def build_table_peers(y, score):
    """Time ten metrics at every threshold."""

    def compute_table():
        return metrics.confusion_matrix_at_thresholds(y, score, metrics=TABLE_METRICS)

    return {"rapidstats": (compute_table, lambda t: get_metric_values(t, "informedness").max())}


def build_bootstrap_peers(y, score):
    """Time AP and AUROC of each resample, which scors gets as weights on rows sorted once.

    Resampling the rows, and rapidstats' `Bootstrap`, both take several times as long.
    """
    labels, row_count = y.astype(np.uint8), len(y)

    def compute_replicates():
        rng, order = np.random.default_rng(0), np.argsort(-score)
        sorted_rows, replicates = (labels[order], score[order]), []
        for _ in range(REPLICATE_COUNT):
            counts = np.bincount(rng.integers(0, row_count, row_count), minlength=row_count)
            options = {"weights": counts + MIN_WEIGHT, "order": scors.Order.DESCENDING}
            replicates.append(scors.average_precision(*sorted_rows, **options))
            replicates.append(scors.roc_auc(*sorted_rows, **options))
        return replicates

    return {"scors": (compute_replicates, np.mean)}


PEER_BUILDERS = {
    "curve": build_curve_peers,
    "ap": build_ap_peers,
    "table": build_table_peers,
    "bootstrap": build_bootstrap_peers,
}


def main():
    """Time the peers of the workload that the command line names."""
    workload, arrays_path, budget_seconds = sys.argv[1:]
    results = {}
    for peer, (function, reduce_output) in PEER_BUILDERS[workload](**np.load(arrays_path)).items():
        seconds, output = time_function(function, float(budget_seconds))
        results[peer] = seconds, float(reduce_output(output))
    print(json.dumps(results))


if __name__ == "__main__":
    main()
