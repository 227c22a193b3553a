"""The setting `cohort_table`."""

from typing import Literal

from pydantic import Field

from prledger.config.display_names import NamesWithDisplay, get_display_names
from prledger.config.section import Section


class CohortTable(Section):
    """The characteristics of the analysed subjects: a paper's Table 1."""

    columns: NamesWithDisplay = Field(min_length=1, max_length=200)
    """The columns to summarise, as a list or as a mapping to display names."""
    by: Literal["dataset", "outcome"] = "dataset"
    """Give each data set a column, or a table with a column for each outcome."""

    def get_column_label(self, column: str) -> str:
        """Return the name that outputs show for `column`."""
        return get_display_names(self.columns).get(column, column)
