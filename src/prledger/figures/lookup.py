"""Look up the ledger entries, names and curve data of one data set or task."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from prledger.config.project import Config
from prledger.ledger.curve_data import CurveData, get_series_name
from prledger.ledger.display import WITHHELD
from prledger.ledger.measures import PlannedMetric, get_metric_key_fields
from prledger.ledger.phrases import NameReference, Phrase, build_dataset_phrase, build_model_phrase
from prledger.ledger.schema import Entry, Ledger
from prledger.ledger.term_selection import select_terminology
from prledger.ledger.terminology import Terminology
from prledger.ledger.validation_labels import add_variant
from prledger.metrics.arrays import FloatArray
from prledger.metrics.reasons import NO_SCORES_REASON, ONE_CLASS_REASON
from prledger.plan import Plan


@dataclass(frozen=True)
class ResultLookup:
    """The results of one data set, or of one of its tasks. It has no access to predictions.

    Attributes
    ----------
    points
        The curve data of `dataset`.
    task
        None for a data set without tasks, or for the results over all tasks.
    terms_override
        If set, it replaces the config's `terms`.
    omitted_models
        The models that a task's panel leaves out, because they have no scores in it.
    variant
        If "_validated", looking up a metric gives its validated value.
    highlight_override
        If set, the models in colour, whatever `figure.highlight` says.
    """

    plan: Plan
    ledger: Ledger
    dataset: str
    points: CurveData
    task: str | None = None
    terms_override: str | None = None
    omitted_models: frozenset[str] = frozenset()
    variant: str = ""
    highlight_override: tuple[str, ...] | None = None

    @property
    def settings(self) -> Config:
        """The config that the plan was built from."""
        return self.plan.config

    @cached_property
    def terms(self) -> Terminology:
        """The terminology for text."""
        return select_terminology(self.settings, self.ledger, self.terms_override)

    @cached_property
    def summary_metric(self) -> PlannedMetric:
        """The headline metric, or AP if the headline is undefined or withheld throughout."""
        metric = self.plan.headline_metric
        tasks: list[str | None] = [*self.settings.tasks] or [None]
        values = (
            self.get_value(model=model, task=task, **get_metric_key_fields(metric))
            for task in tasks
            for model in self.settings.models
        )
        return metric if any(value is not None for value in values) else PlannedMetric("ap", "ap")

    @property
    def models(self) -> list[str]:
        """The keys of the models, in the config's order."""
        return [key for key in self.settings.models if key not in self.omitted_models]

    @property
    def risk_models(self) -> list[str]:
        """The models whose scores are predicted risks."""
        return [key for key in self.models if self.settings.models[key].is_risk]

    @property
    def complete_risk_models(self) -> list[str]:
        """The models that gave every row a risk, in every task, since tasks share a legend."""
        return [model for model in self.risk_models if not self.has_unscored_rows(model)]

    @property
    def dataset_phrase(self) -> Phrase:
        """The data set as a noun phrase with its article, for use in a sentence."""
        return build_dataset_phrase(self.ledger, self.dataset)

    @property
    def is_training(self) -> bool:
        """Whether the models were fitted on this data set, so that its results are apparent."""
        return self.dataset == "training"

    @property
    def spans_tasks(self) -> bool:
        """Whether the data set has tasks, and none is selected."""
        return bool(self.settings.tasks) and self.task is None

    @property
    def has_repeats(self) -> bool:
        """Whether the data set's estimates are means over repeats."""
        return self.ledger.find_entry("n_repeats", self.dataset) is not None

    @property
    def has_imputations(self) -> bool:
        """Whether the data set's estimates are pooled over imputations."""
        return self.ledger.find_entry("n_imputations", self.dataset) is not None

    @property
    def lacks_a_class(self) -> bool:
        """Whether the task's rows hold only one class, in at least one repeat."""
        estimates = (self.find_entry("ap", model) for model in self.models)
        return any(entry and entry.reason == ONE_CLASS_REASON for entry in estimates)

    @property
    def has_excluded_tasks(self) -> bool:
        """Whether the macro means leave out a task."""
        task_count = self.get_value("n_tasks", task=None)
        return self.get_value("n_tasks_averaged", task=None) not in (None, task_count)

    @property
    def has_partial_coverage(self) -> bool:
        """Whether any model left a row unscored."""
        return self.settings.ranks_unscored and any(map(self.has_unscored_rows, self.models))

    @property
    def is_withheld(self) -> bool:
        """Whether a public release withholds every result of this task or plain data set."""
        entry = self.find_entry("n_positive")
        return entry is not None and entry.display == WITHHELD

    def lacks_scores(self, model: str) -> bool:
        """Return whether `model` has no scores in this task."""
        entry = self.find_entry("ap", model)
        return entry is not None and entry.reason == NO_SCORES_REASON

    def omit_absent_models(self) -> Self:
        """Return a copy without the models that have no scores in this task."""
        return replace(self, omitted_models=frozenset(filter(self.lacks_scores, self.models)))

    def split_by_task(self) -> list[Self]:
        """Return a copy for each task that the data set has."""
        copies = (replace(self, task=task) for task in self.settings.tasks)
        return [copy for copy in copies if copy.find_entry("n_test")]

    def get_label(self, model: str) -> NameReference:
        """Return a reference to the label of `model`."""
        return NameReference.from_ledger(self.ledger, "model", model)

    def name_model(self, model: str) -> Phrase:
        """Return the label of `model` for the middle of a sentence, with any article it takes."""
        return build_model_phrase(self.ledger, model)

    def get_entry(self, measure: str, model: str | None = None, **key_fields: Any) -> Entry:
        """Return an entry of this data set and task. Raises KeyError if there is none."""
        measure = add_variant(measure, self.variant)
        return self.ledger.get_entry(
            measure, self.dataset, model=model, task=self.task, **key_fields
        )

    def find_entry(self, measure: str, model: str | None = None, **key_fields: Any) -> Entry | None:
        """Return an entry of this data set, or None. `key_fields` may select another task."""
        key_fields = {"task": self.task} | key_fields
        measure = add_variant(measure, self.variant)
        return self.ledger.find_entry(measure, self.dataset, model=model, **key_fields)

    def get_value(self, measure: str, model: str | None = None, **key_fields: Any) -> float | None:
        """Return an entry's value, or None if the entry is missing or undefined."""
        entry = self.find_entry(measure, model, **key_fields)
        return entry.value if entry else None

    def list_entries_across_tasks(self, measure: str, model: str) -> list[Entry]:
        """Return the entries of `measure` for the whole data set and for each task."""
        tasks = (None, *self.settings.tasks)
        entries = (self.find_entry(measure, model, task=task) for task in tasks)
        return [entry for entry in entries if entry]

    def has_unscored_rows(self, model: str) -> bool:
        """Return whether `model` left a row without a score, in any task."""
        return any(entry.value != 1 for entry in self.list_entries_across_tasks("coverage", model))

    def list_groups(self) -> list[tuple[str, str] | None]:
        """Return None for all rows, and then the column and level of each subgroup."""
        keys = (entry.about for entry in self.ledger.by_dataset[self.dataset])
        return [
            key.group
            for key in keys
            if key.measure == "n_test"
            and (key.task, key.repeat) == (self.task, None)
            and not key.is_fold
        ]

    def has_series(self, name: str) -> bool:
        """Return whether the curve data has the series `name` for this task."""
        return get_series_name(name, self.task) in self.points

    def get_series(self, name: str) -> list[FloatArray]:
        """Return the columns of this task's series `name`."""
        columns = self.points[get_series_name(name, self.task)]
        return [np.asarray(column, dtype=np.float64) for column in columns]
