"""The result of analysing a data set: its statistics, and the rankings behind its curves."""

from dataclasses import dataclass

import numpy as np

from prledger.config.settings import Settings
from prledger.data.table import PredictionTable
from prledger.ledger.measures import Statistic
from prledger.metrics.groups import GroupKey
from prledger.metrics.ranking import Ranking
from prledger.metrics.resampling import Replicates
from prledger.metrics.sample import Sample


@dataclass(frozen=True, eq=False)
class GroupAnalysis:
    """The rows of one task in one repeat, with each model's ranking of them.

    Attributes
    ----------
    settings
        The settings of the analysis.
    table
        The group's rows.
    sample
        Their outcomes, clusters and design weights.
    rankings
        The ranking by model key. Empty if the rows hold only one class.
    fold_rankings
        The rankings within each fold, by fold name.
    replicates
        The bootstrap replicates, if any were drawn.
    statistics
        The statistics of these rows alone, before any mean over repeats.
    is_imputed
        The repeat is an imputation.
    """

    settings: Settings
    table: PredictionTable
    sample: Sample
    rankings: dict[str, Ranking]
    fold_rankings: dict[str, dict[str, Ranking]]
    replicates: Replicates | None
    statistics: list[Statistic]
    is_imputed: bool = False

    @property
    def risk_rankings(self) -> dict[str, Ranking]:
        """The rankings of the models that gave every row a risk."""
        return {
            model: ranking
            for model, ranking in self.rankings.items()
            if self.settings.models[model].is_risk and not np.isnan(self.table.scores[model]).any()
        }


@dataclass(frozen=True, eq=False)
class Analysis:
    """Every statistic of one data set, and its groups.

    Attributes
    ----------
    settings
        The settings of the analysis.
    table
        All rows of the data set.
    statistics
        The statistics, in ledger order.
    groups
        The groups by task and repeat. A plain data set is the one group `(None, None)`.
    out_of_fold
        For a cross-validated training set, the analysis of its out-of-fold predictions.
    """

    settings: Settings
    table: PredictionTable
    statistics: list[Statistic]
    groups: dict[GroupKey, GroupAnalysis]
    out_of_fold: Analysis | None = None
