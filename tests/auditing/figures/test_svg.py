"""An SVG is read as a browser shows it."""

import pytest

from prledger.auditing.figures.svg import read_svg

SVG_TEMPLATE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="{}pt" height="64pt" viewBox="0 0 {} 64">'
    '<g transform="translate(0 {})" style="opacity: {}">'
    '<path d="M 0 0 L {} 1" style="stroke: #000000; stroke-width: {}; stroke-dasharray: {},1"/>'
    '<text x="{}" y="{}" style="font-size: {}px">a</text></g></svg>'
)
FIELD_COUNT = SVG_TEMPLATE.count("{}")


@pytest.mark.parametrize("number", ["64", "+64.0", "6.4e1", ".64E+2"])
def test_a_number_that_a_browser_reads_is_accepted(number):
    assert read_svg(SVG_TEMPLATE.format(*[number] * FIELD_COUNT).encode()).items[1].x == 64


@pytest.mark.parametrize("number", ["6_4", "٦٤", "６４", "nan", "inf", "1e999", "64.", "\u00a064"])
def test_a_number_that_only_python_reads_is_rejected_in_every_position(number):
    for position in range(FIELD_COUNT):
        numbers = [number if index == position else "64" for index in range(FIELD_COUNT)]
        with pytest.raises(ValueError, match="in place of a number"):
            read_svg(SVG_TEMPLATE.format(*numbers).encode())
