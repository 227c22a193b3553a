"""The loaded rows reach the ledger, from files and from arrays."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import prledger
from tests.support.projects import read_ledger


def test_subgroups_and_folds_match_scikit_learn(rich):
    rows, ledger = pd.read_csv(rich / "test.csv").dropna(), read_ledger(rich)
    women = rows[rows.sex == "Female"]
    assert ledger["sex=Female.n_test"] == len(women)
    assert ledger["sex=Female.assay_auroc"] == pytest.approx(
        roc_auc_score(women.status, -women.assay)
    )
    fold_aps = [
        average_precision_score(fold.status == "Poor", fold.p_hat)
        for _, fold in rows.groupby("split")
    ]
    assert ledger["net_ap_fold_mean"] == pytest.approx(np.mean(fold_aps))
    assert ledger["net_ap_fold_sd"] == pytest.approx(np.std(fold_aps, ddof=1))
    assert ledger["sex=(pooled).net_ap"] is None
    assert (ledger["n_dropped"], ledger["training.n_dropped"]) == (1, 1)
    assert "assay_brier" not in ledger
    assert "assay_net_benefit" not in ledger


def test_evaluate_gives_the_pipelines_ids_and_values(rich):
    rows = pd.read_csv(rich / "outputs/predictions/test.csv")
    options = {"direction": {"assay": "lower"}, "probability": ["fitted", "net"]}
    stats = prledger.evaluate(
        rows.y, rows[["fitted", "net", "assay"]], rows.cluster, fold=rows.fold + 1, **options
    ).stats
    assert len(stats) > 80
    assert stats == {key: value for key, value in read_ledger(rich).items() if key in stats}
