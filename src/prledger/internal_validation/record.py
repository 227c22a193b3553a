"""The stored result of an internal validation."""

from typing import Literal, Self

from pydantic import Field, model_validator

from prledger.io.files import JsonRecord
from prledger.ledger.measures import StatisticKey
from prledger.migrations.records import VersionedRecord


class FitFailure(JsonRecord):
    """A model that could not be fitted to the resample at `index`, which counts from 0."""

    index: int
    model: str
    cause: str


class ReplicateSeries(JsonRecord):
    """One model's values of one metric, with an element per bootstrap replicate.

    Attributes
    ----------
    model, measure, metric_name, at, reference
        The `StatisticKey` fields of the apparent value.
    resample, original
        The value of the refitted model on the rows that were drawn, and on all training rows.
        None where a fit failed or the metric is undefined.
    """

    model: str
    measure: str
    metric_name: str | None = None
    at: float | None = None
    reference: bool = False
    resample: list[float | None]
    original: list[float | None]

    @property
    def key(self) -> StatisticKey:
        """The key of the apparent value."""
        return StatisticKey(
            self.measure,
            "training",
            self.model,
            reference=self.reference,
            at=self.at,
            metric_name=self.metric_name,
        )

    def list_differences(self) -> list[float]:
        """Return `resample` minus `original`, for each replicate that has both."""
        return [
            resample - original
            for resample, original in zip(self.resample, self.original, strict=True)
            if resample is not None and original is not None
        ]


class ValidationRecord(VersionedRecord):
    """What the ledger needs of an internal validation, apart from out-of-fold predictions.

    Attributes
    ----------
    method, seed
        The settings of those names. `seed` is None under `by`, which draws nothing.
    n_resamples
        The number of bootstrap replicates, or of folds in all repeats, failed ones included.
    n_folds, n_repeats
        The number of folds in one repeat, and of repeats. None under the bootstrap.
    failures
        The failed fits. Their resamples are left out for every model.
    series
        The bootstrap's results. Empty under cross-validation.
    settings
        The result of `collect_frozen_settings` for the run that published the record.
    """

    format: Literal["prledger/internal-validation/1"] = Field(
        default="prledger/internal-validation/1", alias="schema"
    )
    method: Literal["bootstrap", "cross_validation"]
    seed: int | None
    n_resamples: int
    n_folds: int | None = None
    n_repeats: int | None = None
    failures: list[FitFailure]
    series: list[ReplicateSeries] = Field(default=[])
    settings: dict[str, str] = Field(default={})

    @property
    def failed_count(self) -> int:
        """The number of resamples that were left out."""
        return len({failure.index for failure in self.failures})

    @model_validator(mode="after")
    def _validate_lengths(self) -> Self:
        for series in self.series:
            if not len(series.resample) == len(series.original) == self.n_resamples:
                raise ValueError("each series must have n_resamples values")
        if not all(0 <= failure.index < self.n_resamples for failure in self.failures):
            raise ValueError("the index of a failure must be below n_resamples")
        return self
