"""Tabulate the threshold metrics as DataFrames: `metric_table` and `best_cutoff`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from prledger.errors import InputError, format_examples
from prledger.metrics.argument_types import require_type
from prledger.metrics.arrays import (
    Direction,
    Directions,
    collect_model_scores,
    convert_to_float64,
    require_aligned,
)
from prledger.metrics.confusion import (
    POSITION_COLUMNS,
    THRESHOLD_METRICS,
    ConfusionTable,
    MetricParameters,
    get_threshold_metric,
)
from prledger.metrics.optimum import build_confusion_table, find_optimal_row
from prledger.metrics.positive_class import resolve_positive, warn_if_below_chance
from prledger.metrics.ranking import Ranking


def _build_frame(table: ConfusionTable, metric_names: Sequence[str]) -> pd.DataFrame:
    """Return the position columns and the named metrics, with one row per threshold."""
    metrics = {
        name: get_threshold_metric(name) for name in metric_names if name not in POSITION_COLUMNS
    }
    formulas = [THRESHOLD_METRICS["predicted_positive_rate"].formula]
    formulas += [metric.formula for metric in metrics.values() if not metric.is_count]
    float_columns = iter(table.evaluate_formulas(formulas))
    columns: dict[str, Any] = {
        "score": table.thresholds,
        "rank": table.true_positives + table.false_positives,
        "normalized_rank": next(float_columns),
    }
    for name, metric in metrics.items():
        is_count = metric.is_count
        columns[name] = table.evaluate_count(metric.formula) if is_count else next(float_columns)
    return pd.DataFrame(columns, copy=False)


def _list_metric_names(metrics: object) -> list[str]:
    """Return the argument `metrics`, which is None for all, one name or several, as a list."""
    metrics = THRESHOLD_METRICS if metrics is None else metrics
    names = [metrics]
    if isinstance(metrics, Iterable) and not isinstance(metrics, str):
        names = list(metrics)
    if not all(isinstance(name, str) for name in names):
        raise InputError("`metrics` must be the name of a metric, or a list of names.")
    return list(map(str, names))


def metric_table(
    y: ArrayLike,
    score: ArrayLike,
    metrics: Sequence[str] | None = None,
    at: ArrayLike | None = None,
    *,
    positive: object = None,
    pos_label: object = None,
    direction: Direction = "higher",
    beta: float = 1.0,
    cost_fp: float = 1.0,
    cost_fn: float = 1.0,
    sample_weight: ArrayLike | None = None,
) -> pd.DataFrame:
    """Tabulate metrics of the 2×2 table at every cutoff, or at the thresholds `at`.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The labels. 0/1, -1/1 and true/false are recognised; other labels need `positive`.
    score : array-like of shape (n_rows,)
        The finite scores, paired with `y` by position.
    metrics : sequence of str, optional
        The names of the metrics, such as "precision" and "mcc". By default, all of them.
    at : array-like, optional
        The thresholds, in the order of the result's rows. By default there is one row per cutoff,
        from rank 0 to n. A run of tied scores is one row, at its last rank. Rank 0 selects
        nothing, and its score is infinite.
    positive : object, optional
        The label of the positive class. By default it is 1 or true.
    pos_label : object, optional
        An alias of `positive`, and the name that scikit-learn's scorers need.
    direction : {"higher", "lower"}, default "higher"
        Whether a higher or a lower score predicts the positive class.
    beta : float, default 1.0
        The weight of recall relative to precision in the metric "fscore".
    cost_fp, cost_fn : float, default 1.0
        The costs of a false positive and of a false negative in the metric "cost".
    sample_weight : array-like of shape (n_rows,), optional
        Non-negative sampling weights. Counts and ranks are then sums of weights that are scaled
        to a mean of 1.

    Returns
    -------
    pandas.DataFrame
        The columns `score` (the threshold), `rank` (the number of rows that it selects) and
        `normalized_rank` (their fraction), and one column per metric. An undefined value is NaN.

    Raises
    ------
    InputError
        If the arrays are invalid, as for `average_precision`, a metric is unknown, `at` contains
        NaN, or `beta` or a cost is out of range.

    References
    ----------
    .. [1] Fawcett T (2006). An introduction to ROC analysis. Pattern Recognition Letters, 27(8),
       861–874.

    Examples
    --------
    >>> import prledger
    >>> prledger.metric_table([1, 0, 1, 0], [0.8, 0.8, 0.3, 0.1], ["tp", "precision"])
       score  rank  normalized_rank  tp  precision
    0    inf     0             0.00   0        NaN
    1    0.8     2             0.50   1   0.500000
    2    0.3     3             0.75   2   0.666667
    3    0.1     4             1.00   2   0.500000
    """
    positive = resolve_positive(positive, pos_label)
    require_type("a number", beta=beta, cost_fp=cost_fp, cost_fn=cost_fn)
    try:
        thresholds = None if at is None else convert_to_float64(np.array(at)).ravel()
    except TypeError, ValueError:
        raise InputError("`at` must be a threshold, or a list of thresholds.") from None
    if thresholds is not None and np.isnan(thresholds).any():
        raise InputError("`at` holds NaN; every threshold must be a number.")
    ranking = Ranking.from_arrays(y, score, positive, direction, sample_weight=sample_weight)
    warn_if_below_chance(ranking, positive)
    table = build_confusion_table(ranking, thresholds, MetricParameters(beta, cost_fp, cost_fn))
    metric_names = _list_metric_names(metrics)
    return _build_frame(table, metric_names)


def best_cutoff(
    y: ArrayLike | Mapping[str, ArrayLike],
    score: ArrayLike | Mapping[str, Any],
    metric: str = "youden",
    *,
    positive: object = None,
    pos_label: object = None,
    direction: Directions = "higher",
    beta: float = 1.0,
    cost_fp: float = 1.0,
    cost_fn: float = 1.0,
    sample_weight: ArrayLike | Mapping[str, ArrayLike] | None = None,
) -> pd.DataFrame:
    """Find the cutoff that optimises a metric, for each model and data set.

    Among optima that are equal in exact arithmetic, the one that selects the fewest rows is
    returned. Its metrics are optimistic, because they come from the rows that chose it. To apply
    a cutoff to other rows, use `choose_threshold`.

    Parameters
    ----------
    y : array-like of shape (n_rows,), or mapping
        The labels, or the labels of each data set by its name.
    score : array-like of shape (n_rows,), mapping or DataFrame
        One model's scores, or each model's by its name. If `y` is a mapping, `score` maps the
        same data set names to either of those.
    metric : str, default "youden"
        The metric to optimise. The default is Youden's index [1]_, sensitivity + specificity − 1.
    positive : object, optional
        The label of the positive class. By default it is 1 or true.
    pos_label : object, optional
        An alias of `positive`, and the name that scikit-learn's scorers need.
    direction : {"higher", "lower"} or mapping, default "higher"
        Whether a higher or a lower score predicts the positive class, for all models or by name.
    beta : float, default 1.0
        The weight of recall relative to precision in the metric "fscore".
    cost_fp, cost_fn : float, default 1.0
        The costs of a false positive and of a false negative in the metric "cost".
    sample_weight : array-like of shape (n_rows,) or mapping, optional
        Non-negative sampling weights. If `y` is a mapping, this maps the same names.

    Returns
    -------
    pandas.DataFrame
        One row per data set and model. The columns are `model`, `dataset`, `metric`, `value`,
        `at_end` and those of `metric_table`. `at_end` is true if the cutoff selects no row or
        every row.

    Raises
    ------
    InputError
        If the arrays are invalid, as for `average_precision`, the data set names disagree, or
        `metric` is unknown, has no optimum or is undefined at every cutoff.

    References
    ----------
    .. [1] Youden WJ (1950). Index for rating diagnostic tests. Cancer, 3(1), 32–35.

    Examples
    --------
    >>> import prledger
    >>> scores = {"a": [0.9, 0.2, 0.7, 0.1], "b": [0.8, 0.8, 0.3, 0.1]}
    >>> prledger.best_cutoff([1, 0, 1, 0], scores)[["model", "score", "value"]]
      model  score  value
    0     a    0.7    1.0
    1     b    0.3    0.5
    """
    positive = resolve_positive(positive, pos_label)
    require_type("a string", metric=metric)
    require_type("a number", beta=beta, cost_fp=cost_fp, cost_fn=cost_fn)
    parameters = MetricParameters(beta, cost_fp, cost_fn)
    frames = []
    for dataset, (labels, scores) in _group_by_dataset(y, score).items():
        models = collect_model_scores(scores, direction)
        weight = _get_dataset_weight(y, sample_weight, dataset)
        for model, (values, model_direction) in models.items():
            ranking = Ranking.from_arrays(
                labels, values, positive, model_direction, sample_weight=weight
            )
            warn_if_below_chance(ranking, positive, model)
            frames.append(_tabulate_optimum(ranking, metric, parameters, model, dataset))
        require_aligned(("y", labels), *((model, values) for model, (values, _) in models.items()))
    return pd.concat(frames, ignore_index=True)


def _tabulate_optimum(
    ranking: Ranking, metric_name: str, parameters: MetricParameters, model: str, dataset: str
) -> pd.DataFrame:
    """Return the row of `best_cutoff` for one model and data set."""
    table = build_confusion_table(ranking, None, parameters)
    optimal_row = find_optimal_row(table, metric_name)
    optimum = build_confusion_table(ranking, table.thresholds[[optimal_row]], parameters)
    summary = {
        "model": [model],
        "dataset": [dataset],
        "metric": [metric_name],
        "value": optimum.evaluate_formula(get_threshold_metric(metric_name).formula),
        "at_end": [optimal_row in (0, len(table.thresholds) - 1)],
    }
    metric_columns = _build_frame(optimum, list(THRESHOLD_METRICS))
    return pd.concat([pd.DataFrame(summary), metric_columns], axis=1)


def _get_dataset_weight(y: Any, sample_weight: Any, dataset: str) -> Any:
    """Return the part of `sample_weight` that belongs to `dataset`."""
    if sample_weight is None or not isinstance(y, Mapping):
        return sample_weight
    if isinstance(sample_weight, Mapping) and set(sample_weight) == set(y):
        return sample_weight[dataset]
    raise InputError(
        f"y has the data sets {format_examples(y)}; sample_weight must map the same names."
    )


def _group_by_dataset(y: Any, score: Any) -> dict[str, tuple[Any, Any]]:
    """Return each data set's labels and scores. `score` may nest data sets or models outermost."""
    if not isinstance(y, Mapping):
        return {"data": (y, score)}
    if y and isinstance(score, Mapping):
        if set(score) == set(y):
            return {dataset: (y[dataset], score[dataset]) for dataset in y}
        if all(isinstance(values, Mapping) and set(values) == set(y) for values in score.values()):
            return {
                dataset: (y[dataset], {model: score[model][dataset] for model in score})
                for dataset in y
            }
    raise InputError(f"y has the data sets {format_examples(y)}; score must map the same names.")
