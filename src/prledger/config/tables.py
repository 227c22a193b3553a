"""The entries of `tables`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from prledger.config.section import Name, Section
from prledger.errors import quote_value

MAX_TABLES, MAX_DECIMALS = 50, 10
TableDimension = Literal["model", "task", "metric", "dataset", "subgroup"]


def _wrap_scalar(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _reject_duplicates(names: list[str]) -> list[str]:
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"{quote_value(name)} is listed twice")
    return names


_UNIQUE = AfterValidator(_reject_duplicates)
_LISTED = BeforeValidator(_wrap_scalar)
Dimensions = Annotated[list[TableDimension], Field(min_length=1), _LISTED, _UNIQUE]
Names = Annotated[list[Name], Field(min_length=1), _LISTED, _UNIQUE]
Averages = Annotated[list[Literal["macro", "micro"]], _LISTED, _UNIQUE]


class Table(Section):
    """One entry of `tables`."""

    rows: Dimensions | None = None
    """The dimensions of the rows, outermost first. Defaults to `model`."""
    columns: Dimensions | None = None
    """The dimensions of the columns, outermost first. Defaults to all others that vary."""
    metrics: Names | None = None
    """Keys of `metrics`, or measures of the ledger or a script. Defaults to `metrics`."""
    models: Names | None = None
    """The models to show, in order. Defaults to all."""
    tasks: Names | None = None
    """The tasks to show, in order. Defaults to all."""
    averages: Averages | None = None
    """The averages over all tasks to show after the tasks."""
    datasets: Names | None = None
    """The data sets to show. Defaults to all if dataset is on an axis, and otherwise to test."""
    subgroups: Names | None = None
    """The subgroup columns whose levels are shown. Defaults to all."""
    decimals: int | None = Field(default=None, ge=0, le=MAX_DECIMALS)
    """Digits after the decimal point. Defaults to those of each number's display."""
    spread: Literal["sd", "interval", "none"] | None = None
    """What follows each estimate. Defaults to sd with repeats, and otherwise to interval."""
    bold: Literal["best", "none"] = "none"
    """With best, the best model's value of each quantity is in bold."""
    best: dict[Name, Literal["max", "min"]] | None = None
    """For each measure of a script, which direction is best. `bold` and `sort` use it."""
    sort: Name | None = None
    """One of the table's metrics, by which the models are ordered, best first."""
    width: float = Field(default=5.5, ge=1, le=20)
    """The text width that the table must fit, in inches."""
    font_size: int = Field(default=10, ge=7, le=12)
    """The font size around the table in the paper, in points. The table's is at most this."""

    @model_validator(mode="after")
    def _validate_axes(self) -> Self:
        for dimension in self.rows or ():
            if dimension in (self.columns or ()):
                raise ValueError(f"{dimension} is in both `rows` and `columns`; remove one")
        return self

    def list_averaged_metrics(self, task_count: int) -> list[str]:
        """Return the `metrics` shown as an average over `task_count` tasks, without a suffix."""
        omits_tasks = self.rows and self.columns and "task" not in (*self.rows, *self.columns)
        shows_averages = self.averages or (omits_tasks and not self.tasks and task_count > 1)
        return [
            re.sub(r"_m[ai]cro$", "", name)
            for name in self.metrics or ()
            if task_count and (shows_averages or name.endswith(("_macro", "_micro")))
        ]


def validate_table_keys(tables: dict[str, Table]) -> dict[str, Table]:
    """Reject a key that is not a portable file name, or that equals another but for its case."""
    keys_by_file_name: dict[str, str] = {}
    for key in tables:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", key):
            raise ValueError(
                f"the key {quote_value(key)} names the table's files. Use ASCII letters, digits, "
                "underscores and hyphens, and start with a letter or a digit"
            )
        if (other_key := keys_by_file_name.setdefault(key.lower(), key)) != key:
            raise ValueError(f"{other_key} and {key} are one file name on some systems; rename one")
    return tables


def merge_script_directions(tables: dict[str, Table]) -> dict[str, Literal["max", "min"]]:
    """Return the `best` of all `tables`. Raises ValueError if two disagree on a measure."""
    directions: dict[str, Literal["max", "min"]] = {}
    for key, table in tables.items():
        for name, direction in (table.best or {}).items():
            if directions.setdefault(name, direction) != direction:
                raise ValueError(
                    f"tables.{key}.best: {name} is {direction} here and {directions[name]} in "
                    "another table; use one direction"
                )
    return directions
