"""The readers of rendered documents."""

import pytest

from prledger.auditing.documents.markup import read_latex
from prledger.documents import escaping
from prledger.documents.escaping import escape_latex_character, guard_latex_character
from tests.support.special_characters import LABELS


def test_the_audit_reads_latex_labels_back():
    line = "\\toprule\n" + " & ".join(map(escaping.escape_latex, LABELS)) + " \\\\"
    assert list(read_latex(line.encode())) == [("header", LABELS)]
    with pytest.raises(ValueError, match="markup"):
        list(read_latex(line.replace("[U+6F22]", "0.99").encode()))


@pytest.mark.parametrize("escape", [escape_latex_character, guard_latex_character])
def test_quotes_are_read_from_latex_whether_plain_or_guarded(escape):
    content = rf"\medskip\noindent {escape('“')}Oslo{escape('”')}\par"
    assert list(read_latex(content.encode())) == [("text", ["“Oslo”"])]
