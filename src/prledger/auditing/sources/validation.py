"""Verify the frozen results of an internal validation, by refitting its resamples if possible."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sklearn

from prledger.auditing.context import AuditContext, compare_mappings
from prledger.auditing.recompute.inputs import ReferenceRows
from prledger.auditing.recompute.resamples import RISK_TOLERANCE, ReferenceModel, evaluate_risks
from prledger.auditing.recompute.weighting import recompute_weights
from prledger.auditing.results import Failure, Findings, Trusted, attribute_errors_to
from prledger.auditing.sources.training_copies import TrainingCopy, load_training_copy
from prledger.data.table import FOLD, REPEAT, PredictionTable
from prledger.fit.models import build_design_matrix
from prledger.internal_validation.resamples import Resample
from prledger.io import layout

# A run refits at most this many resamples, and fewer if their rows would exceed the second limit.
MAX_SAMPLED_RESAMPLES, MAX_SAMPLED_ROWS = 5, 500_000


def _list_row_columns(table: PredictionTable, subgroups: Sequence[str]) -> list[Any]:
    """Return the columns that describe a row apart from its scores, with levels by name."""
    levels = [table.subgroups[name] for name in subgroups]
    level_names = [np.array(column.names)[column.codes] for column in levels]
    return [table.outcome, *table.design.to_columns().values(), *level_names]


def _verify_out_of_fold_rows(audit_context: AuditContext, out_of_fold: PredictionTable) -> Findings:
    """Verify that each repeat has each training row once, and a fold for each converged fit."""
    record, apparent = audit_context.validation_record, audit_context.load_table("training")
    options = audit_context.config.internal_validation
    assert options is not None
    fold_count = record.n_folds or 1
    failed_indices = {failure.index for failure in record.failures}
    indices = _compute_resample_indices(out_of_fold, fold_count)
    if set(np.unique(indices).tolist()) != set(range(record.n_resamples)) - failed_indices:
        yield Failure(layout.OUT_OF_FOLD, FOLD, "each fold whose fit converged", "other folds")

    def count_rows(table: PredictionTable) -> Counter[tuple[Any, ...]]:
        columns = _list_row_columns(table, list(apparent.subgroups))
        return Counter(zip(*(column.tolist() for column in columns), strict=True))

    expected_rows = count_rows(apparent)
    for repeat in np.unique(indices // fold_count):
        rows = count_rows(out_of_fold.take_rows(np.flatnonzero(indices // fold_count == repeat)))
        is_complete = all(index // fold_count != repeat for index in failed_indices)
        if rows - expected_rows or (is_complete and rows != expected_rows):
            yield Failure(layout.OUT_OF_FOLD, f"repeat {repeat + 1}", "the training rows", "others")
    if options.by:
        codes = out_of_fold.subgroups[options.by].codes
        pair_count = np.unique([indices, codes], axis=1).shape[1]
        if not pair_count == len(np.unique(indices)) == len(np.unique(codes)):
            yield Failure(layout.OUT_OF_FOLD, FOLD, f"one fold per level of {options.by}", "others")


def _compute_resample_indices(out_of_fold: PredictionTable, fold_count: int) -> Any:
    """Return the index of the resample that predicted each row."""
    repeats, folds = (
        np.array([int(name or 1) - 1 for name in key.names])[key.codes]
        for key in (out_of_fold.keys[REPEAT], out_of_fold.keys[FOLD])
    )
    return repeats * fold_count + folds


def _verify_record(audit_context: AuditContext) -> Findings:
    """Verify the record's counts against the config, and that a failed replicate has no values."""
    record, options = audit_context.validation_record, audit_context.config.internal_validation
    assert options is not None
    expected: dict[str, Any] = {
        "method": options.method,
        "seed": None if options.by else options.seed,
    }
    expected["n_resamples"] = options.replicates
    if options.repeat_count:
        subgroups = audit_context.load_table("training").subgroups
        fold_count = len(subgroups[options.by].names) if options.by else options.folds
        expected |= {"n_folds": fold_count, "n_repeats": options.repeat_count}
        expected["n_resamples"] = fold_count * options.repeat_count
    actual = record.model_dump(include=set(expected))
    yield from compare_mappings(layout.INTERNAL_VALIDATION, expected, actual)
    for series_id, count in Counter(series.key.id for series in record.series).items():
        if count > 1:
            yield Failure(layout.INTERNAL_VALIDATION, series_id, "one series", f"{count} series")
    for series in record.series:
        for index in (failure.index for failure in record.failures):
            if (series.resample[index], series.original[index]) != (None, None):
                location = f"{series.key.id}, failed replicate {index}"
                yield Failure(layout.INTERNAL_VALIDATION, location, "no value", "a value")


