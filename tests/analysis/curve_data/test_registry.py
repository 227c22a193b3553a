"""Every panel of the plan has its curve data."""

from prledger.analysis.curve_data.registry import SERIES_FUNCTIONS
from prledger.config.subgroup_panels import SUBGROUP_PANELS
from prledger.figures.registry import PANELS
from prledger.plan import PANEL_RULES


def test_the_plan_the_curve_data_and_the_figures_know_the_same_panels():
    companions = set(SUBGROUP_PANELS) - {"subgroups"}
    assert companions <= PANELS.keys()
    assert SERIES_FUNCTIONS.keys() == PANEL_RULES.keys() == PANELS.keys() - companions
