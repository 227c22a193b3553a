"""A declared table of an evaluation, in each output format."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

lazy import pandas as pd

from prledger.api.planning import validate_section
from prledger.config.tables import Table
from prledger.documents.pages import Row, count_label_columns, split_heading
from prledger.documents.tables.declared import build_declared_table
from prledger.documents.tables.declared_notes import describe_overflow
from prledger.documents.writers.html import render_html_table
from prledger.documents.writers.latex import render_latex
from prledger.documents.writers.markdown import render_markdown
from prledger.documents.writers.text import render_text
from prledger.errors import InputError
from prledger.figures.context import RenderContext
from prledger.ledger.phrases import Phrase, to_plain_text
from prledger.ledger.schema import Entry

TABLE_KEY = "result"


def _get_estimate(cell: Phrase) -> float | None:
    """Return the unrounded value of the first number in `cell`."""
    return next((part.value for part in cell if isinstance(part, Entry)), None)


def _build_index(labels: list[list[Phrase]], names: list[str] | None = None) -> pd.Index:
    """Return an index of `labels`, which has several levels if each label has."""
    texts = [tuple(map(to_plain_text, label)) for label in labels]
    index = pd.MultiIndex.from_tuples(texts, names=names)
    return index if index.nlevels > 1 else index.get_level_values(0)


@dataclass(frozen=True, repr=False, eq=False)
class ResultTable:
    """A declared table, as `Evaluation.table` returns it. A terminal or a notebook displays it."""

    _rows: list[Row]

    def to_latex(self) -> str:
        r"""Return the table as one bare `tabular`, which needs the booktabs package.

        Returns
        -------
        str
            The text that the pipeline writes to `outputs/tables/KEY.tex`.

        Warns
        -----
        UserWarning
            If the table cannot fit its `width`.

        Examples
        --------
        >>> result = prledger.evaluate([1, 0, 1, 0] * 10, [0.9, 0.8, 0.7, 0.1] * 10)
        >>> result.table(rows="model").to_latex().count(r"\begin{tabular}")
        1
        """
        if message := describe_overflow(self._rows[0].layout):
            warnings.warn(to_plain_text(message), stacklevel=2)
        return render_latex(self._rows).decode()

    def to_markdown(self) -> str:
        """Return the table as a Markdown pipe table.

        Returns
        -------
        str
            The text that the pipeline writes to `outputs/tables/KEY.md`.

        Examples
        --------
        >>> result = prledger.evaluate([1, 0, 1, 0] * 10, {"a": [0.9, 0.8, 0.7, 0.1] * 10})
        >>> result.table(decimals=2, spread="none").to_markdown().splitlines()[-1]
        '| a | 0.83 | 0.75 |'
        """
        return render_markdown(self._rows).decode()

    def to_pandas(self, *, numeric: bool = False) -> pd.DataFrame:
        """Return the table as a DataFrame.

        Parameters
        ----------
        numeric : bool, default False
            Return each cell's unrounded estimate, or NaN, instead of its text.

        Returns
        -------
        pandas.DataFrame
            The cells, indexed by the row labels. An axis of several dimensions is a MultiIndex.

        Examples
        --------
        >>> result = prledger.evaluate([1, 0, 1, 0] * 10, {"a": [0.9, 0.8, 0.7, 0.1] * 10})
        >>> float(result.table(rows="model").to_pandas(numeric=True).loc["a", "AUROC"])
        0.75
        """
        header, *body = self._rows
        label_count = count_label_columns(header)
        convert_cell = _get_estimate if numeric else to_plain_text
        return pd.DataFrame(
            [[convert_cell(cell) for cell in row.cells[label_count:]] for row in body],
            index=_build_index(
                [row.cells[:label_count] for row in body],
                list(map(to_plain_text, header.cells[:label_count])),
            ),
            columns=_build_index(list(map(split_heading, header.cells[label_count:]))),
            dtype=float if numeric else str,
        )

    def __repr__(self) -> str:
        """Return the table as text."""
        return render_text(self._rows)

    def _repr_html_(self) -> str:
        return render_html_table(self._rows)


def _convert_to_list(value: Any) -> Any:
    """Convert a tuple, an array or an index of names to the list that a config would have."""
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        return value
    return value.tolist() if hasattr(value, "tolist") else list(value)


def build_result_table(context: RenderContext, declaration: Mapping[str, Any]) -> ResultTable:
    """Validate `declaration` as an entry of the config's `tables`, and fill it."""
    settings = {name: _convert_to_list(value) for name, value in declaration.items()}
    table = validate_section(Table, settings)
    try:
        return ResultTable(build_declared_table(context, TABLE_KEY, table))
    except InputError as error:
        message = str(error).removeprefix(f"config.yaml, tables.{TABLE_KEY}: ")
        raise InputError(
            f"{message}\nThe config's settings are the arguments of `evaluate`."
            if "config" in message or "top-level" in message
            else message
        ) from None