class _ResampleVerifier:
    """Refits the models to resamples of one copy of the training data, and compares the results."""

    def __init__(
        self, audit_context: AuditContext, copy: TrainingCopy, out_of_fold: PredictionTable | None
    ) -> None:
        self._context, self._table, self._out_of_fold = audit_context, copy.table, out_of_fold
        self._record, coefficients = audit_context.validation_record, audit_context.coefficients
        assert coefficients is not None
        self._models = {}
        for model in audit_context.config.fitted_models:
            features = audit_context.config.models[model].features
            _, *terms = build_design_matrix(copy.dataset, features, coefficients.levels).values()
            self._models[model] = ReferenceModel(np.array(terms).T, self._table.outcome)
        self._all_rows = self._build_rows(self._table)
        if out_of_fold:
            self._indices = _compute_resample_indices(out_of_fold, self._record.n_folds or 1)

    def _build_rows(self, table: PredictionTable) -> ReferenceRows:
        settings = self._context.analysis_config
        return ReferenceRows(
            settings, "training", table, recompute_weights(table, settings, "training")
        )

    def _compare_risks(
        self, file: str, location: str, expected: PredictionTable, actual: PredictionTable
    ) -> Findings:
        """Verify that two tables have the same rows in any order, up to the rounding of risks."""
        subgroups = list(expected.subgroups)
        for model, settings in self._context.frozen_config.models.items():
            is_rounded = file != layout.OUT_OF_FOLD or self._context.config.models[model].rounding
            rounding_error = 0.5 * 10.0 ** -(settings.rounding or 0) if is_rounded else 0
            sorted_columns = []
            for table in (expected, actual):
                columns = [table.scores[model], *_list_row_columns(table, subgroups)]
                order = np.lexsort(columns)
                sorted_columns.append([column[order] for column in columns])
            (risks, *columns), (actual_risks, *actual_columns) = sorted_columns
            if not all(map(np.array_equal, columns, actual_columns, strict=True)):
                yield Failure(file, location, "the rows of the training data", "other rows")
                return
            for row in np.flatnonzero(
                ~(abs(risks - actual_risks) <= RISK_TOLERANCE + rounding_error)
            )[:1]:
                yield Failure(
                    file, f"{location}, {model}", float(risks[row]), float(actual_risks[row])
                )

    def verify_apparent_risks(self) -> Findings:
        """Verify the frozen predictions of the final models, which the optimism is taken from."""
        weight = self._all_rows.weight
        weight = np.ones(self._table.row_count) if weight is None else weight
        risks = {key: model.predict_risks(weight) for key, model in self._models.items()}
        expected, actual = replace(self._table, scores=risks), self._context.load_table("training")
        file = layout.get_predictions_path("training")
        yield from self._compare_risks(file, "the final fit", expected, actual)

    def _verify_replicate(
        self, index: int, rows: ReferenceRows, risks: dict[str, Any], field: str
    ) -> Findings:
        """Verify the values in `field` of every series, which are those of `risks` on `rows`."""
        for model, scores in risks.items():
            threshold = None
            if decision := self._context.decisions.get(model):
                threshold = decision.get_group_decision((None, None)).resolve_threshold_for_scores(
                    scores
                )
            series_values = [
                (series, getattr(series, field)[index])
                for series in self._record.series
                if series.model == model
            ]
            evaluation = evaluate_risks(rows, model, scores, threshold)
            for series, expected, actual in evaluation.iter_mismatches(series_values):
                location = f"{series.key.id}, {field}[{index}]"
                yield Failure(layout.INTERNAL_VALIDATION, location, expected, actual)

    def verify_resample(self, index: int, resample: Resample) -> Findings:
        """Verify the recorded failure, the replicate or the fold's predictions at `index`."""
        drawn_indices = np.repeat(np.arange(self._table.row_count), resample.counts)
        drawn_rows = self._build_rows(self._table.take_rows(drawn_indices))
        weight = np.bincount(drawn_indices, drawn_rows.weight, self._table.row_count)
        failed_models = [item.model for item in self._record.failures if item.index == index]
        for model in failed_models:
            if self._models[model].has_maximum(weight):
                location = f"{model}, resample {index}"
                yield Failure(layout.INTERNAL_VALIDATION, location, "a converged fit", "a failure")
        if failed_models:
            return
        risks = {key: model.predict_risks(weight) for key, model in self._models.items()}
        if self._out_of_fold is None or resample.held_out is None:
            drawn_risks = {model: values[drawn_indices] for model, values in risks.items()}
            yield from self._verify_replicate(index, drawn_rows, drawn_risks, "resample")
            yield from self._verify_replicate(index, self._all_rows, risks, "original")
            return
        expected = replace(self._table, scores=risks).take_rows(np.flatnonzero(resample.held_out))
        actual = self._out_of_fold.take_rows(np.flatnonzero(self._indices == index))
        yield from self._compare_risks(layout.OUT_OF_FOLD, f"resample {index}", expected, actual)


