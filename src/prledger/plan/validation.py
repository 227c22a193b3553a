"""Reject a config that cannot be run, before any data is read."""

from prledger.config.combinations import (
    validate_combinations,
)
from prledger.config.project import Config
from prledger.errors import InputError, quote_value, suggest_nearest
from prledger.ledger.measures import MEASURES, PARTS
from prledger.ledger.table_plan import plan_table
from prledger.ledger.wording import reject_typed_results
from prledger.plan.items import PANEL_ALIASES, PANEL_RULES, RASTER_FORMATS
from prledger.plan.outputs import Plan

MAX_PIXELS = 80_000_000


def _validate_panel_names(config: Config, source: str) -> None:
    for name in config.figures:
        if PANEL_ALIASES.get(name, name) not in PANEL_RULES:
            hint = suggest_nearest(name, PANEL_RULES)
            hint = hint or f" The panels are {', '.join(PANEL_RULES)}."
            raise InputError(f"{source}, figures: {quote_value(name)} is not a panel.{hint}")


def _validate_metric_names(config: Config, source: str) -> None:
    """Reject a metric's name if its ledger ids would read as another measure's."""
    for metric in config.list_metrics():
        is_reserved = metric.name in MEASURES or metric.name.endswith(
            tuple(f"_{part}" for part in PARTS)
        )
        if is_reserved and metric.name != metric.measure:
            raise InputError(
                f"{source}, metrics: {quote_value(metric.name)} already has a meaning in ledger "
                f"ids.\nChoose another key for this {metric.measure}."
            )


def _validate_pixel_count(config: Config, source: str) -> None:
    figure = config.figure
    is_rasterised = not RASTER_FORMATS.isdisjoint(figure.formats)
    if is_rasterised and figure.width * figure.height * figure.dpi**2 > MAX_PIXELS:
        raise InputError(f"{source}, figure: over {MAX_PIXELS:,} pixels. Lower `dpi`.")


def build_plan(config: Config, source: str = "config.yaml") -> Plan:
    """Return the plan for a new run, or reject the config before any data is read.

    Parameters
    ----------
    config
        The validated settings.
    source
        The name of the config in error messages.

    Raises
    ------
    InputError
        If the config combines features that `config/combinations.py` forbids, names an unknown
        panel, asks for too large an image, or states a result in its own wording.
    """
    _validate_panel_names(config, source)
    _validate_metric_names(config, source)
    for key, table in config.tables.items():
        plan_table(config, key, table, source)
    validate_combinations(config, source)
    _validate_pixel_count(config, source)
    reject_typed_results(config)
    return Plan(config)
