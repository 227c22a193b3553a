"""The label of a selected metric in tables and sentences."""

from prledger.ledger.measures import get_metric_key_fields
from prledger.ledger.phrases import Phrase
from prledger.ledger.schema import Ledger
from prledger.ledger.terminology import Terminology
from prledger.metrics.parameters import split_parameter
from prledger.metrics.registry import METRICS, PlannedMetric


def build_metric_label(
    metric: PlannedMetric, ledger: Ledger, terms: Terminology, suffix: str = ""
) -> Phrase:
    """Return the label of `metric`, or of its variant with `suffix`, such as "_macro".

    Each parameter is a reference to its ledger entry. It completes a name that ends with the
    parameter's, as in "Precision at top 1%", and otherwise follows in parentheses.
    """
    name = terms.get_measure_label(metric.measure + suffix)
    parameters = METRICS[metric.measure].parameters
    is_inline = [name.endswith(f" {parameter.name}") for parameter in parameters.values()] == [True]
    label = terms.build_measure_label(metric.measure + suffix)
    for index, (key, parameter) in enumerate(parameters.items()):
        ledger_name, _, unit = split_parameter(key, metric.parameters[key])
        entry = ledger.get_entry(dataset=None, **get_metric_key_fields(metric, f"_{ledger_name}"))
        opening = "" if is_inline else f"{', ' if index else ' ('}{parameter.name}"
        label += [f"{opening} {parameter.relation}".rstrip() + " ", entry, *unit]
    return [*label, ")"] if parameters and not is_inline else label


def build_metric_name(
    metric: PlannedMetric, ledger: Ledger, terms: Terminology, suffix: str = ""
) -> Phrase:
    """Return what `build_metric_label` does, as it is written in the middle of a sentence."""
    name = terms.build_measure_name(metric.measure + suffix)
    return [*name, *build_metric_label(metric, ledger, terms, suffix)[len(name) :]]
