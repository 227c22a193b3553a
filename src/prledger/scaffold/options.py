"""The options of `prledger init`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from prledger.io.shell import join_arguments

# What a proposed command has where the user must supply the value.
UNKNOWN_COLUMN = "COLUMN"
UNKNOWN_LABEL = "LABEL"
UNKNOWN_VALUE = "VALUE"


@dataclass(frozen=True)
class InitOptions:
    """The project's `directory`, and one attribute for each command-line option of that name."""

    directory: Path
    predictions: Sequence[Path]
    outcome: str | None
    score: Sequence[str]
    lower: Sequence[str]
    probability: Sequence[str]
    softmax_over: Sequence[str]
    transform: str | None
    model: str | None
    task: str | None
    repeat: str | None
    imputation: str | None
    repeat_splits: str | None
    fold: str | None
    where: Sequence[str]
    pool: Sequence[str]
    sheet: str | None
    encoding: str | None
    decimal: str | None
    letter_case: str | None
    header: str | None
    labels: Path | None
    join: str | None
    id: Sequence[str]
    cluster: Sequence[str]
    subgroup: Sequence[str]
    weight: str | None
    stored_weight: str | None
    time: str | None
    horizon: str | None
    missing: str | None
    missing_code: Sequence[str]
    rows: str | None
    one_vs_rest: bool
    competing_event: Sequence[str]
    negative: Sequence[str]
    positive: Sequence[str]

    @property
    def has_class_tasks(self) -> bool:
        """Whether each class of the outcome is a task."""
        return list(self.positive) == ["{task}"]

    @property
    def score_columns(self) -> list[str]:
        """The columns or patterns of --score, --lower and --probability, without duplicates."""
        return list(dict.fromkeys([*self.score, *self.lower, *self.probability]))

    @property
    def role_columns(self) -> dict[str, str]:
        """The columns that identify a long table's models, tasks, repeats and imputations."""
        columns = {"model": self.model, "task": self.task, "repeat": self.repeat}
        columns["imputation"] = self.imputation
        return {role: column for role, column in columns.items() if column}

    @property
    def conditions(self) -> dict[str, list[str]]:
        """The values that --where keeps, by column."""
        values: dict[str, list[str]] = {}
        for condition in self.where:
            column, _, value = condition.partition("=")
            values.setdefault(column, []).append(value)
        return values

    @property
    def has_unknown_condition(self) -> bool:
        """Whether a proposed --where leaves its value to the user."""
        return [UNKNOWN_VALUE] in self.conditions.values()

    @property
    def header_names(self) -> list[str] | None:
        """The column names in --header."""
        return [name.strip() for name in self.header.split(",")] if self.header else None

    @property
    def referenced_columns(self) -> list[str]:
        """Every column, or pattern of columns, that an option names."""
        columns = [
            self.outcome,
            *self.score_columns,
            *self.role_columns.values(),
            *self.id,
            *self.softmax_over,
            self.fold,
            *self.cluster,
            self.weight,
            self.time,
            *self.conditions,
            *self.pool,
        ]
        return [column for column in columns if column]

    def keep_first_score(self) -> InitOptions:
        """Return the options with one score column: the first risk, or else the first score."""
        probability = self.probability[:1]
        return replace(self, probability=probability, score=[] if probability else self.score[:1])

    def list_optional_arguments(self) -> list[str]:
        """List the command-line arguments for the options other than --predictions."""
        arguments = []
        for option, setting in asdict(self).items():
            if option in ("directory", "predictions") or not setting:
                continue
            flag = f"--{option.replace('_', '-')}"
            if setting is True:
                arguments.append(flag)
                continue
            for value in map(str, setting if isinstance(setting, list) else [setting]):
                # argparse would take a separate value such as "-x" for an option.
                arguments += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
        return arguments

    def format_command(self) -> str:
        """Return the shell command that gives these options."""
        command = ["prledger", "init", self.directory, "--predictions", *self.predictions]
        return join_arguments([*map(str, command), *self.list_optional_arguments()])
