"""A whole `config.yaml`: the settings, plus where the data is and what its columns mean."""

from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from prledger.config.cohort import CohortTable
from prledger.config.datasets import Columns, DatasetOrPath, Encoding, Label, Labels, Simulation
from prledger.config.display_names import DisplayName, get_display_names
from prledger.config.internal_validation import InternalValidation
from prledger.config.placeholders import (
    DERIVED_FOLD_COLUMN,
    REPEAT_PLACEHOLDER,
    fill_placeholders,
    find_placeholders,
)
from prledger.config.script_paths import share_script_paths
from prledger.config.scripts import Scripts
from prledger.config.section import Listed, Name, Section
from prledger.config.settings import Settings
from prledger.config.validation import normalize_column_key, validate_config

MAX_DATASETS = 500
MAX_REPEATS = 200
MAX_SCORES = 200_000_000  # of one data set: models by tasks by repeats by rows


def _convert_positive_labels(value: Any) -> str | list[str]:
    """Convert `positive` to text. A list of one label becomes that label."""
    labels = list(map(str, value)) if isinstance(value, list) else [str(value)]
    if not labels:
        raise ValueError("give at least one label")
    return labels[0] if len(labels) == 1 else labels


PositiveLabels = Annotated[
    str | list[str],
    BeforeValidator(
        _convert_positive_labels,
        json_schema_input_type=str | float | bool | list[str | float | bool],
    ),
]


class Overlap(Section):
    """Declarations that exempt the data sets from a leakage check."""

    ids_restart: bool = False
    """Each file restarts its numbering, so equal ids are different subjects."""
    clusters_recur: bool = False
    """The same clusters are meant to occur in several data sets."""


class Bundle(Section):
    """What the bundle contains."""

    training_data: bool = False
    """Add the training outcome and features to the bundle, so that anyone can refit."""
    rows: bool = True
    """Whether to publish rows and small counts. Required with subgroups, times or weights."""


MissingCodes = Annotated[list[float | str], Listed]


