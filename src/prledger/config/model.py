"""One entry of `models`."""

import string
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator
lazy from matplotlib.colors import is_color_like, to_hex

from prledger.config.datasets import Label
from prledger.config.section import Listed, Name, Section, Words
from prledger.errors import quote_value, suggest_nearest


def _convert_colour(text: str) -> str:
    """Return the hex code of a matplotlib colour that is visible on white."""
    if not is_color_like(text):
        raise ValueError(f'{quote_value(text)} is not a colour; write one such as "#0072B2"')
    if min(bytes.fromhex(to_hex(text)[1:])) > 240:
        raise ValueError(f"{quote_value(text)} would not show on white")
    return to_hex(text)


def _normalize_colour(text: str) -> str:
    """Return a colour's hex code, without loading matplotlib if it is one already."""
    is_hex = len(text) == 7 and text[0] == "#" and set(text[1:]) <= set(string.hexdigits)
    return text.lower() if is_hex and min(bytes.fromhex(text[1:])) <= 240 else _convert_colour(text)


class Model(Section):
    """One model: where its scores come from, and how it is drawn."""

    label: Words | None = None
    """The name in figures and tables. Defaults to the key."""
    column: Name | None = None
    """The column of scores. Defaults to the key."""
    name: Name | None = None
    """The model's name in `columns.model` or for `{model}`. Defaults to the key."""
    features: Annotated[list[Name], Listed] = Field(default=[], max_length=200)
    """Fit a logistic model on these columns of datasets.training."""
    reference_levels: dict[Name, Label] = Field(default={})
    """The reference level of each categorical feature. Defaults to the first when sorted."""
    direction: Literal["higher", "lower"] = "higher"
    """Whether higher or lower scores indicate the positive class."""
    probability: bool = False
    """The scores are predicted risks, so calibration and net benefit apply."""
    percent: bool = False
    """The scores are risks from 0 to 100. Frozen scores and thresholds are on 0 to 1."""
    softmax_over: Annotated[list[Name], Field(min_length=2, max_length=1000)] | None = None
    """The logit columns of all classes, including `column`, whose softmax is the score."""
    transform: Literal["complement", "sigmoid"] | None = None
    """Use 1 minus a probability, such as that of survival, or the sigmoid of a logit."""
    decimals: int | None = Field(default=None, ge=0, le=15)
    """Round scores to this many decimals. By default, only fitted risks are, to 4 or more."""
    color: Annotated[str, AfterValidator(_normalize_colour)] | None = None
    """A quoted hex code or a matplotlib colour name."""
    line: Literal["solid", "dashed", "dotted", "dashdot"] | None = None
    """The line style. Defaults to solid if `color` is set, and otherwise to the palette's."""

    @model_validator(mode="after")
    def _validate_options(self) -> Self:
        if self.features and self.column:
            raise ValueError("give `features` to fit a model or `column` to read one, not both")
        if self.features and self.percent:
            raise ValueError("`percent` is for a column of risks, not for a fitted model")
        if self.is_risk and self.direction == "lower":
            raise ValueError(
                "a risk of the positive class cannot have `direction: lower`; for the probability "
                "of the negative class, set `transform: complement` instead"
            )
        return self

    @model_validator(mode="after")
    def _validate_transforms(self) -> Self:
        if self.features and (self.softmax_over or self.transform):
            raise ValueError("`softmax_over` and `transform` are not for a fitted model")
        if self.softmax_over and self.transform == "sigmoid":
            raise ValueError("give `softmax_over` or `transform: sigmoid`, not both")
        if self.percent and self.reads_logits:
            raise ValueError("logits are not percentages; replace `percent` by `probability`")
        if self.softmax_over and len(set(self.softmax_over)) < len(self.softmax_over):
            raise ValueError("`softmax_over` lists a column twice")
        return self

    @model_validator(mode="after")
    def _validate_reference_levels(self) -> Self:
        for name in self.reference_levels:
            if name not in self.features:
                raise ValueError(
                    f"`reference_levels` has {quote_value(name)}, which is not among this model's "
                    f"`features`.{suggest_nearest(name, self.features)}"
                )
        return self

    @property
    def reads_logits(self) -> bool:
        """Whether the source column holds logits, which are converted to probabilities."""
        return bool(self.softmax_over) or self.transform == "sigmoid"

    @property
    def is_risk(self) -> bool:
        """Whether the scores are predicted probabilities."""
        return self.probability or self.percent or bool(self.features)

    @property
    def rounding(self) -> int | None:
        """The decimals that scores are frozen to, or None for all.

        A fit can raise a fitted model's default of four; `apply_fitted_decimals` sets its choice.
        """
        return 4 if self.features and self.decimals is None else self.decimals
