"""The frozen summary of a data set's source columns and exclusions. It holds no rows."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from prledger.data.flow import Exclusion
from prledger.migrations.records import VersionedRecord

ALL_SUBJECTS = "all"


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


class ColumnSummary(_Part):
    """One column in one group of subjects.

    Attributes
    ----------
    level_counts
        The count of each level, if the column is categorical or has only the values 0 and 1.
    statistics
        The mean, sd, median, q1 and q3 of a numeric column. None where there are too few values.
    non_modal_count
        The number of a numeric column's values that differ from its most frequent one.
    """

    missing_count: NonNegativeInt
    level_counts: dict[str, NonNegativeInt] = Field(default={})
    statistics: dict[Literal["mean", "sd", "median", "q1", "q3"], float | None] = Field(default={})
    non_modal_count: NonNegativeInt = 0


class GroupSummary(_Part):
    """The size of a group of analysed subjects, and the columns that its data set has."""

    size: NonNegativeInt
    columns: dict[str, ColumnSummary]


class LevelFlow(_Part):
    """The analysed subjects of a subgroup level, and those excluded for a missing value."""

    analysed_count: NonNegativeInt
    excluded_count: NonNegativeInt


class CohortRecord(VersionedRecord):
    """The content of `cohort/<dataset>.json`.

    Attributes
    ----------
    groups
        The summary of `ALL_SUBJECTS`, and of each outcome with `by: outcome`.
    exclusions
        The excluded subjects by reason, in the order that the reasons apply.
    subgroups
        The flow of each level, by subgroup column. Empty unless `missing` is "drop".
    """

    format: Literal["prledger/cohort/1"] = Field(default="prledger/cohort/1", alias="schema")
    groups: dict[str, GroupSummary]
    exclusions: list[Exclusion]
    subgroups: dict[str, dict[str, LevelFlow]]
