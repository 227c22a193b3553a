"""Build a ledger and a render context from typed values, without running any analysis."""

from prledger.config.project import Config
from prledger.figures.context import RenderContext
from prledger.ledger.measures import Statistic, StatisticKey
from prledger.ledger.schema import Ledger
from prledger.plan import Plan


def make_statistics(measure, value, limits=None, dataset="test", part=None, **key_fields):
    """Return an estimate, or its `part`, and its confidence limits if `limits` is set."""
    values = {part: value} | (dict(zip(("low", "high"), limits, strict=True)) if limits else {})
    return [
        Statistic(
            StatisticKey(measure, dataset, part=part, **key_fields),
            part_value,
            equivalent_thresholds=(value, value) if measure == "threshold" else None,
        )
        for part, part_value in values.items()
    ]


def make_context(*statistic_lists, **settings):
    """Return the test set's context for models "a" and "b", with a 95% confidence level."""
    defaults = {
        "datasets": {"test": "test.csv"},
        "columns": {"outcome": "y"},
        "models": {"a": {}, "b": {}},
    }
    config = Config.model_validate(defaults | settings)
    statistics = make_statistics("confidence_percent", 95, dataset=None)
    statistics += [statistic for statistics in statistic_lists for statistic in statistics]
    labels = {model: model.upper() for model in config.models}
    ledger = Ledger.from_statistics(statistics, labels, {"test": "Test set"}, "")
    return RenderContext(Plan(config), ledger, "test", {})
