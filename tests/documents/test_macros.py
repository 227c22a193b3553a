"""The names of the LaTeX macros and the Quarto variables."""

import yaml

from prledger.documents.macros import list_macro_spellings, render_quarto_variables
from tests.support.special_characters import IDS, SPECIAL_LEDGER


def test_quarto_spellings_are_those_of_the_manual():
    assert "validation.m_ap" in list_macro_spellings("validation.m_ap", "quarto", IDS)
    assert list_macro_spellings("sex=Female.m_ap", "quarto", IDS) == {
        '"sex=Female.m_ap"',
        "'sex=Female.m_ap'",
    }
    assert "m_coef_age.sq" not in list_macro_spellings("m_coef_age.sq", "quarto", IDS)
    variables = yaml.safe_load(render_quarto_variables(SPECIAL_LEDGER))
    assert (variables["m_coef_age"], variables["m_coef_age+2Esq"]) == ("0.104", "0.105")
