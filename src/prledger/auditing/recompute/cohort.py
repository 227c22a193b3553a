"""Recompute the numbers of the cohort table from source rows, with SciPy and direct counts."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import stats

from prledger.config.project import Config
from prledger.data.categories import Categorical, normalize_level
from prledger.data.dataset import FeatureColumn, LoadedDataset
from prledger.ledger.cohort_cells import CohortCell

QUANTILES = {"q1": 25, "median": 50, "q3": 75}


class CohortReference:
    """The analysed subjects of one data set, each counted once."""

    def __init__(self, config: Config, dataset: LoadedDataset) -> None:
        self._config, self._dataset = config, dataset
        self._cache: dict[tuple[str | None, str], tuple[int, np.ndarray]] = {}

    def _select_rows(self, outcome: str | None) -> np.ndarray:
        """Return the indices of the rows that have `outcome`, or of all rows."""
        table = self._dataset.table
        if outcome is None:
            return np.arange(table.row_count)
        time, competing = table.design.time, table.design.competing
        is_competing = np.zeros(table.row_count, np.bool_) if competing is None else competing
        is_early = False if time is None else time < (self._config.horizon or 0)
        statuses = np.select([table.outcome, is_competing, is_early], [0, 1, 2], 3)
        index = ["positive", "competing", "censored", "negative"].index(outcome)
        return np.flatnonzero(statuses == index)

    def _select_subjects(self, rows: np.ndarray) -> np.ndarray:
        """Return one of `rows` for each subject."""
        table = self._dataset.table
        if len(table.repeat_names) == 1:
            return rows
        return rows[np.unique(table.subject_index[rows], return_index=True)[1]]

    def _get_values(self, outcome: str | None, name: str) -> tuple[int, np.ndarray]:
        """Return the size of a group, and the numbers or level codes of those who have one."""
        if (outcome, name) not in self._cache:
            column, rows = self._dataset.characteristics[name], self._select_rows(outcome)
            is_categorical = isinstance(column, Categorical)
            values = column.codes if isinstance(column, Categorical) else column
            is_present = values >= 0 if is_categorical else np.isfinite(values)
            present_rows = self._select_subjects(rows[is_present[rows]])
            self._cache = {
                (outcome, name): (len(self._select_subjects(rows)), values[present_rows])
            }
        return self._cache[outcome, name]

    def _iter_level_values(self, column: FeatureColumn, level: str) -> Iterator[float]:
        """Yield the code or number by which `column` holds `level`, if it does."""
        if not isinstance(column, Categorical):
            yield float(level) if level in ("0", "1") else math.nan
            return
        key = normalize_level(level, self._config.letter_case)
        for code, name in enumerate(column.names):
            if normalize_level(name, self._config.letter_case) == key:
                yield code

    def compute_value(self, cell: CohortCell, measure: str) -> float | None:
        """Return the size of a group, or a statistic of a column. None means undefined."""
        if cell.column is None:
            count = len(self._select_subjects(self._select_rows(cell.outcome)))
            total = len(self._select_subjects(self._select_rows(None)))
            return count if measure == "n" else count / total * 100
        size, values = self._get_values(cell.outcome, cell.column)
        if measure in ("n_missing", "missing_percent"):
            count, total = size - len(values), size
        elif cell.level is not None:
            column = self._dataset.characteristics[cell.column]
            level_values = list(self._iter_level_values(column, cell.level))
            count, total = int(np.isin(values, level_values).sum()), len(values)
        else:
            return _compute_statistic(values, measure)
        if measure.endswith("percent"):
            return count / total * 100 if total else None
        return count


def _compute_statistic(values: np.ndarray, measure: str) -> float | None:
    if len(values) < (2 if measure == "sd" else 1):
        return None
    if measure in QUANTILES:
        return float(stats.scoreatpercentile(values, QUANTILES[measure]))
    mean = math.fsum(values) / len(values)
    if measure == "mean":
        return mean
    return math.sqrt(math.fsum((values - mean) ** 2) / (len(values) - 1))
