"""The registry of the metrics that are estimated for each model.

To add a metric, write its estimator, add an entry to `METRICS`, and add its reference
implementation to `auditing/recompute/references.py`. Its intervals, differences, means, groupings,
ledger ids and table rows then follow from shared code.

Reading a config or a ledger imports this module, so the estimators are imported lazily and called
through lambdas. That defers loading numpy.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Literal

from prledger.metrics.formula_metrics import FORMULA_METRICS
from prledger.metrics.interval_rules import IntervalRule, build_textbook_rule
from prledger.metrics.parameters import TOP_PARAMETER, Parameter, ParameterValue
lazy from prledger.metrics.areas import estimate_ap, estimate_auroc
lazy from prledger.metrics.brier_scores import estimate_sar, estimate_scaled_brier
lazy from prledger.metrics.calibration import (
    estimate_brier,
    estimate_calibration_coefficient,
    estimate_observed_over_expected,
)
lazy from prledger.metrics.curve_points import (
    estimate_enrichment,
    estimate_precision_at_k,
    estimate_recall_at_fpr,
)
lazy from prledger.metrics.ici import estimate_ici
lazy from prledger.metrics.partial_auroc import estimate_partial_auroc
lazy from prledger.metrics.threshold_metrics import (
    estimate_formula_metric,
    estimate_net_benefit,
    estimate_projected_precision,
)

if TYPE_CHECKING:
    from prledger.metrics.estimates import Estimate

Requirement = Literal["risks", "operating_point", "deployment_prevalence"]


@dataclass(frozen=True)
class Metric:
    """A quantity that is estimated from one model's scores.

    Attributes
    ----------
    name
        Its short name, as written in the middle of a sentence.
    description
        Its description in the ledger.
    estimator
        Takes a `MetricInput`, and `parameters` as keywords. Returns the `Estimate`.
    interval_rule
        How its interval is built.
    requirements
        What it needs besides a ranking. A metric with none is a rank metric.
    parameters
        Its parameters, by their name in the config.
    best
        Which end is better. None if the best value is in between, as for a calibration slope.
    definition
        Completes "<name> is ..." in the methods text, without digits. Empty if it needs none.
    is_inexact
        It passes through exp or log, whose last digits depend on the processor.
    bounds
        Takes `parameters` as keywords, and returns the lowest and highest value on any data. None
        if they are those of its interval's scale.
    """

    name: str
    description: str
    estimator: Callable[..., Estimate]
    interval_rule: IntervalRule
    _: KW_ONLY
    requirements: tuple[Requirement, ...] = ()
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    best: Literal["max", "min"] | None = "max"
    definition: str = ""
    is_inexact: bool = False
    bounds: Callable[..., tuple[float, float]] | None = None

    def compute_range(self, parameters: Mapping[str, ParameterValue]) -> tuple[float, float]:
        """Return the lowest and highest value that the metric can have with `parameters`."""
        return self.bounds(**parameters) if self.bounds else self.interval_rule.value_range


@dataclass(frozen=True)
class PlannedMetric:
    """A metric that a config selects.

    Attributes
    ----------
    name
        Its name in the config and in ledger ids, such as "pauc".
    measure
        Its key in `METRICS` and in the ledger's `MEASURES`, such as "partial_auroc".
    parameters
        The values of its parameters.
    """

    name: str
    measure: str
    parameters: Mapping[str, ParameterValue] = field(default_factory=dict, hash=False)


_FORMULA_PARAMETERS = {
    "fscore": {"beta": Parameter("weight of recall in the F-score", "beta", "=", 0, 1000)},
    "cost": {
        "cost_fp": Parameter("cost of a false positive", "false-positive cost", "=", 0, 1e9),
        "cost_fn": Parameter("cost of a false negative", "false-negative cost", "=", 0, 1e9),
    },
}
_FORMULA_BOUNDS: dict[str, Callable[..., tuple[float, float]]] = {
    "roc_dist": lambda: (0.0, math.sqrt(2)),
    "cost": lambda cost_fp, cost_fn: (0.0, float(max(cost_fp, cost_fn))),
}


def _build_formula_metric(measure: str) -> Metric:
    """Return the registry's entry for a formula of the 2×2 table."""
    declaration = FORMULA_METRICS[measure]
    scale = declaration.scale
    return Metric(
        declaration.name,
        declaration.description,
        lambda inputs, **parameters: estimate_formula_metric(inputs, measure, **parameters),
        build_textbook_rule("logit", "wilson") if scale == "wilson" else build_textbook_rule(scale),
        requirements=("operating_point",),
        parameters=_FORMULA_PARAMETERS.get(measure, {}),
        best=declaration.best,
        definition=declaration.definition,
        is_inexact=declaration.is_inexact,
        bounds=_FORMULA_BOUNDS.get(measure),
    )


