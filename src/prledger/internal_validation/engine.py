"""Run the internal validation that the config asks for."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from prledger.analysis.declared import choose_decisions
from prledger.config.project import Config
from prledger.data.categories import Categorical
from prledger.data.dataset import LoadedDataset
from prledger.data.table import FOLD, REPEAT, PredictionTable
from prledger.errors import InputError
from prledger.fit.models import Coefficients
from prledger.internal_validation.bootstrap import evaluate_replicates
from prledger.internal_validation.record import ValidationRecord
from prledger.internal_validation.refitting import ModelRefitter
from prledger.internal_validation.resamples import Resample, iter_resamples, order_rows
from prledger.metrics.arrays import FloatArray, IntArray
from prledger.metrics.decision import Decisions

FAILED_FOLD = -1


@dataclass(frozen=True, eq=False)
class ValidationResult:
    """The result of `validate_models`.

    Attributes
    ----------
    record
        The counts, the failures and the bootstrap's values.
    out_of_fold
        The training rows, once per repeat and without those of failed folds, with their folds and
        each model's out-of-fold risks. None under the bootstrap.
    """

    record: ValidationRecord
    out_of_fold: PredictionTable | None = None


def _take_training_rows(training: LoadedDataset, rows: IntArray) -> LoadedDataset:
    """Return the table and the features of `rows`."""
    features = {
        name: column.take_rows(rows) if isinstance(column, Categorical) else column[rows]
        for name, column in training.features.items()
    }
    return replace(training, table=training.table.take_rows(rows), features=features)


def _build_numbered_key(codes: IntArray) -> Categorical:
    """Return a key whose levels are named from 1, without the levels that `codes` lacks."""
    names = [str(number + 1) for number in range(int(codes.max()) + 1)]
    return Categorical(codes.astype(np.int32), names).take_rows(slice(None))


def _predict_out_of_fold(
    refitter: ModelRefitter, resamples: Iterable[Resample], fold_count: int, repeat_count: int
) -> tuple[IntArray, dict[str, FloatArray]]:
    """Return each row's fold, or `FAILED_FOLD`, and its risks by model, with a row per repeat."""
    folds = np.full((repeat_count, len(refitter.sample.outcome)), FAILED_FOLD)
    risks = {model: np.full(folds.shape, np.nan) for model in refitter.designs}
    for batch in refitter.iter_refits(resamples):
        for offset, index in enumerate(batch.indices):
            (repeat, fold), held_out = divmod(index, fold_count), batch.resamples[offset].held_out
            folds[repeat, held_out] = fold
            for model, design in refitter.designs.items():
                fold_risks = design.compute_risks(batch.logits[model][offset])
                risks[model][repeat, held_out] = fold_risks[held_out]
    refitter.reject_frequent_failures(fold_count * repeat_count, "folds")
    return folds, risks


def _build_out_of_fold_table(
    training: LoadedDataset, folds: IntArray, risks: dict[str, FloatArray]
) -> PredictionTable:
    """Stack the repeats of `folds` and `risks`, whose columns are the rows of `training`."""
    repeats, rows = np.nonzero(folds != FAILED_FOLD)
    table = training.table.take_rows(rows)
    if not np.ptp(table.outcome.view(np.int8)):
        raise InputError(
            f"{training.source_name}, internal_validation: the folds whose fits converge hold "
            "only one class.\nRemove a feature, merge its rare levels, or train on more rows."
        )
    keys = dict(table.keys)
    if len(folds) > 1:
        keys[REPEAT] = _build_numbered_key(repeats)
    keys[FOLD] = _build_numbered_key(folds[repeats, rows])
    scores = {model: values[repeats, rows] for model, values in risks.items()}
    return replace(table, scores=scores, keys=keys)


def validate_models(
    config: Config,
    training: LoadedDataset,
    coefficients: Coefficients,
    decisions: Decisions | None = None,
) -> ValidationResult:
    """Refit the models to resamples of `training`, as `config.internal_validation` asks.

    Parameters
    ----------
    config
        The project's settings.
    training
        The training set with its clusters. Its row order does not affect the result.
    coefficients
        The fit to all of `training`.
    decisions
        Each model's threshold, which the bootstrap holds fixed. The rules `fixed` and `top_k` need
        none. Under any other rule, no metric at the operating point is estimated without them.

    Raises
    ------
    InputError
        If the rows cannot be resampled as asked, or a fit fails in more than half of the resamples.
    """
    options, point = config.internal_validation, config.operating_point
    assert options is not None
    rows = order_rows(training)
    ordered_training = _take_training_rows(training, rows)
    refitter = ModelRefitter(config, ordered_training, coefficients)
    resamples = iter_resamples(config, ordered_training)
    if options.method == "bootstrap":
        if not decisions and point and point.rule in ("fixed", "top_k"):
            decisions = choose_decisions(config, None, None)
        series = evaluate_replicates(config, refitter, resamples, decisions or {})
        return ValidationResult(
            ValidationRecord(
                method=options.method,
                seed=options.seed,
                n_resamples=options.replicates,
                failures=refitter.failures,
                series=series,
            )
        )
    fold_count = len(training.table.subgroups[options.by].names) if options.by else options.folds
    folds, risks = _predict_out_of_fold(refitter, resamples, fold_count, options.repeat_count)
    record = ValidationRecord(
        method=options.method,
        seed=None if options.by else options.seed,
        n_resamples=fold_count * options.repeat_count,
        n_folds=fold_count,
        n_repeats=options.repeat_count,
        failures=refitter.failures,
    )
    source_order = np.argsort(rows)
    risks = {model: values[:, source_order] for model, values in risks.items()}
    return ValidationResult(
        record, _build_out_of_fold_table(training, folds[:, source_order], risks)
    )
