"""The section `internal_validation`: how fitted models are validated on their training set."""

from typing import Any, Literal, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from prledger.config.section import Name, Section

_RESAMPLING_SETTINGS = ("replicates", "folds", "repeats", "by", "seed")


class InternalValidation(Section):
    """Evaluate the fitted models on datasets.training, by refitting them on resamples of it."""

    method: Literal["bootstrap", "cross_validation"]
    """Subtract the bootstrap's estimate of optimism, or predict each fold from the others."""
    replicates: int = Field(default=500, ge=50, le=10_000)
    """The number of bootstrap samples."""
    folds: int = Field(default=10, ge=2, le=100)
    """The number of cross-validation folds."""
    repeats: int = Field(default=5, ge=1, le=100)
    """How many times cross-validation is run, each time with new folds."""
    by: Name | None = None
    """Instead of random folds, leave out each level of this column in turn, such as a centre."""
    seed: int = Field(default=20261026, ge=0, lt=2**32)
    """The seed for the bootstrap samples or the random folds."""

    @property
    def applicable_settings(self) -> tuple[str, ...]:
        """The settings that the method reads."""
        if self.method == "bootstrap":
            return ("replicates", "seed")
        return ("by",) if self.by else ("folds", "repeats", "seed")

    @property
    def repeat_count(self) -> int:
        """The number of out-of-fold predictions of each row, which is 0 under the bootstrap."""
        if self.method == "bootstrap":
            return 0
        return 1 if self.by else self.repeats

    @model_validator(mode="after")
    def _reject_inapplicable_settings(self) -> Self:
        for name in _RESAMPLING_SETTINGS:
            is_set = name in self.model_fields_set and getattr(self, name) is not None
            if is_set and name not in self.applicable_settings:
                has_levels = self.method == "cross_validation" and name != "replicates"
                cause = "`by`" if has_levels else f"`method: {self.method}`"
                raise ValueError(f"`{name}` does not apply with {cause}; remove one of them")
        return self

    @model_serializer(mode="wrap")
    def _omit_inapplicable_settings(self, serialize: SerializerFunctionWrapHandler) -> Any:
        """Omit the defaults that the method does not read, so that the dump validates."""
        omitted_names = set(_RESAMPLING_SETTINGS) - set(self.applicable_settings)
        return {name: value for name, value in serialize(self).items() if name not in omitted_names}