METRICS: dict[str, Metric] = {
    "ap": Metric(
        "AP",
        "average precision",
        lambda inputs: estimate_ap(inputs),
        IntervalRule("logit"),
    ),
    "auroc": Metric(
        "AUROC",
        "area under the ROC curve",
        lambda inputs: estimate_auroc(inputs),
        IntervalRule("logit", pools_satterthwaite=False),
    ),
    "partial_auroc": Metric(
        "partial AUROC",
        "standardised partial area under the ROC curve",
        lambda inputs, max_fpr: estimate_partial_auroc(inputs, max_fpr),
        IntervalRule("logit"),
        parameters={
            "max_fpr": Parameter(
                "highest false positive rate of the partial area", "FPR", "≤", 0, 1
            )
        },
        definition=(
            "the area under the ROC curve up to that false positive rate, standardised so that "
            "chance scores one half and a perfect ranking scores one (McClish's correction)"
        ),
    ),
    "recall_at_fpr": Metric(
        "recall at FPR",
        "highest recall within a false positive rate",
        lambda inputs, max_fpr: estimate_recall_at_fpr(inputs, max_fpr),
        IntervalRule("logit"),
        parameters={
            "max_fpr": Parameter("false positive rate at which recall is read", "FPR", "≤", 0, 1)
        },
        definition=(
            "the highest {terms.recall} of any threshold whose false positive rate on the "
            "evaluated data is at most that value, with no interpolation"
        ),
    ),
    "precision_at_k": Metric(
        "precision at top",
        "precision among the highest-ranked rows",
        lambda inputs, top: estimate_precision_at_k(inputs, top),
        IntervalRule("logit"),
        parameters={"top": TOP_PARAMETER},
        definition=(
            "the fraction of {terms.positives} among those highest-ranked {terms.rows}, with a "
            "fractional number of {terms.rows} rounded up and a tie across the boundary counted "
            "pro rata"
        ),
    ),
    "enrichment": Metric(
        "enrichment at top",
        "precision among the highest-ranked rows, over the prevalence",
        lambda inputs, top: estimate_enrichment(inputs, top),
        IntervalRule("log"),
        parameters={"top": TOP_PARAMETER},
        definition=(
            "the fraction of {terms.positives} among those highest-ranked {terms.rows} over the "
            "fraction among all {terms.rows}, with a fractional number of {terms.rows} rounded up "
            "and a tie across the boundary counted pro rata"
        ),
    ),
    "brier": Metric(
        "Brier score",
        "Brier score",
        lambda inputs: inputs.compute_once(estimate_brier),
        build_textbook_rule("logit"),
        requirements=("risks",),
        best="min",
    ),
    "scaled_brier": Metric(
        "scaled Brier score",
        "scaled Brier score",
        lambda inputs: estimate_scaled_brier(inputs),
        build_textbook_rule("log_complement"),
        requirements=("risks",),
        definition=(
            "one minus the ratio of the model's mean squared error to that of predicting the "
            "observed proportion of {terms.positives} for every {terms.row}"
        ),
    ),
    "ici": Metric(
        "ICI",
        "integrated calibration index",
        lambda inputs: estimate_ici(inputs),
        build_textbook_rule("logit"),
        requirements=("risks",),
        best="min",
        definition=(
            "the integrated calibration index, the mean absolute difference between the predicted "
            "risks and a loess curve of the outcome on them (local quadratic fits to three "
            "quarters of the {terms.rows}); sampling noise raises it, so its interval is not a "
            "test of calibration"
        ),
    ),
    "oe": Metric(
        "observed/expected",
        "ratio of observed to expected positives",
        lambda inputs: estimate_observed_over_expected(inputs),
        build_textbook_rule("log"),
        requirements=("risks",),
        best=None,
    ),
    "calibration_intercept": Metric(
        "calibration intercept",
        "calibration intercept",
        lambda inputs: estimate_calibration_coefficient(inputs, term_count=1),
        build_textbook_rule("plain", "likelihood"),
        requirements=("risks",),
        best=None,
        is_inexact=True,
    ),
    "calibration_slope": Metric(
        "calibration slope",
        "calibration slope",
        lambda inputs: estimate_calibration_coefficient(inputs, term_count=2),
        build_textbook_rule("plain", "likelihood"),
        requirements=("risks",),
        best=None,
        is_inexact=True,
    ),
    **{measure: _build_formula_metric(measure) for measure in FORMULA_METRICS},
    "net_benefit": Metric(
        "net benefit",
        "net benefit",
        lambda inputs, at=None: estimate_net_benefit(inputs, at),
        build_textbook_rule("plain"),
        requirements=("risks", "operating_point"),
        bounds=lambda at=None: (-math.inf if at is None else -at / (1 - at), 1.0),
    ),
    "sar": Metric(
        "SAR",
        "mean of accuracy, AUROC and one minus the root mean squared error",
        lambda inputs: estimate_sar(inputs),
        build_textbook_rule("logit"),
        requirements=("risks", "operating_point"),
        definition=(
            "the mean of the accuracy at the operating point, the area under the ROC curve, and "
            "one minus the root mean squared error of the predicted risks"
        ),
    ),
    "projected_precision": Metric(
        "projected precision",
        "precision at the deployment prevalence",
        lambda inputs: estimate_projected_precision(inputs),
        build_textbook_rule("logit"),
        requirements=("operating_point", "deployment_prevalence"),
    ),
}

# These are the default of `metrics`, and are compared between models whatever it selects.
DEFAULT_METRICS = ("ap", "auroc")
# These are in the ledger for each model that meets their requirements, whatever `metrics` selects.
CALIBRATION_METRICS = ("brier", "oe", "calibration_intercept", "calibration_slope", "scaled_brier")
CONFUSION_METRICS = (
    "precision", "recall", "specificity", "npv", "mcc", "f1", "accuracy", "balanced_accuracy",
    "fpr", "positive_likelihood_ratio", "negative_likelihood_ratio",
)  # fmt: skip
OPERATING_POINT_METRICS = (*CONFUSION_METRICS, "net_benefit", "projected_precision")
