"""The record that describes a measure, and its generation from the metric registry."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal

from prledger.metrics.parameters import PERCENT_SUFFIX, Parameter
from prledger.metrics.registry import METRICS, Metric

Kind = Literal["count", "proportion", "real", "coefficient", "threshold", "setting", "descriptive"]
# How the audit checks a number: with scikit-learn or SciPy, with prledger's own code run again, or,
# for what the frozen predictions cannot show, against the source data when that is available.
# A number from one of the authors' scripts is not recomputed.
CheckBasis = Literal["independent", "re-derived", "source", "script"]
# The measure of every number from a script. The script's name for it is the key's `metric_name`.
SCRIPT_MEASURE = "script_value"

# The suffix of each variant of a metric, with templates for its description and its name.
VARIANTS = {
    "_macro": ("mean of the tasks' {}", "macro {}"),
    "_micro": ("{} of all tasks' rows pooled", "micro {}"),
    "_fold_mean": ("mean of the folds' {}", "mean {} across folds"),
    "_fold_sd": ("sample standard deviation of the folds' {}", "SD of {} across folds"),
    "_validated": ("internally validated {}", "validated {}"),
    "_optimism": ("optimism (apparent minus validated) of the {}", "optimism of {}"),
}
# These replace the name templates for a metric whose name a parameter completes, as "top 5%" does.
PREFIX_TEMPLATES = {"_fold_mean": "across-fold mean of {}", "_fold_sd": "across-fold SD of {}"}


def get_name_template(key: str, suffix: str) -> str:
    """Return the template that names the variant `suffix` of `METRICS[key]`. "" is the metric."""
    metric = METRICS[key]
    endings = tuple(f" {parameter.name}" for parameter in metric.parameters.values())
    if suffix in PREFIX_TEMPLATES and metric.name.endswith(endings):
        return PREFIX_TEMPLATES[suffix]
    return VARIANTS[suffix][1] if suffix else "{}"


@dataclass(frozen=True)
class Measure:
    """What a number means, how it is displayed and named, and how it is checked.

    Attributes
    ----------
    description
        Its description in the ledger.
    kind
        The kind of value, which determines its display.
    basis
        How the audit checks it.
    metric
        The registry key of the metric that it is, or is a variant or a parameter of.
    has_reference_limits
        SciPy gives its confidence limits, if the rows are independent.
    table_label
        Its label in a table.
    output_names
        What rendered outputs may call it, the usual name first.
    manuscript_names
        What a manuscript may call it, ignoring case, hyphens and a plural ending.
    is_result
        A fraction that a config's text puts beside one of `output_names` is rejected.
    at_threshold
        It depends on a threshold.
    is_inexact
        It passes through exp or log, so its last digits are not stored.
    proportion_counts
        The cells (a, b) of the 2×2 table, if it is a / (a + b).
    """

    description: str
    kind: Kind = "proportion"
    basis: CheckBasis = "independent"
    _: KW_ONLY
    metric: str | None = None
    has_reference_limits: bool = False
    table_label: str | None = None
    output_names: tuple[str, ...] = ()
    manuscript_names: tuple[str, ...] = ()
    is_result: bool = False
    at_threshold: bool = False
    is_inexact: bool = False
    proportion_counts: tuple[str, str] | None = None


def _build_metric_measure(key: str, metric: Metric, description: str, name: str) -> Measure:
    """Return the measure of a metric or of one of its variants."""
    return Measure(
        description,
        "proportion" if metric.interval_rule.scale == "logit" else "real",
        metric=key,
        table_label=name[0].upper() + name[1:],
        output_names=(name,),
        manuscript_names=(name,),
        at_threshold="operating_point" in metric.requirements,
        is_inexact=metric.is_inexact,
    )


def _build_parameter_measures(
    key: str, parameter_key: str, parameter: Parameter
) -> dict[str, Measure]:
    """Return the measure of a parameter of `METRICS[key]`, and that of its percentage form."""
    templates = [get_name_template(key, suffix) for suffix in ("", *VARIANTS)]
    labels = [template.format(METRICS[key].name) for template in templates]
    measure = Measure(
        parameter.description,
        "setting",
        "re-derived",
        metric=key,
        output_names=(parameter.name, *(name for name in labels if name.endswith(parameter.name))),
        manuscript_names=(parameter.name, *parameter.synonyms),
    )
    measures = {f"{key}_{parameter_key}": measure}
    if parameter.counts_rows:
        description = f"{parameter.description}, in percent of all rows"
        measures[f"{key}_{parameter_key}{PERCENT_SUFFIX}"] = replace(
            measure, description=description
        )
    return measures


def generate_metric_measures() -> dict[str, Measure]:
    """Return the measures of every registered metric: itself, its variants and its parameters."""
    measures = {}
    for key, metric in METRICS.items():
        measure = _build_metric_measure(key, metric, metric.description, metric.name)
        measures[key] = replace(measure, is_result=True)
        for suffix, (description, _) in VARIANTS.items():
            name = get_name_template(key, suffix).format(metric.name)
            measures[key + suffix] = _build_metric_measure(
                key, metric, description.format(metric.description), name
            )
        for parameter_key, parameter in metric.parameters.items():
            measures |= _build_parameter_measures(key, parameter_key, parameter)
    return measures


def add_variant_names(measures: dict[str, Measure]) -> dict[str, Measure]:
    """Return `measures`, with each synonym of a metric also naming its variants: "macro PPV"."""
    variants = {}
    for key in METRICS:
        for suffix in VARIANTS:
            template = get_name_template(key, suffix)
            variant = measures[key + suffix]
            names = [*variant.output_names, *map(template.format, measures[key].output_names)]
            variants[key + suffix] = replace(variant, output_names=tuple(dict.fromkeys(names)))
    return measures | variants
