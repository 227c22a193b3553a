"""The loader's result: a prediction table, and what only its source files know."""

from dataclasses import dataclass, field

import pyarrow as pa

from prledger.data.categories import Categorical
from prledger.data.flow import SubjectFlow
from prledger.data.table import PredictionTable
from prledger.metrics.arrays import FloatArray, IntArray

FeatureColumn = FloatArray | Categorical


@dataclass(frozen=True, eq=False)
class LoadedDataset:
    """The complete rows of a data set, in source order. Per-row attributes align with `table`.

    Attributes
    ----------
    table
        The outcomes, supplied scores, keys and sampling design. Fitted models have no scores yet.
    source_name
        The name of the file or data set in messages.
    features
        The predictors of the fitted models, by column name.
    ids
        Each row's id as text, null where it is blank. None without `columns.id`.
    id_parts
        The columns of an id that has several, by name.
    cluster_names
        The name of each cluster code of `table.design`.
    selected_rows
        The indices of the first file's rows that `where` selects. None if it excludes no row.
    rows_read, rows_dropped
        The number of rows before any was dropped as incomplete, and the number dropped. A subject
        counts once in each task, however many repeats it has.
    level_order
        By subgroup column, the levels that the config's `levels` puts first.
    letter_case
        The `letter_case` setting that level names were compared with.
    notes
        Messages for the run's summary.
    characteristics
        The columns of `cohort_table` that the data set has. They can have missing values.
    flow
        The excluded subjects. None without a flow table.
    """

    table: PredictionTable
    source_name: str
    features: dict[str, FeatureColumn]
    ids: pa.ChunkedArray | None
    id_parts: dict[str, pa.ChunkedArray]
    cluster_names: list[str]
    selected_rows: IntArray | None
    rows_read: int
    rows_dropped: int
    level_order: dict[str, list[str]]
    letter_case: str | None
    notes: list[str]
    characteristics: dict[str, FeatureColumn] = field(default_factory=dict)
    flow: SubjectFlow | None = None

    @classmethod
    def from_features(
        cls, table: PredictionTable, source_name: str, features: dict[str, FeatureColumn]
    ) -> LoadedDataset:
        """Return a data set of complete rows without ids, such as published training data."""
        return cls(
            table, source_name, features, None, {}, [], None, table.row_count, 0, {}, None, []
        )

    @property
    def cluster(self) -> Categorical | None:
        """The clusters with their source names, which the table does not hold."""
        codes = self.table.design.cluster
        return None if codes is None else Categorical(codes, self.cluster_names)
