"""The bootstrap's draws, its fast kernel and its generic path."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import prledger
from prledger.metrics.curves import compute_ap
from prledger.metrics.ranking import Ranking
from prledger.metrics.resampling import draw_replicates, resample_statistics
from prledger.metrics.sample import Sample
from prledger.metrics.weighting import Weighting
from tests.support.statistics import generate_risks


def test_a_subset_numbers_its_clusters_without_gaps_for_the_bootstrap():
    subset = Sample(np.arange(6) % 2 == 0, np.array([0, 1, 2, 3, 1, 3])).take_rows(
        np.array([5, 4, 3])
    )
    assert (subset.outcome.tolist(), subset.cluster.tolist()) == ([False, True, False], [1, 0, 1])


@pytest.mark.parametrize("clustered", [False, True])
def test_bootstrap_replicates_equal_scikit_learn_on_the_same_draws(clustered):
    y, scores = generate_risks(0, 60)
    cluster, units = (np.arange(60) // 3, 20) if clustered else (np.arange(60), 60)
    replicates = prledger.bootstrap(y, scores, 10, 7, cluster if clustered else None)
    raw = np.random.PCG64([7, 0]).random_raw(5 * units).view("<u4").astype(np.int64)
    for index, draws in enumerate((raw * units >> 32).reshape(10, units)):
        weights = np.bincount(draws, minlength=units)[cluster]
        for key, score in scores.items():
            assert replicates.ap[key][index] == pytest.approx(
                average_precision_score(y, score, sample_weight=weights)
            )
            assert replicates.auroc[key][index] == pytest.approx(
                roc_auc_score(y, score, sample_weight=weights)
            )


def test_each_block_of_replicates_starts_at_a_new_word_of_its_jobs_stream():
    row_count, block_size, job_size = 20_001, 3, 48  # a block has an odd number of draws
    y, scores = generate_risks(0, row_count)
    actual = prledger.bootstrap(y, scores, 62, 7).ap["a"]
    for index in (2, 3, 13, 47, 48, 61):
        block, offset = divmod(index % job_size, block_size)
        stream = np.random.PCG64([7, index - index % job_size])
        words = stream.random_raw((block + 1, (block_size * row_count + 1) // 2))[block]
        raw = words.view("<u4")[offset * row_count :][:row_count].astype(np.int64)
        rows = raw * row_count >> 32
        assert actual[index] == pytest.approx(average_precision_score(y[rows], scores["a"][rows]))


def test_the_bootstrap_is_the_same_on_any_number_of_cores():
    y, scores = generate_risks(0, 9000)
    single, three = (prledger.bootstrap(y, scores, 300, threads=threads) for threads in (1, 3))
    assert single.ap["a"].tolist() == three.ap["a"].tolist()
    assert len(set(single.ap["a"])) == 300


def test_replicates_with_one_class_are_counted():
    replicates = prledger.bootstrap([1] + [0] * 9, {"a": range(10)}, 4000)
    assert replicates.one_class == np.isnan(replicates.auroc["a"]).sum()
    assert replicates.one_class / 4000 == pytest.approx(0.9**10, abs=0.03)


@pytest.mark.parametrize("design", ["plain", "clusters", "weights", "prevalence"])
def test_the_generic_path_gives_the_kernels_replicates(design):
    y, scores = generate_risks(0, 30)
    y[3:] = False  # so that some replicates have one class
    y[0] = True
    weighting = Weighting(y, None, np.linspace(1, 2, 30), None, 0.2)
    sample = {
        "plain": Sample(y),
        "clusters": Sample(y, np.arange(30) // 2),
        "weights": Sample(y, None, np.linspace(0.5, 1.5, 30)),
        "prevalence": Sample(y, None, weighting.compute_weights(), weighting, np.arange(30)),
    }[design]
    expected = draw_replicates({"a": Ranking(sample, scores["a"])}, 50, seed=3)
    actual = resample_statistics(
        sample, lambda replicate: [compute_ap(Ranking(replicate, scores["a"]))], 1, 50, seed=3
    )
    assert expected.one_class > 0
    assert actual[0] == pytest.approx(expected.ap["a"], nan_ok=True)
