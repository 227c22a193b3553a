"""The ledger, `numbers.json`, and the table `stats.csv` that is the source of its values."""

import csv
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from prledger.errors import InputError, quote_value
from prledger.io.files import format_csv, write_text
from prledger.io.validation_errors import format_error
from prledger.ledger.display import format_statistics
from prledger.ledger.measures import (
    MEASURES,
    PARTS,
    RANGE_PARTS,
    SCRIPT_MEASURE,
    CheckBasis,
    Statistic,
    StatisticKey,
)
from prledger.ledger.ranking import RANK
from prledger.ledger.validation_labels import PERFORMANCE_MEASURES
from prledger.migrations.records import upgrade_json

SCHEMA = "prledger/numbers/3"


@dataclass(frozen=True, slots=True)
class EntrySource:
    """The file and the row that a number was read from."""

    type: Literal["csv"]
    locator: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Entry:
    """One number. `value` is null where it is undefined, and `reason` then says why.

    `script` is the key of the authors' script that produced it, if prledger did not.
    """

    id: str
    value: int | float | None
    display: str
    source: EntrySource
    description: str
    reason: str | None = None
    check: CheckBasis
    script: str | None = None
    about: StatisticKey


class Ledger(BaseModel):
    """Every number that the publication shows. `models` and `datasets` map keys to their names.

    `task_labels` and `subgroup_labels` map the data's names of tasks and subgroup columns to their
    display names, where the config gives any. `term_labels` has the label of each term of a fitted
    model that is a level of a feature.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    format: Literal["prledger/numbers/3"] = Field(alias="schema")
    asset: str
    models: dict[str, str]
    datasets: dict[str, str]
    task_labels: dict[str, str] = Field(default={})
    subgroup_labels: dict[str, str] = Field(default={})
    term_labels: dict[str, str] = Field(default={})
    numbers: list[Entry]

    @classmethod
    def from_statistics(
        cls,
        statistics: Sequence[Statistic],
        models: dict[str, str],
        datasets: dict[str, str],
        asset: str,
        weighted_datasets: Collection[str] = (),
        *,
        percent: bool = False,
    ) -> Ledger:
        """Give each statistic its id, display and description.

        Parameters
        ----------
        statistics
            The numbers, in the ledger's order.
        models, datasets
            The label of each model and the title of each data set, by key.
        asset
            The file name of the main figure.
        weighted_datasets
            The data sets whose rows have weights.
        percent
            Display rates as percentages.
        """
        measures = {statistic.key.measure for statistic in statistics}
        is_single_split = measures.isdisjoint(
            {"n_repeats", "n_imputations", "fold_variance_factor"}
        )
        centres = {
            (statistic.key.dataset, statistic.key.group)
            for statistic in statistics
            if statistic.key.measure == "rows_independent"
        }
        has_tasks = "n_tasks" in measures
        displays = format_statistics(statistics, percent=percent)
        entries = []
        for statistic, display in zip(statistics, displays, strict=True):
            key, entry_id = statistic.key, statistic.key.id
            is_plain = is_single_split and key.dataset not in weighted_datasets
            is_plain &= "n_clusters" not in measures or (key.dataset, key.group) in centres
            is_plain &= key.task is not None or not has_tasks
            entry = Entry(
                id=entry_id,
                value=statistic.value,
                display=display,
                source=EntrySource("csv", f"stats.csv#{entry_id}"),
                description=describe_statistic(
                    key, models, statistic.description, statistic.script
                ),
                reason=statistic.reason,
                check=key.get_check_basis(plain=is_plain, is_evaluated=key.dataset in datasets),
                script=statistic.script,
                about=key,
            )
            entries.append(entry)
        return cls.model_construct(
            format=SCHEMA, asset=asset, models=models, datasets=datasets, numbers=entries
        )

    @classmethod
    def from_json(cls, content: bytes) -> Ledger:
        """Parse `numbers.json` of this or an earlier release, or raise InputError."""
        content = upgrade_json(content, SCHEMA, "numbers.json")
        try:
            return cls.model_validate_json(content)
        except ValueError as error:
            problem = format_error(error)
            raise InputError(
                f"numbers.json is damaged, or from a newer prledger: {problem}"
            ) from None

    def write_file(self, path: Path) -> None:
        """Write the ledger as JSON with one field per line, which `verify.R` relies on."""
        content = self.model_dump_json(by_alias=True, exclude_defaults=True, indent=1)
        write_text(path, content + "\n")

    @property
    def primary_dataset(self) -> str:
        """The data set that the outputs lead with: the test set, or else the first."""
        return "test" if "test" in self.datasets else next(iter(self.datasets), "test")

    @cached_property
    def sole_dataset(self) -> str | None:
        """The data set of every result, or None if the results are of several."""
        datasets = {entry.about.dataset for entry in self.numbers} - {None}
        return datasets.pop() if len(datasets) == 1 else None

    @cached_property
    def by_key(self) -> dict[StatisticKey, Entry]:
        """The entries, by what they are a number of."""
        return {entry.about: entry for entry in self.numbers}

    @cached_property
    def by_id(self) -> dict[str, Entry]:
        """The entries, by id."""
        return {entry.id: entry for entry in self.numbers}

    @cached_property
    def linkable_entries(self) -> list[Entry]:
        """The entries without the ranks, and without a ranking's copy of another difference."""

        def is_copy(key: StatisticKey) -> bool:
            return key.all_pairs and any(
                key.with_fields(model=model, baseline=baseline, all_pairs=False) in self.by_key
                for model, baseline in ((key.model, key.baseline), (key.baseline, key.model))
            )

        return [e for e in self.numbers if e.about.measure != RANK and not is_copy(e.about)]

    @cached_property
    def by_dataset(self) -> dict[str | None, list[Entry]]:
        """The entries of each data set. Settings are under None."""
        entries: dict[str | None, list[Entry]] = {}
        for entry in self.numbers:
            entries.setdefault(entry.about.dataset, []).append(entry)
        return entries

    @cached_property
    def groups(self) -> set[tuple[str, str]]:
        """The column and the level of each subgroup and fold."""
        return {entry.about.group for entry in self.numbers if entry.about.group}

    @cached_property
    def tasks(self) -> dict[str, None]:
        """The tasks, as an ordered set."""
        return {entry.about.task: None for entry in self.numbers if entry.about.task is not None}

    @cached_property
    def repeats_by_dataset(self) -> dict[str | None, tuple[str, ...]]:
        """The repeats that have entries of their own, in each data set."""
        return {
            dataset: tuple({e.about.repeat: None for e in entries if e.about.repeat is not None})
            for dataset, entries in self.by_dataset.items()
        }

    @cached_property
    def measures(self) -> set[tuple[str, float | None]]:
        """Each measure that has an entry, paired with that entry's shared threshold or None."""
        return {(entry.about.measure, entry.about.at) for entry in self.numbers}

    def get_task_label(self, task: str) -> str:
        """Return the name that outputs show for `task`."""
        return self.task_labels.get(task, task)

    def get_subgroup_label(self, column: str) -> str:
        """Return the name that outputs show for the subgroup column `column`."""
        return self.subgroup_labels.get(column, column)

    @cached_property
    def model_terms(self) -> dict[str, str]:
        """The label of each term of the fitted models, reference levels included."""
        keys = (entry.about for entry in self.by_dataset.get(None, ()))
        terms = [key.term for key in keys if key.measure == "coef" and key.term]
        return {
            term: "Intercept" if term == "intercept" else term for term in terms
        } | self.term_labels

    @cached_property
    def script_measures(self) -> dict[str, None]:
        """The names that scripts give their measures, as an ordered set."""
        keys = (entry.about for entry in self.numbers)
        return {key.measure_name: None for key in keys if key.measure == SCRIPT_MEASURE}

    def find_entry(self, measure: str, dataset: str | None, **key_fields: Any) -> Entry | None:
        """Return the entry whose `StatisticKey` has these fields, or None."""
        return self.by_key.get(StatisticKey(measure, dataset, **key_fields))

    def get_entry(self, measure: str, dataset: str | None, **key_fields: Any) -> Entry:
        """Return the entry whose `StatisticKey` has these fields, or raise KeyError."""
        return self.by_key[StatisticKey(measure, dataset, **key_fields)]

    def find_part(self, entry: Entry, part: str) -> Entry | None:
        """Return a part of the estimate `entry`, such as its "low" limit, or None."""
        return self.by_key.get(entry.about.with_fields(part=part))


