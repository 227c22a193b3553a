"""Compute the statistics of one task in one repeat, and of its subgroups and folds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from prledger.analysis import model_statistics
from prledger.analysis.aggregate import Aggregate
from prledger.analysis.collector import StatisticCollector
from prledger.analysis.comparisons import Comparison, ContrastResults
from prledger.analysis.ranked_rows import EstimateConsumer, ModelComparer, RankedRows
from prledger.analysis.results import GroupAnalysis
from prledger.analysis.weights import estimate_weights_by_level
from prledger.data.categories import Categorical
from prledger.data.centres import Centres
from prledger.data.table import FOLD, PredictionTable
from prledger.metrics.contrasts import Contrast
from prledger.metrics.ranking import Ranking
from prledger.metrics.reasons import ONE_CLASS_REASON
from prledger.metrics.resampling import Replicates

ContrastsByComparison = Mapping[Comparison, Sequence[Contrast]]


def describe_undefined_values(reasons: Sequence[str | None]) -> str:
    """Complete "a fold ..." or "a repeat ...", given the reasons of its undefined values."""
    return "holds only one class" if ONE_CLASS_REASON in reasons else "has no value"


def _add_comparisons(
    collector: StatisticCollector,
    rows: RankedRows,
    contrasts: ContrastsByComparison,
    consumers: Mapping[Comparison, EstimateConsumer],
    *,
    has_bands: bool = False,
) -> tuple[dict[Comparison, ContrastResults], Replicates | None]:
    """Add the sizes of `rows` and the `contrasts` of each comparison, ordered by contrast."""
    model_statistics.add_sizes(collector, rows)
    replicates = rows.draw_replicates(has_bands=has_bands)
    if replicates:
        collector.add_statistic("bootstrap_one_class", replicates.one_class)
    comparer = ModelComparer(rows, replicates)
    results = {
        comparison: comparer.compare_models(
            comparison, contrasts[comparison], consumers.get(comparison)
        )
        for comparison in contrasts
    }
    all_contrasts = dict.fromkeys(contrast for result in results.values() for contrast in result)
    for contrast, (comparison, result) in product(all_contrasts, results.items()):
        if contrast in result and (rows.rankings or contrast.baseline is None):
            comparison.add_result(collector, contrast, result[contrast])
    return results, replicates


@dataclass(frozen=True)
class GroupAnalyser:
    """Adds the statistics of one task in one repeat to `collector`.

    Attributes
    ----------
    table, rows
        The group's rows, as a table and with their weights, rankings and thresholds.
    contrasts
        The contrasts to report within the group, by comparison.
    consumers
        The recipients of the estimates that also enter a mean over tasks or repeats.
    centres
        The subgroup levels within which the rows, and not the clusters, are the independent units.
    """

    collector: StatisticCollector
    table: PredictionTable
    rows: RankedRows
    contrasts: ContrastsByComparison
    consumers: Mapping[Comparison, EstimateConsumer]
    centres: Centres = frozenset()

    @property
    def _level_contrasts(self) -> ContrastsByComparison:
        """The contrasts of a subgroup level or a fold, which gets no differences."""
        return {
            comparison: [Contrast(model) for model in comparison.models]
            for comparison in self.contrasts
            if comparison.at is None
        }

    def _iter_levels(self, levels: Categorical) -> Iterator[tuple[str, RankedRows]]:
        """Yield the name and the rows of each level."""
        order = np.argsort(levels.codes.astype(np.int16), kind="stable")
        ends = np.cumsum(np.bincount(levels.codes, minlength=len(levels.names)))
        sample = estimate_weights_by_level(self.rows.sample, self.table, levels.codes)
        for name, indices in zip(levels.names, np.split(order, ends[:-1]), strict=True):
            scores = {model: values[indices] for model, values in self.rows.scores.items()}
            thresholds = {
                model: threshold[indices] if isinstance(threshold, np.ndarray) else threshold
                for model, threshold in self.rows.thresholds.items()
            }
            yield (
                name,
                replace(
                    self.rows,
                    sample=sample.take_rows(indices),
                    scores=scores,
                    thresholds=thresholds,
                ),
            )

    def _add_models(self) -> None:
        """Add the statistics that each model gets by itself."""
        rows = self.rows
        for model in rows.present_models:
            collector = self.collector.with_key(model=model)
            if rows.settings.ranks_unscored:
                model_statistics.add_coverage(collector, rows, model)
            if not rows.rankings:
                continue
            model_statistics.add_curve_summaries(collector, rows.rankings[model])
            model_statistics.add_calibration(collector, rows, model)
            if model in rows.thresholds:
                model_statistics.add_decision(collector, rows, model, rows.thresholds[model])

    def _add_net_benefit(self) -> None:
        """Add net benefit at each threshold that the models share."""
        comparer = ModelComparer(self.rows)
        for comparison, contrasts in self.contrasts.items():
            if comparison.at is not None:
                model_statistics.add_treat_all_net_benefit(self.collector, self.rows, comparison.at)
                consumer = self.consumers.get(comparison)
                results = comparer.compare_models(comparison, contrasts, consumer)
                for contrast, result in results.items():
                    comparison.add_result(self.collector, contrast, result)

    def _add_shared_threshold_tables(self) -> None:
        """Add each risk model's 2×2 table and its metrics at each shared threshold."""
        rows, settings = self.rows, self.rows.settings
        if model_statistics.has_shared_threshold_tables(settings):
            for at, model in product(settings.shared_thresholds, rows.rankings):
                if settings.models[model].is_risk:
                    model_statistics.add_shared_threshold_table(self.collector, rows, model, at)

    def _add_subgroups(self) -> None:
        """Add the statistics of each level of each subgroup column."""
        for column, levels in self.table.subgroups.items():
            for name, level_rows in self._iter_levels(levels):
                rows = level_rows
                if (column, name) in self.centres:
                    rows = replace(rows, sample=rows.sample.drop_clusters(), is_centre=True)
                level_collector = self.collector.with_key(group=(column, name))
                _add_comparisons(level_collector, rows, self._level_contrasts, {})
                for model in rows.rankings:
                    collector = level_collector.with_key(model=model)
                    model_statistics.add_calibration(collector, rows, model)
                    if model in rows.thresholds:
                        threshold = rows.thresholds[model]
                        model_statistics.add_operating_point(collector, rows, model, threshold)

    def _add_folds(self, folds: Categorical) -> dict[str, dict[str, Ranking]]:
        """Add each fold's estimates with their mean and SD, and return each fold's rankings."""
        self.collector.add_statistic("n_folds", len(folds.names))
        contrasts, fold_results, fold_rankings = self._level_contrasts, [], {}
        for name, rows in self._iter_levels(folds):
            collector = self.collector.with_key(group=(FOLD, name))
            fold_results.append(_add_comparisons(collector, rows, contrasts, {})[0])
            fold_rankings[name] = rows.rankings
        for model, comparison in product(self.rows.settings.models, contrasts):
            results = [by_comparison[comparison][Contrast(model)] for by_comparison in fold_results]
            aggregate = Aggregate.from_values(
                [result.value for result in results],
                "fold",
                describe_undefined_values([result.reason for result in results]),
            )
            collector = self.collector.with_key(model=model)
            comparison.add_value(collector, aggregate.mean, aggregate.reason, "_fold_mean")
            comparison.add_value(collector, aggregate.sd, aggregate.reason, "_fold_sd")
        return fold_rankings

    def analyse_group(self) -> GroupAnalysis:
        """Add every statistic of the group, and return what its curves are computed from."""
        rows, settings, sample = self.rows, self.rows.settings, self.rows.sample
        if rows.rankings:
            model_statistics.validate_risks(rows)
        contrasts = {key: value for key, value in self.contrasts.items() if key.at is None}
        _, replicates = _add_comparisons(
            self.collector, rows, contrasts, self.consumers, has_bands=settings.intervals.bands
        )
        self._add_models()
        if rows.rankings:
            self._add_net_benefit()
            self._add_shared_threshold_tables()
        if settings.operating_point:
            accuracy = sample.compute_fraction(~sample.outcome)
            self.collector.add_statistic("all_negative_accuracy", accuracy)
        self._add_subgroups()
        fold_rankings = self._add_folds(self.table.keys[FOLD]) if FOLD in self.table.keys else {}
        return GroupAnalysis(
            settings,
            self.table,
            sample,
            rows.rankings,
            fold_rankings,
            replicates,
            self.collector.statistics,
        )
