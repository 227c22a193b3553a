"""Choose the models that figures draw in colour. The others are grey, in every figure alike."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from prledger.figures.lookup import ResultLookup
from prledger.figures.model_order import rank_models

MIN_MODEL_COUNT = 8  # fewer models are all in colour, unless `figure.highlight` is set
DEFAULT_LEADER_COUNT = 3
RISK_PANELS = frozenset({"calibration", "decision"})
RULE_MEASURE = "sensitivity_of_rule"  # which only a yes/no rule has

type HighlightSetting = int | list[str] | Literal["all"] | None


@dataclass(frozen=True)
class Highlight:
    """The models in colour, by the reason for it. A model appears under its first reason only.

    Attributes
    ----------
    leaders
        The best by the headline metric, in the primary data set.
    comparator
        The model of `compare_to`.
    rules
        The yes/no rules, which are single points that only their colour identifies.
    risk_leader
        The best model with risks, if a panel of risks would otherwise be all grey.
    selected
        The models that the config lists or styles, or the first ones if there is no ranking.
    """

    leaders: tuple[str, ...] = ()
    comparator: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    risk_leader: tuple[str, ...] = ()
    selected: tuple[str, ...] = ()

    @property
    def models(self) -> set[str]:
        """All the models in colour."""
        return {*self.leaders, *self.comparator, *self.rules, *self.risk_leader, *self.selected}

    def add_models(self, reason: str, models: list[str]) -> Highlight:
        """Return a copy with those of `models` that are not yet in colour added under `reason`."""
        added = (model for model in models if model not in self.models)
        return replace(self, **{reason: (*getattr(self, reason), *added)})


def list_rules(context: ResultLookup) -> list[str]:
    """Return the models that are yes/no rules in the primary data set."""
    primary = ResultLookup(context.plan, context.ledger, context.settings.primary_dataset, {})
    return [m for m in primary.models if primary.list_entries_across_tasks(RULE_MEASURE, m)]


def _choose_by_rank(context: ResultLookup, leader_count: int, panels: Iterable[str]) -> Highlight:
    """Return the leaders, with any that tie for the last rank, and their comparators."""
    settings, ranking = context.settings, rank_models(context)
    leaders = tuple(item.model for item in ranking if item.rank and item.rank <= leader_count)
    highlight = Highlight(leaders, selected=() if leaders else tuple(context.models[:leader_count]))
    highlight = highlight.add_models("comparator", list(filter(None, [settings.compare_to])))
    highlight = highlight.add_models("rules", list_rules(context))
    risk_models = context.complete_risk_models
    if RISK_PANELS.isdisjoint(panels) or not highlight.models.isdisjoint(risk_models):
        return highlight
    best_risk_models = [item.model for item in ranking if item.model in risk_models][:1]
    return highlight.add_models("risk_leader", best_risk_models)


def choose_highlight(
    context: ResultLookup, setting: HighlightSetting, panels: Iterable[str]
) -> Highlight:
    """Apply `setting` to `panels`. The result is the same for every data set and task."""
    settings, models = context.settings, list(context.settings.models)
    if setting == "all" or (setting is None and len(models) < MIN_MODEL_COUNT):
        return Highlight(selected=tuple(models))
    if isinstance(setting, list):
        highlight = Highlight(selected=tuple(setting))
    else:
        primary_context = ResultLookup(context.plan, context.ledger, settings.primary_dataset, {})
        highlight = _choose_by_rank(primary_context, setting or DEFAULT_LEADER_COUNT, panels)
    styled_models = [key for key, model in settings.models.items() if model.color or model.line]
    return highlight.add_models("selected", styled_models)