def describe_statistic(
    key: StatisticKey,
    model_labels: dict[str, str],
    measure_description: str | None = None,
    script: str | None = None,
) -> str:
    """Return the sentence that says what the number at `key` is.

    For a number from a `script`, `measure_description` replaces the description of its measure.
    """
    text = (measure_description or MEASURES[key.measure].description).removesuffix(".")
    is_apparent = key.dataset == "training" and key.measure in PERFORMANCE_MEASURES
    text = f"apparent {text}" if is_apparent else text
    text += f" [{key.metric_name}]" if key.metric_name else ""
    if key.baseline:
        model, baseline = model_labels[str(key.model)], model_labels[key.baseline]
        text = f"difference in {text}, {model} minus {baseline}"
    elif key.model:
        text += f" for {key.term}" if key.term else ""
        text += f" of {model_labels[key.model]}"
    elif key.term:
        text += f" of {key.term}"
    if key.part:
        text = f"{(PARTS | RANGE_PARTS)[key.part]} for the {text}"
    text += ", in the ranking of all pairs of models" if key.all_pairs else ""
    text += " at the reference threshold" if key.reference else ""
    text += "" if key.at is None else f" at a threshold probability of {key.at:.12g}"
    text += f", {key.dataset} set" if key.dataset and not (script and key.dataset == "test") else ""
    text += f", task {key.task}" if key.task is not None else ""
    text += f", repeat {key.repeat}" if key.repeat is not None else ""
    text += f", where {key.group[0]} is {key.group[1]}" if key.group else ""
    segments = key.cohort.list_segments() if key.cohort else ()
    text += "".join(f", {name} {value}" for name, value in segments)
    if script:
        return f"Produced by the script {script}: {text}."
    return f"{text[0].upper()}{text[1:]}."


