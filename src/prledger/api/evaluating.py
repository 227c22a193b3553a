"""`prledger.evaluate`: the pipeline's statistics, computed from arrays."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import choose_decisions, collect_setting_statistics
from prledger.api.evaluation import Evaluation
from prledger.api.planning import build_array_plan, build_metric_settings, build_model_settings
from prledger.data.array_layouts import ArrayArguments, split_by_model, stack_task_columns
from prledger.data.from_arrays import build_table_from_arrays
from prledger.data.imputations import is_imputation_name, reject_original_rows
from prledger.data.table import PredictionTable
from prledger.errors import InputError, quote_value
from prledger.figures.context import RenderContext
from prledger.ledger.notices import iter_notices
from prledger.ledger.phrases import to_plain_text
from prledger.ledger.schema import Ledger, index_statistics
from prledger.metrics.arrays import Directions, as_codes, collect_model_scores
from prledger.metrics.positive_class import resolve_positive
from prledger.plan import Plan
from prledger.processes import get_available_cpu_count


def _evaluate_table(plan: Plan, table: PredictionTable) -> Evaluation:
    decisions = choose_decisions(plan.config, None, None) if plan.config.has_thresholds else {}
    analysis = analyse_dataset(plan, table, "test", decisions, get_available_cpu_count())
    statistics = [*analysis.statistics, *collect_setting_statistics(plan.config)]
    by_id = index_statistics(statistics)
    labels = {model: model for model in plan.config.models}
    ledger = Ledger.from_statistics(statistics, labels, {"test": "Test set"}, "")
    ledger = ledger.model_copy(update=plan.config.display_names)
    return Evaluation(
        {key: statistic.value for key, statistic in by_id.items()},
        {key: statistic.reason for key, statistic in by_id.items() if statistic.reason},
        analysis,
        RenderContext(plan, ledger, "test", {}),
    )


def _select_repeat_column(
    repeat: ArrayLike | None, imputation: ArrayLike | None
) -> ArrayLike | None:
    """Return the one argument that fills the repeat axis, if either does."""
    if imputation is None:
        if is_imputation_name(name := str(getattr(repeat, "name", ""))):
            raise InputError(
                f"repeat: {quote_value(name)} numbers imputations, and a mean over repeats would "
                "give intervals that are too narrow.\nPass it as imputation= instead."
            )
        return repeat
    if repeat is not None:
        raise InputError(
            "imputation= cannot be combined with repeat=.\n"
            "Average each subject's scores over the seeds or runs, within each imputation."
        )
    as_codes(imputation, "imputation")  # validates it under its own name
    reject_original_rows(imputation)
    return imputation


def evaluate(
    y: ArrayLike,
    scores: Mapping[str, ArrayLike] | ArrayLike,
    cluster: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    time: ArrayLike | None = None,
    horizon: float | None = None,
    time_unit: str | None = None,
    competing_events: object = None,
    model: ArrayLike | str | None = None,
    tasks: Iterable[object] | None = None,
    task: ArrayLike | None = None,
    repeat: ArrayLike | None = None,
    imputation: ArrayLike | None = None,
    id: ArrayLike | None = None,
    subgroups: Mapping[str, ArrayLike] | ArrayLike | None = None,
    fold: ArrayLike | None = None,
    metrics: Mapping[str, Mapping[str, Any]] | Sequence[str] | None = None,
    operating_point: Mapping[str, Any] | None = None,
    compare_to: str | None = None,
    positive: object = None,
    pos_label: object = None,
    direction: Directions = "higher",
    probability: bool | Sequence[str] = False,
    calibration_clip: float | None = None,
    level: float = 0.95,
    method: Literal["jackknife", "bootstrap"] = "jackknife",
    replicates: int = 2000,
    seed: int = 0,
    bands: bool = False,
) -> Evaluation:
    """Estimate each model's metrics with confidence intervals, and their paired differences.

    The values and ids are those of the pipeline's ledger for the same data.

    Parameters
    ----------
    y : array-like of shape (n,) or (n, n_tasks)
        The outcomes: binary labels, a column of them per task, or each row's class. With `time`,
        whether follow-up ended in the event.
    scores : array-like of shape (n,) or (n, n_tasks), mapping of them, or DataFrame
        The scores of one model, or of several by name. A DataFrame has a column per model beside
        binary labels, and otherwise a column per task or class.
    cluster : array-like of shape (n,), optional
        Rows with the same value are dependent, such as one patient's scans.
    sample_weight : array-like of shape (n,), optional
        Sampling weights.
    time : array-like of shape (n,), optional
        The time to the event or to the end of follow-up. Needs `horizon`.
    horizon : float, optional
        The time by which an event counts as positive. Rows are weighted for censoring.
    time_unit : str, optional
        The unit of `time` and `horizon`, in the plural, such as "years". It converts nothing.
    competing_events : object or list, optional
        The statuses in `y` that prevent the event, such as death from another cause. Their rows
        are negative, and the one remaining status means censored. Needs `time`.
    model : array-like of shape (n,) or str, optional
        In long-format data, the model that scored each row. A string names the only model.
    tasks : sequence or mapping, optional
        The task or class of each column of two-dimensional arrays. From a DataFrame, it selects
        columns by name. The default is the DataFrames' columns, or else 0, 1, 2, and so on. A
        mapping also gives each task a display name.
    task, repeat : array-like of shape (n,), optional
        Each row's task, and its seed or run. Estimates are averaged over them.
    imputation : array-like of shape (n,), optional
        In multiply imputed data, each row's imputation. Results are pooled by Rubin's rules. Leave
        out the rows of the data before imputation.
    id : array-like of shape (n,), optional
        Which rows of different models, tasks and repeats are one subject. By default they pair by
        position.
    subgroups : array-like of shape (n,), mapping of them, or DataFrame, optional
        Columns whose levels are each reported.
    fold : array-like of shape (n,), optional
        The cross-validation fold in which each row was held out.
    metrics : sequence of str or mapping, optional
        The metrics to show and compare, as names or as the config's `metrics` section. The default
        is AP and AUROC.
    operating_point : mapping, optional
        The config's `operating_point` section, with a rule that needs no validation set: `fixed`,
        `top_k` or `argmax`. Metrics at a threshold, such as F1, need it.
    compare_to : str, optional
        The one model to compare the others with. By default every pair is compared.
    positive : object, optional
        The positive label. Required unless the labels are 0/1, -1/1 or booleans.
    pos_label : object, optional
        An alias of `positive`, and the name that scikit-learn's scorers need.
    direction : {"higher", "lower"} or mapping of them, default "higher"
        Which end of the scores means positive.
    probability : bool or sequence of str, default False
        Whether the scores are risks, or which models' are. Those also get calibration measures
        and net benefit.
    calibration_clip : float, optional
        For the calibration intercept and slope, keep risks at least this far from 0 and 1.
    level : float, default 0.95
        The confidence level.
    method : {"jackknife", "bootstrap"}, default "jackknife"
        How the intervals of the rank metrics are computed.
    replicates : int, default 2000
        The number of bootstrap replicates.
    seed : int, default 0
        The bootstrap's seed.
    bands : bool, default False
        Draw pointwise bootstrap bands in `Evaluation.plot`.

    Returns
    -------
    Evaluation
        The statistics, with methods for a table and a plot.

    Raises
    ------
    InputError
        If the arrays cannot be used, or the options cannot be combined.

    Warns
    -----
    UserWarning
        For each caveat that the pipeline would report, such as an AUROC below chance.

    References
    ----------
    DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more
    correlated receiver operating characteristic curves: a nonparametric approach. Biometrics 44,
    837-845.

    Efron B, Tibshirani RJ (1993). An Introduction to the Bootstrap. Chapman & Hall.

    Examples
    --------
    >>> y = [1, 0, 1, 0] * 10
    >>> scores = {"a": [0.9, 0.8, 0.7, 0.1] * 10, "b": [0.7, 0.6, 0.3, 0.4] * 10}
    >>> result = prledger.evaluate(y, scores)
    >>> round(result.stats["a_ap"], 3), result.stats["b_minus_a_auroc"]
    (0.833, -0.25)
    """
    positive = resolve_positive(positive, pos_label)
    model_name = model if isinstance(model, str) else None
    arguments = ArrayArguments.from_arguments(
        y,
        scores,
        subgroups,
        model=model if model_name is None else None,
        cluster=cluster,
        sample_weight=sample_weight,
        time=time,
        task=task,
        repeat=_select_repeat_column(repeat, imputation),
        fold=fold,
        id=id,
    )
    is_argmax = isinstance(operating_point, Mapping) and operating_point.get("rule") == "argmax"
    arguments = stack_task_columns(arguments, tasks, positive, assigns_classes=is_argmax)
    arguments = split_by_model(arguments, model_name)
    columns = {
        "ids" if name == "id" else name: values for name, values in arguments.columns.items()
    }
    table = build_table_from_arrays(
        arguments.y,
        arguments.scores,
        positive=positive,
        horizon=horizon,
        competing_events=competing_events,
        subgroups=arguments.subgroups,
        has_stacked_tasks=arguments.has_stacked_tasks,
        is_imputed=imputation is not None,
        **columns,
    )
    models = collect_model_scores(arguments.scores, direction)
    directions = {name: model_direction for name, (_, model_direction) in models.items()}
    settings: dict[str, Any] = {
        "models": build_model_settings(directions, probability),
        "tasks": [name for name in table.task_names if name is not None],
        "operating_point": operating_point,
        "compare_to": compare_to,
        "horizon": horizon,
        "time_unit": time_unit,
        "calibration_clip": calibration_clip,
        "intervals": {
            "level": level,
            "method": method,
            "replicates": replicates,
            "seed": seed,
            "bands": bands,
        },
    }
    if isinstance(tasks, Mapping):
        settings["tasks"] = {str(name): label for name, label in tasks.items()}
    if metrics is not None:
        settings["metrics"] = build_metric_settings(metrics)
    parameters = [
        "imputation" if name == "repeat" and imputation is not None else name for name in columns
    ]
    plan = build_array_plan(settings, parameters, list(table.subgroups))
    evaluation = _evaluate_table(plan, table)
    for notice in iter_notices(evaluation._context.ledger, evaluation._context.settings):
        warnings.warn(to_plain_text(notice), stacklevel=2)
    return evaluation
