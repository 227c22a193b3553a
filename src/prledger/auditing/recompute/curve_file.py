"""Verify `curves.csv` against recomputed curves."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.csv

from prledger.auditing.recompute.rankings import UNSCORED_SCORE, ReferenceRanking
from prledger.auditing.recompute.values import GroupKey
from prledger.auditing.results import Failure
from prledger.data.table import PredictionTable
from prledger.freeze.curve_rows import select_curve_points

VALUE_COLUMNS = ("threshold", "recall", "precision")


def _encode_groups(table: PredictionTable, groups: Sequence[GroupKey]) -> dict[str, list[int]]:
    """Return the code of each of `groups`, for each of the task and repeat columns that exists."""
    levels_by_column = {"task:": table.task_names, "repeat:": table.repeat_names}
    return {
        column: [levels.index(group[axis]) for group in groups]
        for axis, (column, levels) in enumerate(levels_by_column.items())
        if levels != [None]
    }


def _read_curve_table(path: Path, key_columns: Sequence[str]) -> pa.Table:
    """Read the file. Raises ValueError unless it has exactly the expected columns."""
    column_types = dict.fromkeys(VALUE_COLUMNS, pa.float64())
    column_types["model"] = pa.dictionary(pa.int32(), pa.string())
    column_types |= dict.fromkeys(key_columns, pa.int32())
    options = pyarrow.csv.ConvertOptions(column_types=column_types, null_values=[])
    curves = pyarrow.csv.read_csv(pa.OSFile(str(path)), convert_options=options)
    if curves.column_names != list(column_types):
        raise ValueError(f"the columns {curves.column_names}")
    return curves.unify_dictionaries()


class CurveFile:
    """The published curves. There must be one for each of `curve_keys`, in order, and no more.

    Raises ValueError if the file has other columns or other curves.
    """

    def __init__(
        self,
        file_name: str,
        path: Path,
        table: PredictionTable,
        curve_keys: Sequence[tuple[GroupKey, str]],
    ) -> None:
        expected_codes = _encode_groups(table, [group for group, _ in curve_keys])
        curves = _read_curve_table(path, list(expected_codes))
        models = pa.chunked_array((chunk.indices for chunk in curves["model"].chunks), pa.int32())
        is_start = np.arange(len(curves)) == 0
        for column in (models, *(curves[name] for name in expected_codes)):
            codes = column.to_numpy()
            is_start[1:] |= codes[1:] != codes[:-1]
        starts = np.flatnonzero(is_start)
        first_rows = curves.select(["model", *expected_codes]).take(starts[: len(curve_keys) + 1])
        if first_rows.to_pydict() != {"model": [key[1] for key in curve_keys], **expected_codes}:
            raise ValueError(f"the curves of {first_rows.to_pydict()}")
        stops = [*starts[1:], len(curves)]
        self._file_name, self._curve_count = file_name, len(curve_keys)
        self._is_subsampled = bool(expected_codes)
        self._curve_lock = Lock()
        self._curves = {
            key: curves[start:stop]
            for key, start, stop in zip(curve_keys, starts, stops, strict=False)
        }

    def verify_curve(
        self, group: GroupKey, model: str, ranking: ReferenceRanking, sign: int
    ) -> Iterator[Failure]:
        """Yield the first point that disagrees in each column, and release the published curve."""
        published = self._curves.pop((group, model))
        curve_name = " ".join(name for name in (*group, model) if name is not None)
        with self._curve_lock:  # scikit-learn needs 100 bytes per point, so one curve at a time
            distinct_scores = ranking.distinct_scores
        indices: object = slice(None)
        if self._is_subsampled:
            indices = select_curve_points(len(distinct_scores), self._curve_count)
        scores = distinct_scores[indices]
        if len(published) != len(scores):
            counts = f"{len(scores)} points", f"{len(published)} points"
            yield Failure(self._file_name, curve_name, *counts)
            return
        thresholds = np.where(scores == UNSCORED_SCORE, np.nan, sign * scores)
        expected_columns = thresholds, *ranking.compute_curve_points(indices)
        for column, expected in zip(VALUE_COLUMNS, expected_columns, strict=True):
            actual = published[column].to_numpy()
            if column == "threshold":
                agrees = (expected == actual) | (np.isnan(expected) & np.isnan(actual))
            else:
                agrees = np.abs(expected - actual) <= 1e-12
            if not agrees.all():
                row = int(np.argmin(agrees))
                location = f"{curve_name} {column}, point {row + 1}"
                yield Failure(self._file_name, location, str(expected[row]), str(actual[row]))
