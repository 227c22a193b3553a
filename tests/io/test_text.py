"""Which texts can be written to the outputs."""

import pytest

from prledger.config.model import Model
from prledger.io.text import is_printable
from tests.support.tables import load_content


@pytest.mark.parametrize("name", ["پیش\u200cبینی", "CT\u200cها", "ශ්\u200dරී"])
def test_a_joiner_in_a_word_is_kept_in_levels_and_labels(tmp_path, name):
    content = f"y,s,g\n1,0.9,{name}\n0,0.2,{name}\n"
    dataset = load_content(tmp_path, content, columns={"outcome": "y", "subgroups": ["g"]})
    assert dataset.table.subgroups["g"].names == [name]
    assert Model(label=name).label == name


@pytest.mark.parametrize("text", ["AUC 0.\u200c97", "a\u200d\u200cb", "é\u202e79", "é\0"])
def test_other_invisible_characters_are_not_printable(text):
    assert not is_printable(text)