class Config(Settings):
    """A project's settings, its data sets and their columns."""

    version: Annotated[Literal[1], BeforeValidator(lambda value: 1 if value == "1" else value)] = 1
    """The version of the config format."""
    simulation: Simulation | None = None
    datasets: dict[str, DatasetOrPath] = Field(default={}, max_length=MAX_DATASETS)
    """Files by name: test or training or both, and optionally validation and others."""
    internal_validation: InternalValidation | None = None
    columns: Columns = Field(default_factory=lambda: Columns(outcome="y"))
    positive: PositiveLabels | None = None
    """The positive label, or several. Needed unless the labels are 0/1, -1/1 or true/false."""
    negative: Labels | None = None
    """The negative labels, where "" is an empty cell. Any label in neither list is an error."""
    competing_events: Labels | None = None
    """With horizon, the statuses that prevent the event, such as death from another cause."""
    one_vs_rest: bool = False
    """Treat every label other than positive as negative."""
    missing: Literal["error", "drop", "rank_last"] = "error"
    """What to do with a row that lacks a value. rank_last ties unscored rows below all others."""
    repeat_splits: Literal["shared", "separate"] | None = None
    """Whether repeats have one test set or separate ones. Needed if the data is ambiguous."""
    missing_codes: dict[str, MissingCodes] | MissingCodes | None = None
    """Values that mean missing, such as [999], or such a list per column. All others are real."""
    stored_weight: Literal["ignore"] | None = None
    """Count each row once, although an SPSS file was saved with a weight variable."""
    letter_case: Literal["ignore", "matters"] | None = None
    """Whether case distinguishes levels or clusters. Required for codes such as Aa and aa."""
    encoding: Encoding | None = None
    """The character encoding of text files. It is detected by default."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for files where it is ambiguous."""
    levels: dict[Name, dict[Label, DisplayName] | list[Label]] = Field(default={})
    """The ordered levels of each subgroup or cohort column, or a mapping to display names."""
    min_subgroup_rows: int = Field(default=5, ge=1)
    """Subgroup levels with fewer rows than this are pooled, and their names are not shown."""
    cohort_table: CohortTable | None = None
    flow_table: bool | None = None
    """Write the flow counts. By default, with cohort_table, `where` or `missing: drop`."""
    overlap: Overlap = Field(default_factory=Overlap)
    vocabulary: dict[str, Annotated[list[Name], Listed]] = Field(default={})
    """More words for `prledger link`, by model key, data set or measure."""
    scripts: Scripts = Field(default={})
    """Your own Python or R scripts by key, whose numbers enter the ledger."""
    bundle: Bundle = Field(default_factory=Bundle)
    frozen: bool = False
    """Start from the predictions already in outputs/. A bundle's config sets this."""

    @field_validator("columns")
    @classmethod
    def _add_validation_subgroup(cls, columns: Columns, info: ValidationInfo) -> Columns:
        """Make `internal_validation.by` a subgroup column, so that each level gets its results."""
        options, subgroups = info.data.get("internal_validation"), columns.subgroups
        if not options or not options.by or options.by in subgroups:
            return columns
        if isinstance(subgroups, dict):
            return columns.model_copy(update={"subgroups": {**subgroups, options.by: options.by}})
        return columns.model_copy(update={"subgroups": [*subgroups, options.by]})

    @model_validator(mode="after")
    def _validate_sections(self) -> Self:
        validate_config(self)
        return self

    def is_weighted(self, dataset: str) -> bool:
        """Return whether weights, censoring or a target prevalence apply to `dataset`."""
        return bool(self.columns.weight) or super().is_weighted(dataset)

    def get_target_prevalence(self, dataset: str) -> float | None:
        """Return the prevalence to which `dataset` is reweighted, if any."""
        return self.datasets[dataset].prevalence if dataset in self.datasets else None

    def get_model_name(self, model: str) -> str:
        """Return the name by which the data refers to `model`."""
        return self.models[model].name or model

    def get_score_column(self, model: str) -> str:
        """Return the score column of `model`, which may contain placeholders."""
        return self.models[model].column or self.columns.score or model

    def has_score_placeholders(self, model: str) -> bool:
        """Return whether `model` has a score column per task or repeat."""
        return bool(find_placeholders(self.get_score_column(model)) - {"model"})

    @property
    def listed_levels(self) -> dict[str, list[str]]:
        """The tasks, and the models whose scores are supplied, as the data names them."""
        model_names = list(map(self.get_model_name, self.supplied_models))
        return {"task": list(self.tasks), "model": model_names}

    @property
    def display_names(self) -> dict[str, dict[str, str]]:
        """The display names of the tasks and subgroup columns, by the ledger's field for them."""
        return {
            "task_labels": get_display_names(self.tasks),
            "subgroup_labels": get_display_names(self.columns.subgroups),
        }

    @property
    def positive_templates(self) -> list[str]:
        """The labels in `positive`, with `{task}` unfilled."""
        return [self.positive] if isinstance(self.positive, str) else self.positive or []

    @property
    def positive_labels_by_task(self) -> list[list[str]]:
        """The positive labels of each task, or the one list that the tasks share."""
        templates = self.positive_templates
        if not find_placeholders(*templates):
            return [templates]
        return [
            [fill_placeholders(template, {"task": task}) for template in templates]
            for task in self.tasks
        ]

    @property
    def positive_labels(self) -> list[str]:
        """The labels that are positive in any task. Empty if `positive` is not set."""
        return [label for labels in self.positive_labels_by_task for label in labels]

    @property
    def evaluated_datasets(self) -> list[str]:
        """The data sets that get statistics and figures, the primary one first.

        The training set is among them only with `internal_validation`.
        """
        if self.simulation:
            names = ["test", "validation"] if self.simulation.validation else ["test"]
        else:
            names = [name for name in self.datasets if name != "training"]
        if self.internal_validation:
            names.append("training")
        return sorted(names, key=lambda name: name != self.primary_dataset)

    @property
    def all_datasets(self) -> list[str]:
        """The training set, if there is one, and then the other data sets."""
        has_training = self.simulation or "training" in self.datasets
        names = [*(["training"] if has_training else []), *self.evaluated_datasets]
        return list(dict.fromkeys(names))

    @property
    def primary_dataset(self) -> str:
        """The data set that the outputs lead with: the test set, or else the training set."""
        is_development_only = self.internal_validation and not self.simulation
        return "training" if is_development_only and "test" not in self.datasets else "test"

    def get_required_dataset(self, column: str) -> str:
        """Return the data set that must have the subgroup or fold `column`, with its `levels`."""
        options = self.internal_validation
        return "training" if options and options.by == column else self.primary_dataset

    @property
    def fitted_models(self) -> list[str]:
        """The keys of the models that are fitted on the training set."""
        return [key for key, model in self.models.items() if model.features]

    @property
    def supplied_models(self) -> list[str]:
        """The keys of the models whose scores are read from the data."""
        return [key for key, model in self.models.items() if not model.features]

    def get_missing_codes(self, column: str) -> list[float | str] | None:
        """Return the missing-value codes of `column`, or None if none were declared."""
        if isinstance(self.missing_codes, dict):
            return self.missing_codes.get(column)
        return None if column in self.columns.clusters else self.missing_codes  # 999 is a patient

    def get_dataset_title(self, dataset: str) -> str:
        """Return the name of `dataset` in figures and documents."""
        if dataset in self.datasets and (title := self.datasets[dataset].title):
            return title
        if self.simulation and not (dataset == self.primary_dataset and self.title):
            return f"Synthetic {dataset} set"
        return super().get_dataset_title(dataset)

    @property
    def cohort_columns(self) -> list[str]:
        """The columns that `cohort_table` summarises."""
        return list(dict.fromkeys(self.cohort_table.columns)) if self.cohort_table else []

    @property
    def has_flow_table(self) -> bool:
        """Whether the run reports the flow counts. `load_config` enables them for exclusions."""
        return bool(self.cohort_table) if self.flow_table is None else self.flow_table

    @property
    def is_public_release(self) -> bool:
        """Whether the bundle must reveal nothing about single rows."""
        return not self.bundle.rows

    @property
    def has_row_per_subject(self) -> bool:
        """Whether each evaluated row is known to be a different subject.

        A cluster may be one subject's several rows, unless it is also a subgroup, as a centre is.
        """
        columns = self.columns
        return not columns.pooled and set(columns.clusters) <= set(columns.subgroups)

    @property
    def ranks_unscored(self) -> bool:
        """Whether a model may leave rows unscored, which then tie below all others."""
        return self.missing == "rank_last"

    @property
    def fold_column(self) -> str | None:
        """The column of folds, which the loader derives from `{fold}` or from the repeat column."""
        columns, dataset = self.columns, self.datasets.get(self.primary_dataset)
        if columns.fold:
            return DERIVED_FOLD_COLUMN if columns.fold == columns.repeat else columns.fold
        has_fold_files = dataset and "fold" in find_placeholders(*dataset.files.values())
        return DERIVED_FOLD_COLUMN if has_fold_files else None

    def has_repeats(self, dataset: str) -> bool:
        """Return whether a column or a `{repeat}` placeholder splits `dataset` into repeats."""
        if dataset not in self.datasets or self.columns.imputation == REPEAT_PLACEHOLDER:
            return False
        score_columns = map(self.get_score_column, self.models)
        templates = [self.columns.outcome, *score_columns, *self.datasets[dataset].files.values()]
        return bool(self.columns.repeat) or "repeat" in find_placeholders(*templates)

    def is_imputed(self, repeat_names: Sequence[str | None]) -> bool:
        """Return whether the repeats of a data set, `[None]` if it has none, are imputations."""
        return bool(self.columns.imputation) and repeat_names[0] is not None

    def has_several_repeats(self, dataset: str) -> bool:
        """Return whether `dataset` has repeats, and `where` does not select a single one."""
        if not self.has_repeats(dataset):
            return False
        filters = self.datasets[dataset].where or {}
        return len(filters.get(self.columns.repeat or "", ())) != 1

    def to_shareable_dict(self) -> dict[str, Any]:
        """Return every setting for the bundle, without directories, ids or cluster values."""
        settings = self.model_dump(mode="json", exclude_none=True, exclude={"frozen"})
        private_columns = [*self.columns.ids, *self.columns.clusters]
        private_keys = set(map(normalize_column_key, private_columns))
        for dataset in settings["datasets"].values():
            for role in dataset.keys() & {"file", "labels"}:
                if isinstance(paths := dataset[role], dict):
                    dataset[role] = {key: _strip_directories(path) for key, path in paths.items()}
                else:
                    dataset[role] = _strip_directories(paths)
            for column in dataset.get("where", ()):
                if normalize_column_key(column) in private_keys:
                    dataset["where"][column] = ["(withheld)"]
        for key, script in settings.get("scripts", {}).items():
            settings["scripts"][key] = share_script_paths(script)
        return settings


def _strip_directories(path: str) -> str:
    """Return the file name in `path`, after any placeholders that its directories contain."""
    parsed = PureWindowsPath(path)
    placeholders = sorted(find_placeholders(*parsed.parts[:-1]))
    return "/".join([*(f"{{{axis}}}" for axis in placeholders), parsed.name])
