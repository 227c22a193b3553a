"""The sections that say where the data is, and what its columns mean."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from prledger.config.display_names import NamesWithDisplay
from prledger.config.placeholders import (
    AXES,
    REPEAT_PLACEHOLDER,
)
from prledger.config.section import Listed, Name, Proportion, Section, Words
from prledger.errors import quote_value
from prledger.io.limits import MAX_ROWS


def _normalize_encoding(name: str) -> str:
    """Return the canonical name of an encoding, ignoring a suffix such as `-sig`."""
    from charset_normalizer.utils import iana_name

    try:
        return iana_name(re.sub(r"[-_ ]?(sig|bom)$", "", name.lower()))
    except ValueError:
        raise ValueError(
            f"{quote_value(name)} is not an encoding; try utf-8, cp1252 or gbk"
        ) from None


Encoding = Annotated[str, AfterValidator(_normalize_encoding)]
RowCount = Annotated[int, Field(ge=2, le=MAX_ROWS)]
File = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
Label = Annotated[str, BeforeValidator(str, json_schema_input_type=str | float | bool)]
Labels = Annotated[
    list[Label],
    Field(min_length=1),
    BeforeValidator(
        lambda value: value if isinstance(value, list) else [value],
        json_schema_input_type=str | float | bool | list[str | float | bool],
    ),
]


class Simulation(Section):
    """Synthetic data sets, drawn from a logistic model."""

    seed: int = Field(default=20261026, ge=0, lt=2**32)
    """The seed of the random number generator."""
    training: RowCount = 600
    """The number of training rows."""
    test: RowCount = 300
    """The number of test rows, which are drawn after the training rows."""
    validation: int = Field(default=300, ge=0, le=MAX_ROWS)
    """The number of validation rows, which are drawn last. Use 0 for none."""
    intercept: float = -2.5
    """The intercept of the true logistic model."""
    coefficients: dict[Annotated[str, Field(pattern=r"^[A-Za-xz]\w*$")], float] = Field(
        default={"x1": 0.9, "x2": 1.0}, min_length=1, max_length=200
    )
    """The name and true coefficient of each predictor. Predictors are standard normal."""


class Dataset(Section):
    """The files of one data set, and which of their rows to read."""

    file: File | Annotated[dict[str, File], Field(min_length=1)]
    """The table's path from config.yaml, or one per model key. It may contain placeholders."""
    labels: File | None = None
    """A second table, joined on columns.id."""
    header: list[Name] | None = Field(default=None, min_length=1)
    """The names of the columns, for a file that has none."""
    join: Literal["position"] | None = None
    """Pair rows by their order, where the files have no ids."""
    where: dict[Name, Labels] | None = None
    """Keep only the rows that have this value, or one of these, in each column named."""
    sheet: Name | None = None
    """The worksheet to read from `file`."""
    labels_sheet: Name | None = None
    """The worksheet to read from `labels`."""
    encoding: Encoding | None = None
    """Overrides the top-level `encoding` for this data set."""
    decimal: Literal[".", ","] | None = None
    """Overrides the top-level `decimal` for this data set."""
    prevalence: Proportion | None = None
    """Reweight a case-control sample to this fraction of positives."""
    title: Words | None = None
    """The data set's name in the outputs."""

    @property
    def files(self) -> dict[str, str]:
        """The file names by role, with their placeholders unfilled."""
        templates = {"": self.file} if isinstance(self.file, str) else self.file
        files = {f"file.{key}" if key else "file": file for key, file in templates.items()}
        return files | ({"labels": self.labels} if self.labels else {})


class Columns(Section):
    """The role of each column in the data."""

    outcome: Name
    """The column of true labels."""
    score: Name | None = None
    """The column of scores for every model that does not set `column`."""
    id: Name | Annotated[list[Name], Field(min_length=1, max_length=10)] | None = None
    """The column or columns that identify a subject. Their values are never published."""
    task: Name | None = None
    """In a long table, the task that each row belongs to."""
    model: Name | None = None
    """In a long table, the model that scored each row."""
    repeat: Name | None = None
    """In a long table, the seed or run that each row comes from."""
    imputation: Name | None = None
    """Each row's imputation, for Rubin's rules. "{repeat}" takes it from file or column names."""
    cluster: Name | Annotated[list[Name], Field(min_length=1, max_length=10)] | None = None
    """One or more columns whose values are shared by dependent rows, such as one patient's."""
    weight: Name | None = None
    """The column of sampling weights: how many subjects each row represents."""
    time: Name | None = None
    """The time to the event, or to the end of follow-up. Needs horizon."""
    subgroups: NamesWithDisplay = Field(default=[], max_length=50)
    """The columns whose levels are reported, as a list or as a mapping to display names."""
    fold: Name | None = None
    """The cross-validation fold that each prediction was held out in. May also be repeat."""
    categorical: Annotated[list[Name], Listed] = Field(default=[])
    """Features to treat as categories although they look like numbers."""
    pooled: Annotated[list[Name], Listed] = Field(default=[])
    """Columns to exempt from the tests for repeated subjects and training rows."""

    @property
    def ids(self) -> list[str]:
        """The columns that together identify a subject."""
        return [self.id] if isinstance(self.id, str) else self.id or []

    @property
    def clusters(self) -> list[str]:
        """The columns that together identify a cluster."""
        return [self.cluster] if isinstance(self.cluster, str) else self.cluster or []

    @property
    def design(self) -> dict[str, str]:
        """The columns of weights and follow-up times, by role."""
        return {role: name for role in ("weight", "time") if (name := getattr(self, role))}

    @property
    def axes(self) -> dict[str, str]:
        """The task, model and repeat columns of a long table, by axis. Imputations are repeats."""
        axes = {axis: name for axis in AXES if (name := getattr(self, axis))}
        if self.imputation and self.imputation != REPEAT_PLACEHOLDER:
            axes["repeat"] = self.imputation
        return axes


def _expand_dataset_path(entry: Any) -> Any:
    """Accept a bare path as a data set with default settings."""
    return {"file": entry} if isinstance(entry, str) else entry


DatasetOrPath = Annotated[
    Dataset, BeforeValidator(_expand_dataset_path, json_schema_input_type=str | Dataset)
]
