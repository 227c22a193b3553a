"""The plan: the statistics, panels, documents and checks of a run, derived from its config.

Every stage asks the plan what to produce, so the rules, the methods text and the report cannot
disagree about it. Nothing here reads data.
"""

from prledger.plan.items import PANEL_RULES, PanelRule, PlannedDocument, PlannedFigure
from prledger.plan.outputs import Plan
from prledger.plan.validation import MAX_PIXELS, build_plan

__all__ = [
    "MAX_PIXELS",
    "PANEL_RULES",
    "PanelRule",
    "Plan",
    "PlannedDocument",
    "PlannedFigure",
    "build_plan",
]
