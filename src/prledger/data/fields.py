"""The fields that a config asks a data set for, and the source columns that supply them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from prledger.config.placeholders import PlaceholderValues
from prledger.config.project import Config

Role = Literal[
    "outcome", "score", "feature", "cluster", "subgroup", "fold", "weight", "time", "characteristic"
]
DESIGN_ROLES: tuple[Role, ...] = ("weight", "time")


class Field(NamedTuple):
    """One value per row of the loaded table. One source column can supply several fields.

    Attributes
    ----------
    role
        What the value is used for.
    name
        A model key for a score, empty for the outcome, and otherwise a column name.
    """

    role: Role
    name: str


OUTCOME = Field("outcome", "")


@dataclass(frozen=True)
class ColumnBinding:
    """A source column that supplies `field`, for the task and repeat `levels` in its name."""

    field: Field
    column_name: str
    levels: PlaceholderValues


def list_fields(config: Config, dataset_name: str) -> list[Field]:
    """Return the fields of a data set. One that is not evaluated has no scores or subgroups."""
    columns = config.columns
    names_by_role: dict[Role, list[str | None]] = {
        "score": [key for key, model in config.models.items() if not model.features],
        "feature": [name for model in config.models.values() for name in model.features],
        "cluster": [*columns.clusters],
        "subgroup": [*columns.subgroups],
        "fold": [config.fold_column],
        "weight": [columns.weight],
        "time": [columns.time],
        "characteristic": [*config.cohort_columns],
    }
    if dataset_name == "training" and not config.internal_validation:
        del names_by_role["score"], names_by_role["subgroup"], names_by_role["fold"]
    fields = (Field(role, name) for role, names in names_by_role.items() for name in names if name)
    return [OUTCOME, *dict.fromkeys(fields)]


def get_column_template(config: Config, field: Field) -> str:
    """Return the configured name of the column of `field`, which may contain placeholders."""
    if field.role == "score":
        return config.get_score_column(field.name)
    return config.columns.outcome if field == OUTCOME else field.name
