"""Write `curves.csv`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from prledger.analysis.results import Analysis, GroupAnalysis
from prledger.freeze.curve_rows import select_curve_points
from prledger.io.csv_writer import write_csv
from prledger.metrics.arrays import FloatArray
from prledger.metrics.curves import PRCurve


def _mark_unscored_point(group: GroupAnalysis, model: str, thresholds: FloatArray) -> FloatArray:
    """Give the last point the threshold NaN if it adds unscored rows, which none selects."""
    if group.sample.compute_fraction(np.isnan(group.table.scores[model])):
        return np.append(thresholds[:-1], np.nan)
    return thresholds


def _iter_complete_blocks(group: GroupAnalysis) -> Iterator[list[Any]]:
    """Yield the columns of each model's curve, with every point."""
    for model, ranking in group.rankings.items():
        curve = PRCurve.from_ranking(ranking)
        thresholds = _mark_unscored_point(group, model, curve.thresholds)
        recall: Any = curve.recall
        if group.sample.weight is None:  # recall has few distinct values, so format each once
            recalls = pa.array(np.arange(curve.tp[-1] + 1) / curve.tp[-1]).cast(pa.string())
            recall = pa.DictionaryArray.from_arrays(curve.tp, recalls)
        models = pa.DictionaryArray.from_arrays(np.zeros(len(curve.tp), dtype=np.int8), [model])
        yield [thresholds, recall, curve.precision, models]


def _subsample_curve(group: GroupAnalysis, model: str, curve_count: int) -> list[FloatArray]:
    """Return the thresholds, recall and precision that one of `curve_count` curves retains."""
    ranking = group.rankings[model]
    scores = ranking.sorted_scores[::-1]
    scores = scores.compress(np.append(scores[1:] != scores[:-1], True))
    scores = scores[select_curve_points(len(scores), curve_count)]
    counts = ranking.count_at_thresholds(ranking.sign * scores + 0.0)  # never -0.0
    thresholds = _mark_unscored_point(group, model, counts.thresholds)
    return [thresholds, counts.tp / ranking.n_positive, counts.tp / (counts.tp + counts.fp)]


def _iter_subsampled_blocks(
    analysis: Analysis, key_levels: list[list[str | None]]
) -> Iterator[list[Any]]:
    """Yield one block with a subsample of the points of every group's curves."""
    curve_count = sum(len(group.rankings) for group in analysis.groups.values())
    model_indices = {model: index for index, model in enumerate(analysis.settings.models)}
    curves, curve_codes = [], []
    for group_key, group in analysis.groups.items():
        key_codes = [
            levels.index(level)
            for levels, level in zip(key_levels, group_key, strict=True)
            if level is not None
        ]
        for model in group.rankings:
            curves.append(_subsample_curve(group, model, curve_count))
            curve_codes.append([model_indices[model], *key_codes])
    if curves:
        columns = [np.concatenate(column) for column in zip(*curves, strict=True)]
        point_counts = [len(thresholds) for thresholds, *_ in curves]
        columns += [np.repeat(codes, point_counts) for codes in np.transpose(curve_codes)]
        columns[3] = pa.DictionaryArray.from_arrays(columns[3], list(analysis.settings.models))
        yield columns


def write_curves(path: Path, analysis: Analysis) -> None:
    """Write every model's precision-recall curve. With tasks or repeats, curves are subsampled."""
    key_levels = {"task:": analysis.table.task_names, "repeat:": analysis.table.repeat_names}
    key_columns = [name for name, levels in key_levels.items() if levels != [None]]
    if key_columns:
        blocks = _iter_subsampled_blocks(analysis, list(key_levels.values()))
    else:
        blocks = _iter_complete_blocks(analysis.groups[None, None])
    write_csv(path, ["threshold", "recall", "precision", "model", *key_columns], blocks)
