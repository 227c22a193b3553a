"""The result of `prledger.evaluate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

lazy import pandas as pd
lazy from matplotlib.axes import Axes

from prledger.analysis.results import Analysis
from prledger.api.result_table import ResultTable, build_result_table
from prledger.documents.tables.results import build_long_table
from prledger.documents.writers.html import render_html_table
from prledger.documents.writers.text import render_text
from prledger.figures.context import RenderContext
from prledger.ledger.measures import PARTS, StatisticKey
from prledger.ledger.phrases import to_plain_text
from prledger.ledger.ranking import RANK
lazy from prledger.api.plotting import plot_panel


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """The statistics that `evaluate` computed. Printing it shows the performance table.

    Attributes
    ----------
    stats : dict of str to float or None
        The value of each statistic, by the id that the pipeline's ledger gives it. An undefined
        value is None.
    reasons : dict of str to str
        Why each undefined value is undefined, by id.
    """

    stats: dict[str, float | None]
    reasons: dict[str, str]
    _analysis: Analysis
    _context: RenderContext

    def table(
        self,
        *,
        rows: str | Sequence[str] | None = None,
        columns: str | Sequence[str] | None = None,
        metrics: str | Sequence[str] | None = None,
        decimals: int | None = None,
        spread: Literal["sd", "interval", "none"] | None = None,
        bold: Literal["best", "none"] | None = None,
        sort: str | None = None,
        numeric: bool = False,
        **settings: Any,
    ) -> ResultTable | pd.DataFrame:
        """Return a declared table or, if nothing is declared, the performance table.

        Parameters
        ----------
        rows, columns : str or sequence of str, optional
            What varies along each axis, outermost first: "model", "task", "metric" or "subgroup".
            By default the rows are the models, and the columns are whatever else varies.
        metrics : str or sequence of str, optional
            The metrics to show. The default is those that `evaluate` was given.
        decimals : int, optional
            The digits after the decimal point.
        spread : {"sd", "interval", "none"}, optional
            What follows each estimate. The default is the SD with repeats, and otherwise the
            interval.
        bold : {"best", "none"}, optional
            With "best", the best model's value of each quantity is in bold.
        sort : str, optional
            The metric by which the models are ordered, best first.
        numeric : bool, default False
            Return a DataFrame of unrounded numbers: the declared table's estimates, or else every
            estimate, indexed by id.
        **settings
            The other settings of an entry of the config's `tables`, such as `models`, `tasks`,
            `averages` and `width`.

        Returns
        -------
        ResultTable or pandas.DataFrame
            The declared table. Without a declaration, a DataFrame with a row per model and measure.

        Raises
        ------
        InputError
            If a setting is invalid, or names something that the evaluation lacks.

        Examples
        --------
        >>> result = prledger.evaluate([1, 0, 1, 0] * 10, {"a": [0.9, 0.8, 0.7, 0.1] * 10})
        >>> result.table(rows="model", decimals=2, spread="none")
        Model  AP    AUROC
        a      0.83  0.75
        >>> float(result.table(numeric=True).estimate["a_auroc"])
        0.75
        """
        settings |= {"rows": rows, "columns": columns, "metrics": metrics, "decimals": decimals}
        settings |= {"spread": spread, "bold": bold, "sort": sort}
        if declaration := {name: value for name, value in settings.items() if value is not None}:
            table = build_result_table(self._context, declaration)
            return table.to_pandas(numeric=True) if numeric else table
        if numeric:
            keys = [statistic.key for statistic in self._analysis.statistics]
            keys = [key for key in keys if not key.all_pairs and key.measure != RANK]
            records = pd.DataFrame(self._build_record(key) for key in keys if not key.part)
            return records.set_index("id").astype(dict.fromkeys(["estimate", *PARTS], float))
        frames = []
        for context in [self._context, *self._context.split_by_task()]:
            header, *body = ([*map(to_plain_text, row.cells)] for row in build_long_table(context))
            frames.append(pd.DataFrame(body, columns=["Model", *header[1:]]))
            if context.settings.tasks:
                frames[-1].insert(0, "Task", context.task or "")
        return pd.concat(frames, ignore_index=True).fillna("")

    def _build_record(self, key: StatisticKey) -> dict[str, Any]:
        """Return the row of the numeric table for the estimate `key`."""
        field_names = ("id", "task", "repeat", "model", "baseline", "measure")
        return {
            **{name: getattr(key, name) for name in field_names},
            "group": key.group and "=".join(key.group),
            "estimate": self.stats[key.id],
            **{part: self.stats.get(key.with_fields(part=part).id) for part in PARTS},
        }

    def __repr__(self) -> str:
        """Return the performance table as text."""
        return render_text(build_long_table(self._context))

    def _repr_html_(self) -> str:
        return render_html_table(build_long_table(self._context))

    def plot(
        self,
        panel: str | Axes | None = "pr",
        ax: Axes | None = None,
        *,
        task: object = None,
        legend: bool = True,
        highlight: int | Sequence[str] | None = None,
        **options: Any,
    ) -> Axes:
        """Draw a panel in the current matplotlib style.

        A second call on the same axes adds its curves in new colours, and extends the legend and
        the limits. No rcParams and no other axes are changed.

        Parameters
        ----------
        panel : str, default "pr"
            One of "pr", "roc", "calibration", "decision", "scores", "thresholds", "subgroups",
            "subgroups_auroc", "subgroups_headline", "subgroups_intercept", "subgroups_slope",
            "subgroups_oe", "folds" and "summary". `plot(ax)` is short for `plot("pr", ax)`.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default a new figure is created, and gets a title.
        task : object, optional
            The task to draw. Required if there are tasks, except for the panel "summary".
        legend : bool, default True
            Whether to draw the legend. The lines have labels in either case.
        highlight : int, list of str or "all", optional
            The models in colour: a number of leaders, or their names. The others are thin and
            grey, unless they have a `color`. By default, of eight or more models, three leaders.
        **options
            Properties of `matplotlib.lines.Line2D` for the models' marks, such as `color`,
            `label`, `linewidth`, `linestyle` and `alpha`. Each is one value, a list with a value
            per model, or a mapping from models to values.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Raises
        ------
        InputError
            If the data cannot give the panel, `task` is not a task with both classes, an option
            is invalid, or `ax` already shows a panel with other axes.

        Examples
        --------
        >>> result = prledger.evaluate([1, 0, 1, 0] * 10, [0.9, 0.8, 0.7, 0.1] * 10)
        >>> result.plot().get_xlabel()
        'Recall (sensitivity)'
        >>> ax = result.plot("roc", color="purple", lw=2, label="Ours")
        >>> ax.get_legend_handles_labels()[1]
        ['Ours']
        """
        name, axes = ("pr", panel) if isinstance(panel, Axes) and ax is None else (panel, ax)
        return plot_panel(
            self._analysis,
            self._context,
            name,
            axes,
            task=task,
            legend=legend,
            highlight=highlight,
            options=options,
        )