def _select_indices(audit_context: AuditContext, row_count: int) -> set[int]:
    """Return the resamples to refit: all, or for a run's own audit a few at even intervals."""
    count = audit_context.validation_record.n_resamples
    if not audit_context.is_self_audit:
        return set(range(count))
    sample_size = max(1, min(MAX_SAMPLED_RESAMPLES, MAX_SAMPLED_ROWS // row_count))
    return set(np.linspace(0, count - 1, sample_size).round().astype(int).tolist())


def _iter_refit_findings(
    verifier: _ResampleVerifier, resamples: Iterator[Resample], indices: set[int]
) -> Findings:
    yield from verifier.verify_apparent_risks()
    for index, resample in enumerate(resamples):
        if index in indices:
            yield from verifier.verify_resample(index, resample)


def verify_internal_validation(audit_context: AuditContext) -> Findings:
    """Verify the record and any out-of-fold predictions, as far as the available files allow."""
    out_of_fold = audit_context.load_out_of_fold_table()
    with attribute_errors_to(layout.INTERNAL_VALIDATION):
        yield from _verify_record(audit_context)
        if out_of_fold:
            yield from _verify_out_of_fold_rows(audit_context, out_of_fold)
    results = "out-of-fold predictions" if out_of_fold else "bootstrap replicates"
    copy = load_training_copy(audit_context)
    if copy is None:
        yield Trusted(
            f"the internal validation's {results} and failed fits, which every validated value "
            "rests on; they were not refitted, since the training data is not here"
        )
        return
    indices = _select_indices(audit_context, copy.table.row_count)
    with (
        attribute_errors_to(layout.INTERNAL_VALIDATION),
        sklearn.config_context(skip_parameter_validation=True),
    ):
        verifier = _ResampleVerifier(audit_context, copy, out_of_fold)
        findings = list(_iter_refit_findings(verifier, copy.resamples, indices))
    yield from findings
    count = audit_context.validation_record.n_resamples
    audit_context.refitted_fraction = len(indices) / count
    if len(indices) < count:
        yield Trusted(
            f"{count - len(indices)} of the internal validation's {count} resamples; this run "
            f"refitted {len(indices)}, and `prledger audit` refits all",
            is_partial=True,
        )