def index_statistics(statistics: Iterable[Statistic]) -> dict[str, Statistic]:
    """Return `statistics` by id. Raises InputError if two have the same id."""
    by_id: dict[str, Statistic] = {}
    for statistic in statistics:
        if by_id.setdefault(statistic.key.id, statistic) is not statistic:
            raise InputError(
                f"Two different numbers would get the id {quote_value(statistic.key.id)}.\n"
                "Rename the model key, data set or column that it is made from."
            )
    return by_id


def write_stats(path: Path, statistics: Sequence[Statistic]) -> None:
    """Write `stats.csv`, with each value at full precision and NaN for an undefined one."""
    rows = [
        (entry_id, "NaN" if statistic.value is None else repr(statistic.value))
        for entry_id, statistic in index_statistics(statistics).items()
    ]
    write_text(path, format_csv([("key", "value"), *rows]))


def read_stats(path: Path) -> dict[str, int | float | None]:
    """Return the values of `stats.csv` by id. Raises InputError for a wrong header or duplicate."""
    with path.open(encoding="utf-8", newline="") as stream:
        header, *rows = csv.reader(stream)
    values: dict[str, int | float | None] = {}
    for entry_id, text in rows:
        number = int(text) if text.lstrip("-").isdigit() else float(text)
        values[entry_id] = None if math.isnan(number) else number
    if header != ["key", "value"] or len(values) < len(rows):
        raise InputError("stats.csv must have the columns key and value, and each key once.")
    return values
