"""Internal validation, against loops of scikit-learn fits to copied rows."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, brier_score_loss, recall_score, roc_auc_score

from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import choose_decisions
from prledger.config.project import Config
from prledger.errors import InputError
from prledger.fit.models import fit_models
from prledger.freeze.freezing import freeze_predictions
from prledger.internal_validation.engine import validate_models
from prledger.internal_validation.record import ValidationRecord
from prledger.internal_validation.resamples import iter_resamples
from prledger.internal_validation.statistics import collect_validation_statistics
from prledger.metrics.registry import METRICS
from prledger.plan import build_plan
from tests.support.layouts import load_configured

ROW_COUNT = 180
BOOTSTRAP = {"method": "bootstrap", "replicates": 50}
FOLDS = {"method": "cross_validation", "folds": 5, "repeats": 2}
BY_SITE = {"method": "cross_validation", "by": "site"}
MODELS = {"small": {"features": ["a"]}, "full": {"features": ["a", "b"]}}


def generate_cohort():
    stream = np.random.RandomState(3)
    a, b = stream.normal(size=ROW_COUNT).round(1), stream.randint(2, size=ROW_COUNT)
    return {
        "y": (stream.rand(ROW_COUNT) < expit(a + b - 1)).astype(int),
        "a": a,
        "b": b,
        "w": stream.randint(1, 5, ROW_COUNT),
        "time": stream.randint(1, 10, ROW_COUNT),
        "ward": np.arange(ROW_COUNT) // 4,
        "site": np.array(["north", "south", "west"])[np.arange(ROW_COUNT) // 60],
    }


class Study:
    """A cohort that is loaded, fitted and validated."""

    def __init__(self, directory, cohort, options, columns=None, **settings):
        rows = [cohort, *zip(*cohort.values(), strict=True)]
        (directory / "d.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        self.config = Config.model_validate(
            {
                "datasets": {"training": "d.csv"},
                "columns": {"outcome": "y", "subgroups": ["site"], **(columns or {})},
                "models": MODELS,
                "internal_validation": options,
                "bundle": {"rows": True},
            }
            | settings
        )
        self.training = load_configured(directory, self.config, "training")
        self.coefficients = fit_models(self.config, self.training, {})
        self.result = validate_models(self.config, self.training, self.coefficients)
        self.resamples = list(iter_resamples(self.config, self.training))

    def collect_statistics(self, record=None):
        config, plan = self.config, build_plan(self.config)
        table, _ = freeze_predictions(config, self.training, self.coefficients, {})
        decisions = choose_decisions(config, None, None) if config.operating_point else {}
        apparent = analyse_dataset(plan, table, "training", decisions).statistics
        validated = collect_validation_statistics(
            plan, record or self.result.record, apparent, self.result.out_of_fold, decisions
        )
        return {s.key.id.removeprefix("training."): s for s in [*apparent, *validated]}

    def collect_values(self, record=None):
        return {name: s.value for name, s in self.collect_statistics(record).items()}

    def get_series(self, measure):
        (series,) = (
            series
            for series in self.result.record.series
            if (series.model, series.measure, series.at) == ("full", measure, None)
        )
        return series


def fit_reference(features, y, weights=None):
    return LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-12).fit(
        features, y, sample_weight=weights
    )


def predict_reference(cohort, rows, weights=None):
    features = np.c_[cohort["a"], cohort["b"]]
    return fit_reference(features[rows], cohort["y"][rows], weights).predict_proba(features)[:, 1]


def compute_reference_metrics(y, risks, weights, clip=0):
    logits = logit(risks.clip(clip, 1 - clip))
    return {
        "ap": average_precision_score(y, risks, sample_weight=weights),
        "auroc": roc_auc_score(y, risks, sample_weight=weights),
        "brier": brier_score_loss(y, risks, sample_weight=weights),
        "recall": recall_score(y, risks >= 0.3, sample_weight=weights),
        "calibration_slope": fit_reference(logits[:, None], y, weights).coef_[0, 0],
        "calibration_intercept": brentq(lambda a: weights @ (y - expit(a + logits)), -9, 9),
    }


def compute_censoring_weights(y, time, horizon):
    """Return inverse probabilities from a reverse Kaplan-Meier curve, with events first at ties."""
    is_censored, weights = (y == 0) & (time < horizon), np.ones(len(y))
    for censoring_time in np.unique(time[is_censored]):
        survives = time > censoring_time
        weights[survives] *= 1 + np.sum(is_censored & (time == censoring_time)) / survives.sum()
    return weights * ~is_censored


@pytest.mark.parametrize("design", ["plain", "weights", "clusters", "censoring", "clip"])
def test_replicates_match_fits_to_copied_rows(tmp_path, design):
    cohort, clip = generate_cohort(), 0.1 if design == "clip" else 0
    columns = {"weights": {"weight": "w"}, "clusters": {"cluster": "ward"}}.get(design)
    settings = {
        "operating_point": {"rule": "fixed", "value": 0.3},
        "calibration_clip": clip or None,
    }
    if design == "censoring":
        columns, settings = {"time": "time"}, settings | {"horizon": 6.5}
    study = Study(tmp_path, cohort, BOOTSTRAP, columns, **settings)
    if design == "censoring":
        cohort["y"] = cohort["y"] * (cohort["time"] < 6.5)

    def compute_weights(rows):
        if design == "censoring":
            return compute_censoring_weights(cohort["y"][rows], cohort["time"][rows], 6.5)
        return cohort["w"][rows] if design == "weights" else np.ones(len(rows))

    all_rows = np.arange(ROW_COUNT)
    for index in (0, 49):
        drawn_rows = np.repeat(all_rows, study.resamples[index].counts)
        risks = predict_reference(cohort, drawn_rows, compute_weights(drawn_rows))
        for field, rows in (("resample", drawn_rows), ("original", all_rows)):
            expected = compute_reference_metrics(
                cohort["y"][rows], risks[rows], compute_weights(rows), clip
            )
            actual = {name: getattr(study.get_series(name), field)[index] for name in expected}
            assert actual == pytest.approx(expected, abs=1e-7)


def test_a_metric_that_counts_rows_counts_each_draw(tmp_path):
    cohort = generate_cohort()
    cohort["a"] = cohort["a"] + np.arange(ROW_COUNT) / 1e4
    metrics = {"p20": {"metric": "precision_at_k", "top": 20}}
    study = Study(tmp_path, cohort, BOOTSTRAP, metrics=metrics)
    rows = np.repeat(np.arange(ROW_COUNT), study.resamples[0].counts)
    top_rows = rows[np.argsort(-predict_reference(cohort, rows)[rows])[:20]]
    expected = cohort["y"][top_rows].mean()
    assert study.get_series("precision_at_k").resample[0] == pytest.approx(expected)


def test_the_bootstrap_shifts_values_limits_and_differences(tmp_path):
    study = Study(tmp_path, generate_cohort(), BOOTSTRAP)
    values, series = study.collect_values(), study.get_series("auroc")
    optimism = np.mean(series.resample) - np.mean(series.original)
    assert values["full_auroc_optimism"] == pytest.approx(optimism)
    for part in ("", "_low", "_high"):
        expected = values[f"full_auroc{part}"] - optimism
        assert values[f"full_auroc_validated{part}"] == pytest.approx(expected)
    expected = values["full_auroc_validated"] - values["small_auroc_validated"]
    assert values["full_minus_small_auroc_validated"] == pytest.approx(expected)
    assert (values["n_validation_resamples"], values["n_validation_failed"]) == (50, 0)


def test_a_difference_is_as_uncertain_as_its_optimism(tmp_path):
    cohort = generate_cohort()
    cohort["b"] = np.random.RandomState(1).normal(size=ROW_COUNT)
    study = Study(tmp_path, cohort, BOOTSTRAP)
    small, full = (
        np.subtract(series.resample, series.original)
        for series in study.result.record.series
        if series.measure == "auroc"
    )
    values, name = study.collect_values(), "full_minus_small_auroc"
    half_width = 1.959964 * np.std(full - small, ddof=1)
    assert values[f"{name}_high"] - values[name] < half_width
    limits = values[f"{name}_validated_low"], values[f"{name}_validated_high"]
    assert limits == pytest.approx(values[f"{name}_validated"] + np.array([-1, 1]) * half_width)


@pytest.mark.parametrize("options", [BOOTSTRAP, FOLDS], ids=["bootstrap", "folds"])
def test_every_metric_is_validated_within_its_range(tmp_path, options):
    parameters = {"max_fpr": 0.2, "top": 20, "beta": 2, "cost_fp": 1, "cost_fn": 3}
    metrics = {
        f"chosen{index}": {"metric": measure, **{name: parameters[name] for name in m.parameters}}
        for index, (measure, m) in enumerate(METRICS.items())
    }
    point = {"rule": "fixed", "value": 0.3, "reference": 0.5, "deployment_prevalence": 0.1}
    models = {"full": MODELS["full"]}
    values = Study(
        tmp_path, generate_cohort(), options, models=models, metrics=metrics, operating_point=point
    ).collect_values()
    for name, choice in metrics.items():
        minimum, maximum = METRICS[choice["metric"]].interval_rule.value_range
        validated = values[f"full_{name}_validated"]
        assert minimum <= validated <= maximum, choice
        expected = values[f"full_{name}"] - validated
        assert values[f"full_{name}_optimism"] == pytest.approx(expected, abs=1e-8)
    assert values["full_reference_recall_validated"] < values["full_recall_validated"]
    assert values["at=0.2.full_net_benefit_validated"] > 0


def replace_series(study, measure, **fields):
    series = study.get_series(measure).model_copy(update=fields)
    return study.result.record.model_copy(update={"series": [series]})


def test_a_correction_stops_at_the_end_of_the_range(tmp_path):
    study = Study(tmp_path, generate_cohort(), BOOTSTRAP)
    values = study.collect_values(replace_series(study, "auroc", resample=[0.0] * 50))
    assert values["full_auroc_validated"] == values["full_auroc_validated_high"] == 1
    assert values["full_auroc_optimism"] == pytest.approx(values["full_auroc"] - 1)


@pytest.mark.parametrize(("undefined_count", "is_defined"), [(25, True), (26, False)])
def test_replicates_without_a_value_are_counted(tmp_path, undefined_count, is_defined):
    study = Study(tmp_path, generate_cohort(), BOOTSTRAP)
    resample = [None] * undefined_count + [0.8] * (50 - undefined_count)
    statistics = study.collect_statistics(replace_series(study, "auroc", resample=resample))
    assert statistics["full_n_validation_undefined_auroc"].value == undefined_count
    validated = statistics["full_auroc_validated"]
    assert validated.value if is_defined else "more than half" in validated.reason


def test_cross_validation_pools_each_repeat(tmp_path):
    cohort = generate_cohort()
    study = Study(tmp_path, cohort, FOLDS)
    risks = np.empty((2, ROW_COUNT))
    for index, (_, held_out) in enumerate(study.resamples):
        risks[index // 5, held_out] = predict_reference(cohort, ~held_out)[held_out]
        assert held_out.sum() == ROW_COUNT / 5
        assert abs(cohort["y"][held_out].sum() - cohort["y"].sum() / 5) < 1
    assert not np.array_equal(*risks)
    assert study.result.out_of_fold.scores["full"] == pytest.approx(risks.ravel())
    values = study.collect_values()
    expected = np.mean([roc_auc_score(cohort["y"], row) for row in risks])
    assert values["full_auroc_validated"] == pytest.approx(expected)
    assert values["full_auroc_validated_low"] < expected < values["full_auroc_validated_high"]
    assert values["validation_variance_factor"] > 1


def test_each_centre_is_predicted_from_the_others(tmp_path):
    cohort = generate_cohort()
    values = Study(tmp_path, cohort, BY_SITE).collect_values()
    for site in ("north", "south", "west"):
        rows = cohort["site"] == site
        risks = predict_reference(cohort, ~rows)[rows]
        expected = compute_reference_metrics(cohort["y"][rows], risks, np.ones(60))
        for measure in ("auroc", "calibration_intercept", "calibration_slope"):
            name = f"site={site}.full_{measure}_validated"
            assert values[name] == pytest.approx(expected[measure], abs=1e-7)
            assert values[f"{name}_low"] < values[name] < values[f"{name}_high"]


@pytest.mark.parametrize("options", [BOOTSTRAP, FOLDS], ids=["bootstrap", "folds"])
def test_clusters_stay_whole(tmp_path, options):
    study = Study(tmp_path, generate_cohort(), options, {"cluster": "ward"})
    counts = np.array([resample.counts for resample in study.resamples]).reshape(-1, 45, 4)
    assert not np.ptp(counts, axis=2).any()
    assert np.ptp(counts, axis=0).all()


@pytest.mark.parametrize("columns", [None, {"cluster": "ward", "weight": "w"}])
@pytest.mark.parametrize("options", [BOOTSTRAP, FOLDS, BY_SITE], ids=["bootstrap", "folds", "by"])
def test_row_order_changes_nothing(tmp_path, options, columns):
    cohort, order = generate_cohort(), np.random.RandomState(0).permutation(ROW_COUNT)
    first = Study(tmp_path, cohort, options, columns)
    second = Study(tmp_path, {name: v[order] for name, v in cohort.items()}, options, columns)
    assert first.result.record == second.result.record
    assert first.collect_values() == pytest.approx(second.collect_values(), abs=1e-9)


def test_the_seed_changes_the_draws_and_a_subgroup_does_not(tmp_path):
    cohort = generate_cohort()
    series = Study(tmp_path, cohort, BOOTSTRAP).get_series("auroc")
    assert Study(tmp_path, cohort, BOOTSTRAP, {"subgroups": []}).get_series("auroc") == series
    assert Study(tmp_path, cohort, BOOTSTRAP | {"seed": 1}).get_series("auroc") != series


def make_feature_rare(cohort, positive_count, negative_count):
    """Set `b` in only the first rows of each class, and return those rows."""
    positive_rows = np.flatnonzero(cohort["y"])[:positive_count]
    negative_rows = np.flatnonzero(1 - cohort["y"])[:negative_count]
    cohort["b"] = np.isin(np.arange(ROW_COUNT), [*positive_rows, *negative_rows]).astype(int)
    return positive_rows, negative_rows


def test_separated_replicates_are_counted_and_left_out_for_every_model(tmp_path):
    cohort = generate_cohort()
    class_rows = make_feature_rare(cohort, 2, 3)
    study = Study(tmp_path, cohort, BOOTSTRAP)
    expected = [
        index
        for index, resample in enumerate(study.resamples)
        if not all(resample.counts[rows].any() for rows in class_rows)
    ]
    record = study.result.record
    assert [(f.index, f.model) for f in record.failures] == [(index, "full") for index in expected]
    for series in record.series:
        assert [index for index, value in enumerate(series.original) if value is None] == expected
    assert study.collect_values()["n_validation_failed"] == len(expected) > 0
    record.write_file(tmp_path / "record.json")
    assert ValidationRecord.read_file(tmp_path / "record.json") == record


def test_a_centre_that_the_fit_needs_has_no_value(tmp_path):
    cohort = generate_cohort()
    make_feature_rare(cohort, 5, 5)
    study = Study(tmp_path, cohort, BY_SITE)
    statistics = study.collect_statistics()
    assert study.result.out_of_fold.row_count == 120
    assert statistics["n_validation_failed"].value == 1
    assert "could be fitted" in statistics["site=north.full_auroc_validated"].reason
    assert statistics["site=south.full_auroc_validated"].value > 0.5


def test_a_failed_fold_leaves_the_repeats_comparable(tmp_path):
    cohort = generate_cohort()
    make_feature_rare(cohort, 1, 9)
    values = Study(tmp_path, cohort, FOLDS).collect_values()
    assert values["n_validation_failed"] == 2
    assert values["full_minus_small_auroc_validated_low"] < values["full_auroc_validated_low"]


def test_mostly_failing_fits_are_an_error(tmp_path):
    cohort = generate_cohort()
    make_feature_rare(cohort, 1, 1)
    with pytest.raises(InputError, match=r"of 200 bootstrap samples.*model full"):
        Study(tmp_path, cohort, BOOTSTRAP | {"replicates": 200})


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, FOLDS | {"folds": 50}, "45 clusters cannot fill 50 folds"),
        ({"ward": np.arange(ROW_COUNT) % 45}, BY_SITE, "a cluster has rows in several levels"),
        ({"site": ["north"] * ROW_COUNT}, BY_SITE, "it has one level"),
        ({"site": ["north", "south", ""] * 60}, BY_SITE, "some rows have no value"),
    ],
)
def test_impossible_splits_are_rejected(tmp_path, changes, options, message):
    with pytest.raises(InputError, match=message):
        Study(tmp_path, generate_cohort() | changes, options, {"cluster": "ward"}, missing="drop")
