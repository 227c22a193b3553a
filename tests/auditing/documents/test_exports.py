"""Reading the Quarto variables back."""

from prledger.auditing.documents.exports import read_quarto_variables
from prledger.documents.fixed_texts import extract_fixed_text
from prledger.documents.macros import QUARTO_NOTE, encode_quarto_id, render_quarto_variables
from prledger.io.layout import VARIABLES
from tests.support.special_characters import DISPLAYS, SPECIAL_LEDGER


def test_every_variable_is_read_back_and_only_the_note_is_fixed_text():
    text = render_quarto_variables(SPECIAL_LEDGER)
    expected = {encode_quarto_id(key, DISPLAYS): display for key, display in DISPLAYS.items()}
    assert dict(read_quarto_variables(text)) == expected
    assert extract_fixed_text(VARIABLES, text) == QUARTO_NOTE


def test_a_duplicate_variable_is_read_twice():
    text = '"a":\n  "b": "1"\n"c": "2"\n"a":\n  "b": "3"\n'
    assert list(read_quarto_variables(text)) == [("a.b", "1"), ("c", "2"), ("a.b", "3")]
