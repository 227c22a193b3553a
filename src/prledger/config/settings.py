"""What to compute and how to draw it. `prledger.evaluate` needs only this part of a config."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    model_validator,
)

from prledger.config.decision_thresholds import choose_default_thresholds
from prledger.config.display_names import NamesWithDisplay
from prledger.config.figure import Figure
from prledger.config.metric_choices import MetricChoice, validate_metric_choices
from prledger.config.model import Model
from prledger.config.section import Listed, Proportion, Section, Words
from prledger.config.tables import MAX_TABLES, Table, merge_script_directions, validate_table_keys
from prledger.errors import format_examples, quote_value, suggest_nearest
from prledger.metrics.registry import DEFAULT_METRICS, METRICS, PlannedMetric
lazy from prledger.metrics.confusion import MetricParameters
lazy from prledger.metrics.selection import ThresholdRequest

ROW_LEVEL_PANELS = ("decision", "scores", "thresholds")  # these have no coarse form
CLINICAL_METRICS = ("auroc", "ap")  # the default of `metrics` under `terms: clinical`
MAX_MODELS, MAX_TASKS, MAX_METRICS = 100, 200, 50


TIME_UNITS = frozenset({"second", "minute", "hour", "day", "week", "month", "year"})


class Intervals(Section):
    """How confidence intervals are computed."""

    method: Literal["jackknife", "bootstrap"] = "jackknife"
    """The interval method for rank metrics, such as AP and AUROC, and for differences."""
    level: float = Field(default=0.95, ge=0.5, lt=1)
    """The confidence level."""
    bands: bool = False
    """Draw pointwise bootstrap bands on the PR and ROC curves."""
    replicates: int = Field(default=2000, ge=100, le=100_000)
    """The number of bootstrap replicates."""
    seed: int = Field(default=0, ge=0)
    """The bootstrap's seed."""
    fold_correction: bool = True
    """Widen intervals that pool folds. Turn it off only if no model was trained on these rows."""


class OperatingPoint(Section):
    """How each model's threshold is chosen."""

    rule: str
    """How to choose the threshold, or argmax to assign each subject its highest-scoring class."""
    value: float | dict[str, float] | None = None
    """The rule's parameter, such as the minimum precision: one number, or one per model."""
    reference: float | dict[str, float] | None = None
    """A second threshold to report as well: one number, or one per model."""
    prespecified: bool = Field(default=False, exclude_if=lambda is_declared: not is_declared)
    """Declare that this section was fixed before the data was analysed. The methods then say so."""
    ties: Literal["exclude", "include"] = "exclude"
    """Under `top_k`, whether to select tied rows that would take the count beyond `value`."""
    beta: float = 1.0
    """The weight of recall relative to precision, for the rule `fscore`."""
    cost_fp: float = 1.0
    """The cost of a false positive, for the rule `cost`."""
    cost_fn: float = 1.0
    """The cost of a false negative, for the rule `cost`."""
    deployment_prevalence: Proportion | None = None
    """Project precision to a population with this prevalence."""

    def get_reference_threshold(self, model: str) -> float | None:
        """Return the reference threshold of `model`, if it has one."""
        return self.reference.get(model) if isinstance(self.reference, dict) else self.reference


def _fill_empty_entries(models: Any) -> Any:
    """Give each key that has no value the default settings."""
    if isinstance(models, dict):
        return {key: {} if model is None else model for key, model in models.items()}
    return models


