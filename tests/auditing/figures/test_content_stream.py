"""A content stream is parsed as pypdf parses it, or is rejected."""

import numpy as np
import pytest
from pypdf.generic import ContentStream, DecodedStreamObject

from prledger.auditing.figures.content_stream import parse_operations


def parse_with_pypdf(content):
    stream = DecodedStreamObject()
    stream.set_data(content)
    return ContentStream(stream, None, "bytes").operations


def split_polylines(operations):
    """Yield `operations` with one `l` operation per vertex."""
    for operands, operator in operations:
        if operator == b"l":
            yield from ((operands[i : i + 2], operator) for i in range(0, len(operands), 2))
        else:
            yield operands, operator


def build_random_operation(rng):
    x, y = (b"%.*f" % (int(rng.integers(7)), value) for value in rng.normal(0, 300, 2))
    string = rng.bytes(6)
    for byte, escape in {b"\\": b"\\\\", b"(": b"\\(", b")": b"\\)", b"\r": b"\\r"}.items():
        string = string.replace(byte, escape)
    choices = [
        b"%b %b l\n" % (x, y),
        b"%b\n%b  l " % (x, y),
        b"%b %b m\n" % (x, y),
        b"[ (%b) %b <%b> ] TJ\n" % (string, x, rng.bytes(2).hex().encode()),
        b"[(\\101\\0\\n\\t)-.5(1 2 l\n)]TJ ",
        b"[ ] 0 d /A1 gs\r\n",
        b"/F1 8. Tf\n",
    ]
    return choices[rng.choice(len(choices), p=[0.4, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1])]


@pytest.mark.parametrize("seed", range(5))
def test_random_streams_are_parsed_as_pypdf_parses_them(seed):
    rng = np.random.default_rng(seed)
    content = b"".join(build_random_operation(rng) for _ in range(300))
    assert list(split_polylines(parse_operations(content))) == parse_with_pypdf(content)


@pytest.mark.parametrize(
    "content",
    [
        b"% a comment\n1 w",
        b"/Span << /ActualText (9) >> BDC",
        b"[ [ 1 ] ] TJ",
        b"[ (a (b) c) ] TJ",
        b"[ (a\\\nb) ] TJ",
        b"[ (unclosed ] TJ",
        b"[ <123> ] TJ",
        b"[ 1 TJ",
        b"1 ] TJ",
        b"[ 1 2 l\n] TJ",
        b"7 1 2 l\n",
        b"1e3 w",
        b"1_0 w",
        b"--1 w",
        b"1.2.3 w",
        b"/A#31 gs",
        b"f*",
        b"1 w 2",
    ],
)
def test_other_syntax_is_rejected(content):
    with pytest.raises(ValueError, match="drawing command"):
        parse_operations(content)
