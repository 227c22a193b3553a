"""What the ledger holds beyond the predictions: settings, dropped rows and coefficients."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from prledger.analysis.coefficients import build_term_labels, collect_model_statistics
from prledger.analysis.collector import StatisticCollector
from prledger.analysis.weights import build_sample
from prledger.config.project import Config
from prledger.config.settings import Settings
from prledger.data.table import PredictionTable
from prledger.errors import InputError
from prledger.fit.models import Coefficients
from prledger.freeze.storage import PredictionMetadata
from prledger.ledger.measures import Statistic, StatisticKey, get_metric_key_fields
from prledger.ledger.schema import Ledger
from prledger.metrics.arrays import Direction, FloatArray, rank_unscored_last
from prledger.metrics.decision import (
    SELECTS_UNSCORED_MESSAGE,
    Decision,
    Decisions,
    GroupDecisions,
)
from prledger.metrics.groups import GroupKey, describe_group
from prledger.metrics.parameters import split_parameter
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import Sample

RULE_PARAMETERS = {"fscore": ("beta",), "cost": ("cost_fp", "cost_fn")}


def _add_operating_point_settings(collector: StatisticCollector, settings: Settings) -> None:
    """Add the numbers that the config gives the threshold rule, if there is one."""
    point = settings.operating_point
    if point is None:
        return
    if point.value is not None and point.rule != "fixed":
        for model in settings.models:
            target = settings.build_threshold_request(model).target
            collector.with_key(model=model).add_statistic("requirement", target)
    for name in RULE_PARAMETERS.get(point.rule, ()):
        collector.add_statistic(name, getattr(point, name))
    if point.deployment_prevalence:
        collector.add_statistic("deployment_prevalence", point.deployment_prevalence)


def collect_setting_statistics(settings: Settings) -> list[Statistic]:
    """Return the settings that documents may print, each as a ledger entry."""
    collector, options = StatisticCollector(StatisticKey("", None)), settings.intervals
    collector.add_statistic("confidence_percent", round(100 * options.level, 10))
    if options.bands or options.method == "bootstrap":
        collector.add_statistic("bootstrap_replicates", options.replicates)
    for threshold in settings.shared_thresholds:
        collector.with_key(at=threshold).add_statistic("decision_threshold", threshold)
    if settings.horizon is not None:
        collector.add_statistic("horizon", settings.horizon)
    if settings.calibration_clip:
        collector.add_statistic("calibration_clip", settings.calibration_clip)
    for metric in settings.list_metrics():
        for item in sorted(metric.parameters.items()):
            name, value, _ = split_parameter(*item)
            fields = get_metric_key_fields(metric, f"_{name}")
            collector.with_key(**fields).add_statistic(fields["measure"], value)
    _add_operating_point_settings(collector, settings)
    return collector.statistics


def collect_declared_statistics(
    config: Config, metadata: Mapping[str, PredictionMetadata], coefficients: Coefficients | None
) -> list[Statistic]:
    """Return the settings, the training set's size, the coefficients and the dropped rows."""
    collector = StatisticCollector(StatisticKey("", None), collect_setting_statistics(config))
    for name, is_declared in config.overlap:
        if is_declared:
            collector.add_statistic(name, 1)
    row_counts = {name: (record.dropped, record.rows_read) for name, record in metadata.items()}
    if coefficients:
        if "training" not in metadata:  # otherwise its analysis has counted the rows
            row_counts["training"] = coefficients.dropped, coefficients.n + coefficients.dropped
            training_collector = collector.with_key(dataset="training")
            training_collector.add_statistic("n_test", coefficients.n)
            training_collector.add_statistic("n_positive", coefficients.n_positive)
        collector.statistics.extend(collect_model_statistics(config, coefficients))
    for name, (dropped_count, read_count) in row_counts.items():
        if config.missing == "drop" or dropped_count:
            collector.with_key(dataset=name).add_statistic("n_dropped", dropped_count)
            if read_count:
                collector.with_key(dataset=name).add_statistic("n_read", read_count)
    return collector.statistics


def _rank_validation_scores(scores: FloatArray, sample: Sample, direction: Direction) -> Ranking:
    """Rank one model's validation scores, which must cover both classes."""
    if not sample.has_both_classes:
        raise InputError("it holds only one class.\nLeave it out, or use a fixed rule.")
    return Ranking(sample, rank_unscored_last(scores, direction), direction)


def _choose_decision(
    config: Config,
    model: str,
    group_key: GroupKey,
    validation: tuple[FloatArray, Sample] | None,
    digest: str | None,
) -> Decision:
    """Choose one model's threshold from its scores on one group of the validation set."""
    direction = config.models[model].direction
    try:
        ranking = _rank_validation_scores(*validation, direction) if validation else None
        decision = Decision.from_request(
            config.build_threshold_request(model),
            ranking,
            model=model,
            direction=direction,
            positive=config.positive,
            decimals=config.models[model].rounding,
            data_sha256=digest,
        )
        if validation and ranking:
            imputed_scores = ranking.sign * ranking.oriented_scores[np.isnan(validation[0])]
            if decision.threshold in imputed_scores:
                raise InputError(SELECTS_UNSCORED_MESSAGE)
    except InputError as error:
        location = [f"model {model}", "validation set", describe_group(group_key)]
        raise InputError(f"operating_point, {', '.join(filter(None, location))}: {error}") from None
    return decision


def choose_decisions(
    config: Config, validation: PredictionTable | None, digest: str | None
) -> Decisions:
    """Choose each model's threshold, by task and repeat, without access to the test set.

    `digest` is the SHA-256 of the frozen `validation` predictions. The rules `fixed` and `top_k`
    use neither.
    """
    if config.operating_point and config.operating_point.rule in ("fixed", "top_k"):
        validation, digest = None, None
    if validation is None:
        return {
            model: _choose_decision(config, model, (None, None), None, digest)
            for model in config.models
        }
    decisions: dict[str, dict[GroupKey, Decision]] = {model: {} for model in config.models}
    for group_key, group in validation.iter_groups():
        sample = build_sample(group, config, "validation")
        absent_models = group.find_absent_models()
        for model, by_group in decisions.items():
            if model in absent_models:
                continue
            by_group[group_key] = _choose_decision(
                config, model, group_key, (group.scores[model], sample), digest
            )
    return {
        model: by_group.get((None, None)) or GroupDecisions(by_group)
        for model, by_group in decisions.items()
    }


def build_ledger(
    config: Config, statistics: Sequence[Statistic], values: Mapping[str, float | None]
) -> Ledger:
    """Build the ledger from the `values` read back from `stats.csv`, and `statistics`' keys."""
    formats = config.figure.formats
    ledger = Ledger.from_statistics(
        [replace(statistic, value=values[statistic.key.id]) for statistic in statistics],
        {key: config.get_model_label(key) for key in config.models},
        {name: config.get_dataset_title(name) for name in config.evaluated_datasets},
        f"figure.{formats[0] if formats else 'svg'}",
        list(filter(config.is_weighted, config.evaluated_datasets)),
        percent=config.terms == "clinical",
    )
    term_labels = build_term_labels(config, (statistic.key for statistic in statistics))
    return ledger.model_copy(update=config.display_names | {"term_labels": term_labels})


def collect_input_digests(
    metadata: Mapping[str, PredictionMetadata], coefficients: Coefficients | None
) -> dict[str, str]:
    """Return the SHA-256 of each source file, by role."""
    inputs = dict(coefficients.inputs) if coefficients else {}
    return inputs | {
        role: digest for record in metadata.values() for role, digest in record.inputs.items()
    }