class Settings(Section):
    """The settings that do not depend on where the data is."""

    title: Words | None = None
    """The test set's name in the outputs, or the training set's if there is no test set."""
    models: Annotated[dict[str, Model], BeforeValidator(_fill_empty_entries)] = Field(
        min_length=1, max_length=MAX_MODELS
    )
    """The models by key, in the order in which they are drawn and compared."""
    tasks: NamesWithDisplay = Field(default=[], max_length=MAX_TASKS)
    """The tasks' names in the data, as a list or as a mapping to display names."""
    compare_to: str | None = None
    """Report differences against this model alone, not between all pairs."""
    metrics: Annotated[
        dict[str, MetricChoice],
        BeforeValidator(_fill_empty_entries),
        Field(min_length=1, max_length=MAX_METRICS),
        AfterValidator(validate_metric_choices),
    ] = Field(default_factory=dict, exclude_if=lambda choices: not choices)
    """The metrics to show and compare, by their name in ledger ids. The first is the headline."""
    tables: Annotated[
        dict[str, Table],
        BeforeValidator(_fill_empty_entries),
        Field(max_length=MAX_TABLES),
        AfterValidator(validate_table_keys),
    ] = Field(default={})
    """Tables for a paper, by the name of their files in outputs/tables/."""
    terms: Literal["ml", "clinical"] = "ml"
    """With clinical, outputs lead with the C statistic and calibration, in clinical terms."""
    intervals: Intervals = Field(default_factory=Intervals)
    operating_point: OperatingPoint | None = None
    figures: Annotated[list[str], Listed] = Field(default=["pr"])
    """The panels to draw."""
    figure: Figure = Field(default_factory=Figure)
    decision_range: tuple[Annotated[float, Field(ge=0)], Proportion] = (0.01, 0.5)
    """The threshold probabilities that the decision panel spans."""
    decision_thresholds: list[Proportion] = Field(default=[], max_length=20)
    """Where to report net benefit. Defaults to three round values within decision_range."""
    calibration_clip: float | None = Field(default=None, gt=0, le=0.1)
    """For the calibration intercept and slope, keep risks at least this far from 0 and 1."""
    horizon: float | None = Field(default=None, gt=0)
    """With columns.time, the time by which the event counts as positive."""
    time_unit: Annotated[Words, Field(pattern=r"^\D*[^\d\s]\D*$")] | None = None
    """The unit of columns.time and horizon, in the plural, such as years. Converts nothing."""

    @property
    def calendar_unit(self) -> str | None:
        """`time_unit` in the singular, if it is a calendar or clock unit."""
        singular = (self.time_unit or "").casefold().removesuffix("s")
        return singular if singular in TIME_UNITS else None

    @property
    def horizon_unit(self) -> str | None:
        """`time_unit` as it follows the horizon: a calendar or clock unit agrees with it."""
        if self.calendar_unit is None:
            return self.time_unit
        return self.calendar_unit if self.horizon == 1 else f"{self.calendar_unit}s"

    @property
    def has_row_per_subject(self) -> bool:
        """Whether each evaluated row is known to be a different subject."""
        return True

    @property
    def is_public_release(self) -> bool:
        """Whether the bundle must reveal nothing about single rows."""
        return False

    @property
    def withheld_panels(self) -> list[str]:
        """The panels in `figures` that a public release leaves out."""
        panels = dict.fromkeys(self.figures if self.is_public_release else ())
        return [name for name in panels if name in ROW_LEVEL_PANELS]

    @property
    def ranks_unscored(self) -> bool:
        """Whether a model may skip rows, which then tie below all others."""
        return False

    @model_validator(mode="after")
    def _validate_settings(self) -> Self:
        if self.decision_range[0] + 0.001 > self.decision_range[1]:
            raise ValueError("decision_range must rise from its first probability by 0.001 or more")
        labels = [self.get_model_label(key) for key in self.models]
        if duplicates := [label for label in labels if labels.count(label) > 1]:
            raise ValueError(
                f"two models have the label {quote_value(duplicates[0])}; give each its own"
            )
        if self.compare_to is not None and self.compare_to not in self.models:
            hint = suggest_nearest(self.compare_to, self.models)
            raise ValueError(f"compare_to: there is no model {quote_value(self.compare_to)}.{hint}")
        if len(set(self.tasks)) < len(self.tasks):
            raise ValueError("tasks: one is listed twice")
        merge_script_directions(self.tables)
        if self.operating_point:
            self._validate_operating_point(self.operating_point)
        return self

    @model_validator(mode="after")
    def _validate_highlighted_models(self) -> Self:
        for key in self.figure.highlight if isinstance(self.figure.highlight, list) else []:
            if key not in self.models:
                hint = suggest_nearest(key, self.models)
                raise ValueError(f"figure.highlight: there is no model {quote_value(key)}.{hint}")
        return self

    def _validate_operating_point(self, point: OperatingPoint) -> None:
        for name, values in (("value", point.value), ("reference", point.reference)):
            if isinstance(values, dict) and (unknown := sorted(set(values) - set(self.models))):
                hint = suggest_nearest(unknown[0], self.models)
                raise ValueError(
                    f"operating_point.{name}: no model {format_examples(unknown)}.{hint}"
                )
        if self.assigns_classes:
            for name, field in OperatingPoint.model_fields.items():
                if name != "rule" and getattr(point, name) != field.default:
                    raise ValueError(
                        f"operating_point.{name}: the rule argmax takes none; remove it"
                    )
            if len(self.tasks) == 1:
                raise ValueError(
                    "operating_point: the rule argmax needs at least two classes under `tasks`. "
                    "For one binary task, use a threshold rule such as `fixed`"
                )
            return
        for model in self.models:
            try:
                self.build_threshold_request(model)
            except ValueError as error:
                raise ValueError(f"operating_point, for model {model}: {error}") from None

    @property
    def assigns_classes(self) -> bool:
        """Whether the rule is `argmax`, which compares a subject's classes and has no threshold."""
        return self.operating_point is not None and self.operating_point.rule == "argmax"

    @property
    def has_thresholds(self) -> bool:
        """Whether `operating_point` gives each model a threshold, and so a decision file."""
        return self.operating_point is not None and not self.assigns_classes

    @property
    def shared_thresholds(self) -> list[float]:
        """The threshold probabilities at which net benefit is reported. Empty without risks."""
        if not any(model.is_risk for model in self.models.values()):
            return []
        thresholds = self.decision_thresholds or choose_default_thresholds(*self.decision_range)
        return sorted(set(thresholds))

    def list_metrics(self) -> list[PlannedMetric]:
        """Return the metrics that `metrics` selects, in its order, or else the default ones."""
        if not self.metrics:
            names = list(CLINICAL_METRICS if self.terms == "clinical" else DEFAULT_METRICS)
            names += ["f1"] if self.assigns_classes else []
            return [PlannedMetric(name, name) for name in names]
        return [
            PlannedMetric(name, choice.metric or name, choice.model_extra or {})
            for name, choice in self.metrics.items()
        ]

    def list_compared_metrics(self) -> list[PlannedMetric]:
        """Return AP and AUROC, which the ledger always has, and then the other selected metrics.

        The rule `argmax` adds F1, for its macro mean. A table adds those that it averages.
        """
        defaults = [PlannedMetric(name, name) for name in DEFAULT_METRICS]
        metrics = list(dict.fromkeys([*defaults, *self.list_metrics()]))
        names = ["f1"] if self.assigns_classes else []
        for table in self.tables.values():
            names += table.list_averaged_metrics(len(self.tasks))
        known_names = {metric.name for metric in metrics}
        if self.assigns_classes:
            known_names.add("accuracy")  # of all classes, and so not an average
        metrics += [
            PlannedMetric(name, name)
            for name in METRICS
            if name in names and name not in known_names and not METRICS[name].parameters
        ]
        return metrics

    @property
    def metric_requirements(self) -> set[str]:
        """What the selected metrics need besides a ranking."""
        metrics = [METRICS[metric.measure] for metric in self.list_compared_metrics()]
        return {requirement for metric in metrics for requirement in metric.requirements}

    def get_model_label(self, model: str) -> str:
        """Return the name of `model` in figures and tables."""
        return self.models[model].label or model

    @property
    def primary_dataset(self) -> str:
        """The data set that the outputs lead with."""
        return "test"

    def get_dataset_title(self, dataset: str) -> str:
        """Return the name of `dataset` in figures and documents."""
        name = dataset.replace("_", " ")
        is_primary = dataset == self.primary_dataset
        return (self.title if is_primary else None) or f"{name[0].upper()}{name[1:]} set"

    def is_weighted(self, dataset: str) -> bool:
        """Return whether censoring or a target prevalence applies to `dataset`."""
        return bool(self.horizon or self.get_target_prevalence(dataset))

    def get_target_prevalence(self, dataset: str) -> float | None:
        """Return the prevalence to which `dataset` is reweighted, if any."""
        return None

    def build_threshold_request(self, model: str) -> ThresholdRequest:
        """Return what `operating_point` asks of the threshold of `model`."""
        point = self.operating_point
        assert point is not None
        value = point.value.get(model) if isinstance(point.value, dict) else point.value
        parameters = MetricParameters(point.beta, point.cost_fp, point.cost_fn)
        return ThresholdRequest(point.rule, value, point.ties, self.intervals.level, parameters)
