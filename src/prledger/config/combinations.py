"""The features that a config can use, and the constraints on combining them.

The plan rejects a config with this table. The manual's table of combinations and the
random-combination test are generated from it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from prledger.config.project import Config
from prledger.errors import InputError

MAX_TASK_FACETS = 12  # with more tasks, the summary replaces the panel per task


@dataclass(frozen=True)
class Feature:
    """An optional capability.

    Attributes
    ----------
    label
        Its name in error messages and in the manual.
    is_used
        Whether a config uses it.
    """

    label: str
    is_used: Callable[[Config], object]


@dataclass(frozen=True)
class Constraint:
    """A rule that `feature` needs `other`, or cannot be combined with it.

    Attributes
    ----------
    setting
        The config key that an error names as its location.
    remedy
        The reason for the rule, and what to change.
    """

    feature: str
    relation: Literal["needs", "excludes"]
    other: str
    setting: str
    remedy: str

    def is_violated(self, used_features: set[str]) -> bool:
        """Return whether a config with exactly `used_features` breaks this rule."""
        has_other = self.other in used_features
        return self.feature in used_features and has_other == (self.relation == "excludes")

    def describe_violation(self) -> str:
        """Return the cause and the remedy, on separate lines."""
        verb = "needs" if self.relation == "needs" else "cannot be combined with"
        labels = FEATURES[self.feature].label, FEATURES[self.other].label
        return f"{labels[0]} {verb} {labels[1]}.\n{self.remedy}"


def _build_panel_feature(name: str) -> Feature:
    return Feature(f"the `{name}` panel", lambda config: name in config.figures)


def _build_metric_feature(label: str, requirement: str) -> Feature:
    return Feature(label, lambda config: requirement in config.metric_requirements)


def _needs_labels(config: Config) -> bool:
    if not config.has_thresholds:
        return False
    return config.build_threshold_request(next(iter(config.models))).needs_labels


def _has_net_benefit_rule(config: Config) -> bool:
    return config.operating_point is not None and config.operating_point.rule == "net_benefit"


_OPTIONAL_PANELS = (
    "roc", "calibration", "decision", "scores", "thresholds", "subgroups", "folds", "summary",
)  # fmt: skip

FEATURES: dict[str, Feature] = {
    "tasks": Feature("`tasks`", lambda config: config.tasks),
    "many_tasks": Feature(
        f"more than {MAX_TASK_FACETS} tasks", lambda config: len(config.tasks) > MAX_TASK_FACETS
    ),
    "repeats": Feature(
        "repeats",
        lambda config: config.columns.repeat or any(map(config.has_repeats, config.datasets)),
    ),
    "imputations": Feature("`columns.imputation`", lambda config: config.columns.imputation),
    "simulation": Feature("`simulation`", lambda config: config.simulation),
    "fitted_models": Feature("a model with `features`", lambda config: config.fitted_models),
    "supplied_models": Feature("a model without `features`", lambda config: config.supplied_models),
    "internal_validation": Feature(
        "`internal_validation`", lambda config: config.internal_validation
    ),
    "repeated_validation": Feature(
        "repeated cross-validation",
        lambda config: config.internal_validation and config.internal_validation.repeat_count > 1,
    ),
    "training": Feature(
        "a training set", lambda config: config.simulation or "training" in config.datasets
    ),
    "validation": Feature(
        "a validation set", lambda config: "validation" in config.evaluated_datasets
    ),
    "risks": Feature(
        "a model that gives risks",
        lambda config: any(model.is_risk for model in config.models.values()),
    ),
    "only_risks": Feature(
        "risks from every model",
        lambda config: all(model.is_risk for model in config.models.values()),
    ),
    "weights": Feature("`columns.weight`", lambda config: config.columns.weight),
    "censoring": Feature("`columns.time`", lambda config: config.columns.time),
    "subgroups": Feature("`columns.subgroups`", lambda config: config.columns.subgroups),
    "folds": Feature("`columns.fold`", lambda config: config.fold_column),
    "bootstrap": Feature(
        "the bootstrap method", lambda config: config.intervals.method == "bootstrap"
    ),
    "learned_threshold": Feature("a rule that learns from outcomes", _needs_labels),
    "net_benefit_rule": Feature("the rule `net_benefit`", _has_net_benefit_rule),
    "argmax_rule": Feature("the rule `argmax`", lambda config: config.assigns_classes),
    "net_benefit_metric": Feature(
        "the metric `net_benefit`",
        lambda config: any(metric.measure == "net_benefit" for metric in config.list_metrics()),
    ),
    "target_prevalence": Feature(
        "a data set's `prevalence`",
        lambda config: any(map(config.get_target_prevalence, config.datasets)),
    ),
    "operating_point": Feature("an `operating_point`", lambda config: config.operating_point),
    "deployment_prevalence": Feature(
        "`operating_point.deployment_prevalence`",
        lambda config: config.operating_point and config.operating_point.deployment_prevalence,
    ),
    "top_count": Feature(
        "a number of rows as `top`",
        lambda config: any(
            isinstance(metric.parameters.get("top"), float) for metric in config.list_metrics()
        ),
    ),
    "risk_metric": _build_metric_feature("a metric of risks", "risks"),
    "threshold_metric": _build_metric_feature("a metric at a threshold", "operating_point"),
    "projected_metric": _build_metric_feature(
        "the metric `projected_precision`", "deployment_prevalence"
    ),
    "cohort_table": Feature("`cohort_table`", lambda config: config.cohort_table),
    "flow_table": Feature("`flow_table`", lambda config: config.flow_table),
    "public_release": Feature("`rows: false`", lambda config: config.is_public_release),
    **{f"{name}_panel": _build_panel_feature(name) for name in _OPTIONAL_PANELS},
}


def _build_constraints(
    setting: str, features: str, relation: Literal["needs", "excludes"], others: str, remedy: str
) -> list[Constraint]:
    """Return a constraint for each pair of the space-separated `features` and `others`."""
    return [
        Constraint(feature, relation, other, setting, remedy)
        for feature in features.split()
        for other in others.split()
    ]


# fmt: off
CONSTRAINTS: list[Constraint] = [
    *_build_constraints(
        "models", "fitted_models", "excludes", "tasks repeats",
        "Fit the models yourself, and supply their scores."),
    *_build_constraints(
        "models", "fitted_models", "needs", "training",
        "Add `datasets.training`."),
    *_build_constraints(
        "internal_validation", "internal_validation", "excludes", "supplied_models",
        "Supplied scores cannot be refitted in a resample. To compare with an existing score, "
        "make it a model's only feature, as in `features: [score]`."),
    *_build_constraints(
        "internal_validation", "internal_validation", "excludes", "folds",
        "That is for predictions that were cross-validated elsewhere. To leave out each level of "
        "the column in turn, name it in `internal_validation.by` instead."),
    *_build_constraints(
        "simulation", "simulation", "excludes", "tasks repeats weights censoring subgroups folds",
        "Simulated data has only an outcome and predictors. Supply your data in `datasets`."),
    *_build_constraints(
        "tasks", "cohort_table flow_table", "excludes", "tasks",
        "Each task can have its own subjects. Remove it, or describe one task in its own project."),
    *_build_constraints(
        "intervals.method", "bootstrap", "excludes", "tasks repeats",
        "It gives no intervals for means over tasks or repeats. Use the default, `jackknife`."),
    *_build_constraints(
        "operating_point", "learned_threshold", "needs", "validation",
        "A threshold chosen on the test data biases the result. Add `datasets.validation`, or use "
        "the rule `fixed` or `top_k`."),
    *_build_constraints(
        "operating_point", "net_benefit_rule", "needs", "only_risks",
        "Set `probability: true` on each model whose scores are risks, or choose another rule."),
    *_build_constraints(
        "operating_point", "argmax_rule", "needs", "tasks",
        "List every class under `tasks`, or use a threshold rule such as `fixed`."),
    *_build_constraints(
        "operating_point", "argmax_rule", "excludes", "censoring target_prevalence",
        "Each class would weight a subject differently. Use a threshold rule."),
    *_build_constraints(
        "operating_point", "argmax_rule", "excludes", "public_release",
        "The other classes' counts would reveal a withheld one. Use a threshold rule."),
    *_build_constraints(
        "metrics", "net_benefit_metric", "excludes", "argmax_rule",
        "Net benefit needs a threshold. Remove the metric."),
    *_build_constraints(
        "metrics", "top_count", "excludes", "weights",
        "It could count sampled rows, or the subjects that they stand for. Give a percentage, such "
        "as `top: 1%`, or select `precision` with the rule `top_k`, which counts rows."),
    *_build_constraints(
        "metrics", "risk_metric", "needs", "risks",
        "Fit a model, set `probability: true` on one whose scores are risks, or remove the "
        "metric."),
    *_build_constraints(
        "metrics", "threshold_metric", "needs", "operating_point",
        "Add one, such as `operating_point: {rule: fixed, value: 0.5}`, or remove the metric."),
    *_build_constraints(
        "metrics", "projected_metric", "needs", "deployment_prevalence",
        "Set it, or remove the metric."),
    *_build_constraints(
        "figures", "calibration_panel decision_panel", "needs", "risks",
        "Fit a model, set `probability: true` on one whose scores are risks, or remove the panel."),
    *_build_constraints(
        "figures", "thresholds_panel", "needs", "validation",
        "Add `datasets.validation`, or remove the panel."),
    *_build_constraints(
        "figures", "subgroups_panel", "needs", "subgroups",
        "Name the columns, or remove the panel."),
    *_build_constraints(
        "figures", "folds_panel", "needs", "folds",
        "Name the column, or remove the panel."),
    *_build_constraints(
        "figures", "thresholds_panel subgroups_panel folds_panel", "excludes", "tasks",
        "The panel shows a single task. Remove it."),
    *_build_constraints(
        "figures", "roc_panel calibration_panel decision_panel scores_panel", "excludes",
        "many_tasks",
        "A figure has room for that many panels at most. Remove it, or list fewer tasks."),
    *_build_constraints(
        "columns.imputation", "imputations", "excludes", "repeats",
        "Average each subject's scores over the seeds or runs, within each imputation."),
    *_build_constraints(
        "columns.imputation", "imputations", "excludes", "simulation",
        "Simulated data has no missing values. Supply your data in `datasets`."),
    *_build_constraints(
        "internal_validation", "internal_validation", "excludes", "imputations",
        "Validate the model where you imputed, or evaluate the imputed data in another project."),
    *_build_constraints(
        "intervals.method", "bootstrap", "excludes", "imputations",
        "Rubin's rules pool variances, not percentiles. Use the default, `jackknife`."),
    *_build_constraints(
        "intervals.method", "bootstrap", "excludes", "repeated_validation",
        "It gives no intervals for means over repeats. Use the default, `jackknife`, or set "
        "`internal_validation.repeats: 1`."),
]
# fmt: on


def list_used_features(config: Config) -> set[str]:
    """Return the keys in `FEATURES` of the features that `config` uses."""
    return {name for name, feature in FEATURES.items() if feature.is_used(config)}


def iter_violations(used_features: set[str]) -> Iterator[Constraint]:
    """Yield each constraint that a config with exactly `used_features` breaks."""
    return (constraint for constraint in CONSTRAINTS if constraint.is_violated(used_features))


def validate_combinations(config: Config, source: str) -> None:
    """Raise InputError if `config` breaks a constraint. `source` names it in the message."""
    messages = [
        f"{source}, {constraint.setting}: {constraint.describe_violation()}"
        for constraint in iter_violations(list_used_features(config))
    ]
    if messages:
        raise InputError("\n".join(messages))
