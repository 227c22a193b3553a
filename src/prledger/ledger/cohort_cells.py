"""The position and the measures of a number in the cohort table or the flow table."""

from dataclasses import dataclass, fields

from prledger.ledger.measure_types import Kind, Measure

COHORT_PREFIX = "cohort_"  # of each measure below; ids omit it
OUTCOME_GROUPS = ("positive", "negative", "competing", "censored")


@dataclass(frozen=True, slots=True)
class CohortCell:
    """The subjects that a number counts or summarises, within a data set.

    Attributes
    ----------
    outcome
        One of `OUTCOME_GROUPS`, or None for all subjects.
    subgroup
        A subgroup column and its level, in the flow table.
    flow
        A step of the flow: "read", "excluded", "eligible", "analysed" or a reason for exclusion.
    column, level
        A column of the source data, and one of its levels.
    """

    outcome: str | None = None
    subgroup: tuple[str, str] | None = None
    flow: str | None = None
    column: str | None = None
    level: str | None = None

    def list_segments(self) -> list[tuple[str, str]]:
        """Return the name and the value of each attribute that is set, in the order of the id."""
        segments = ((field.name, getattr(self, field.name)) for field in fields(self))
        return [
            value if name == "subgroup" else (name, value)
            for name, value in segments
            if value is not None
        ]

    def __str__(self) -> str:
        """Return the cell's part of an id, such as "column=sex.level=male"."""
        segments = self.list_segments()  # a leading sign would be a formula in a spreadsheet
        return ".".join(f"{name.lstrip('=+-@ ')}={value}" for name, value in segments)


_DESCRIPTIONS: dict[str, tuple[str, Kind]] = {
    "n": ("number of subjects", "count"),
    "percent": ("percentage of subjects", "descriptive"),
    "mean": ("mean", "descriptive"),
    "sd": ("sample standard deviation", "descriptive"),
    "median": ("median", "descriptive"),
    "q1": ("first quartile", "descriptive"),
    "q3": ("third quartile", "descriptive"),
    "n_missing": ("number of subjects without a value", "count"),
    "missing_percent": ("percentage of subjects without a value", "descriptive"),
}
COHORT_MEASURES = {
    COHORT_PREFIX + name: Measure(description, kind, "source")
    for name, (description, kind) in _DESCRIPTIONS.items()
}
