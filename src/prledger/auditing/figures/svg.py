"""Read the shapes and text that an SVG paints."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import ElementTree

from prledger.auditing.figures.primitives import IDENTITY, Page, Shape, Text, build_matrix
from prledger.auditing.results import LimitError
from prledger.metrics.arrays import FloatArray

MAX_DEPTH = 32
MAX_ELEMENTS = 100_000
MAX_MARKER_LENGTH = 1000  # characters of path data
SVG, HREF = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}href"
METADATA_NAMESPACES = (
    "{http://www.w3.org/1999/02/22-rdf",
    "{http://purl.org/dc/",
    "{http://creativecommons.org/",
)
MATPLOTLIB_STYLE_SHEET = "*{stroke-linejoin: round; stroke-linecap: butt}"
SPACE = " \t\r\n"
NUMBER = re.compile(r"[+-]?+(?:[0-9]++(?:\.[0-9]++)?+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?+")
SEPARATOR = re.compile(f"[{SPACE}]+(?:,[{SPACE}]*)?|,[{SPACE}]*")
_PAIR = f"{NUMBER.pattern}(?:{SEPARATOR.pattern}){NUMBER.pattern}"
PATH = re.compile(
    f"[{SPACE}]*(?=M)(?:(?:[ML][{SPACE}]*{_PAIR}|[zZ]"
    f"|C[{SPACE}]*{_PAIR}(?:(?:{SEPARATOR.pattern}){_PAIR}){{2}})[{SPACE}]*)++"
)
COMMANDS_TO_SPACES = str.maketrans("LCzZ,", "     ")
ALLOWED_TAGS = {"metadata", "defs", "style", "g", "path", "use", "text"}
ROOT_ATTRIBUTES = {"width", "height", "viewBox", "version"}
NON_STYLE_ATTRIBUTES = {"id", "style", "transform", "d", "x", "y", HREF}
TEXT_ANCHORS = {"start": 0, "middle": 0.5, "end": 1}
# The only style properties that are allowed, with their initial values.
INITIAL_STYLE = {
    "fill": "#000000",
    "stroke": "none",
    "stroke-width": "1",
    "stroke-dasharray": "",
    "stroke-dashoffset": "0",
    "stroke-linejoin": "",
    "stroke-linecap": "",
    "opacity": "1",
    "font-size": "16px",
    "font-family": "",
    "text-anchor": "start",
    "white-space": "",
}


@lru_cache(maxsize=1024)
def _parse_number(text: str) -> float:
    """Parse a finite number as a browser does. `float` accepts more, such as `6_4` and `nan`."""
    if not NUMBER.fullmatch(text.strip(SPACE)) or not math.isfinite(value := float(text)):
        raise ValueError(f"{text[:40]!r} in place of a number")
    return value


def _parse_numbers(text: str) -> list[float]:
    text = text.strip(SPACE)
    return [_parse_number(part) for part in SEPARATOR.split(text)] if text else []


def _parse_transform(text: str) -> FloatArray:
    """Return the matrix of a `transform` attribute."""
    if text and re.sub(r"\w+\s*\([^()]*\)|[\s,]", "", text, flags=re.ASCII):
        raise ValueError(f"the transform {text!r}")
    transform = IDENTITY
    for name, arguments in re.findall(r"(\w+)\s*\(([^()]*)\)", text):
        match name, _parse_numbers(arguments):
            case "translate", [x, *y] if len(y) < 2:
                step = build_matrix(1, 0, 0, 1, x, sum(y))
            case "scale", [x, *y] if len(y) < 2:
                step = build_matrix(x, 0, 0, [x, *y][-1], 0, 0)
            case "rotate", [angle, *pivot] if len(pivot) in (0, 2):
                cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
                pivot_x, pivot_y = pivot or (0, 0)
                shift_x = pivot_x - cos * pivot_x + sin * pivot_y
                shift_y = pivot_y - sin * pivot_x - cos * pivot_y
                step = build_matrix(cos, sin, -sin, cos, shift_x, shift_y)
            case "matrix", coefficients if len(coefficients) == 6:
                step = build_matrix(*coefficients)
            case _:
                raise ValueError(f"the transform {text!r}")
        transform = transform @ step
    return transform


def _parse_path(path_data: str) -> FloatArray:
    """Return the points of a `d` attribute, with a row of NaN between subpaths."""
    match = PATH.match(path_data)
    if not match or match.end() < len(path_data):
        remainder = path_data[match.end() if match else 0 :]
        raise ValueError(f"{remainder[:40]!r} in place of a number or a path's command")
    numbers = path_data.replace("M", " nan nan ").translate(COMMANDS_TO_SPACES).split()
    points = np.array(numbers, dtype=np.float64).reshape(-1, 2)[1:]
    if np.isinf(points).any():
        raise ValueError("infinity in place of a number")
    return points


def _resolve_style(element: Element, inherited: dict[str, str]) -> dict[str, str]:
    """Return the style of `element`, whose opacity multiplies the `inherited` one."""
    declared = {
        name: value for name, value in element.attrib.items() if name not in NON_STYLE_ATTRIBUTES
    }
    for declaration in filter(str.strip, element.get("style", "").split(";")):
        name, _, value = declaration.partition(":")
        declared[name.strip(SPACE)] = value.strip(SPACE)
    if declared.get("font-weight") == "700" and re.fullmatch("[A-Za-z]", element.text or ""):
        del declared["font-weight"]  # a panel's letter. Other text is measured at regular weight.
    if unknown_properties := declared.keys() - INITIAL_STYLE.keys():
        element_name = element.get("id") or "".join(element.itertext()).strip()[:80]
        raise ValueError(f"the property {min(unknown_properties)} on {element_name!r}")
    declared_opacity = min(_parse_number(declared.get("opacity", "1")), 1)
    opacity = _parse_number(inherited["opacity"]) * declared_opacity
    return inherited | declared | {"opacity": str(opacity)}


def _parse_color(value: str) -> str | None:
    return None if value == "none" else value.lower()


def _iter_items(
    element: Element,
    transform: FloatArray,
    style: dict[str, str],
    markers: dict[str, Element],
    depth: int,
) -> Iterator[Shape | Text]:
    """Yield what `element` paints. `markers` maps a reference to the path that `<use>` draws."""
    tag = element.tag.removeprefix(SVG)
    if depth > MAX_DEPTH:
        raise LimitError(f"An SVG is nested deeper than the limit of {MAX_DEPTH}.")
    if tag in ("defs", "metadata", "style"):
        return
    style = _resolve_style(element, style)
    if "transform" in element.attrib:
        transform = transform @ _parse_transform(element.attrib["transform"])
    x, y = _parse_number(element.get("x", "0")), _parse_number(element.get("y", "0"))
    origin = transform @ build_matrix(1, 0, 0, 1, x, y) if x or y else transform
    stroke, fill = _parse_color(style["stroke"]), _parse_color(style["fill"])
    opacity = _parse_number(style["opacity"])
    if tag == "g":
        for child in element:
            yield from _iter_items(child, transform, style, markers, depth + 1)
    elif len(element):
        raise ValueError(f"an element inside <{tag}>")
    elif tag == "use":
        yield from _iter_items(markers[element.attrib[HREF]], origin, style, {}, depth + 1)
    elif tag == "path":
        yield Shape.from_path(
            transform,
            _parse_path(element.get("d", "")),
            stroke=stroke,
            fill=fill,
            width=_parse_number(style["stroke-width"]),
            dashes=tuple(_parse_numbers(style["stroke-dasharray"])),
            opacity=opacity,
        )
    elif tag == "text" and not stroke:
        size = _parse_number(style["font-size"].removesuffix("px"))
        anchor = TEXT_ANCHORS[style["text-anchor"]]
        upright = origin @ build_matrix(1, 0, 0, -1, 0, 0)
        yield Text.from_transform(upright, element.text or "", size, fill, opacity, anchor=anchor)
    else:
        raise ValueError(f"an unexpected <{tag}>")


def _validate_elements(root: Element) -> None:
    """Reject an unknown element or style sheet anywhere below `root`, even if it is not painted."""
    for element in list(root.iter())[1:]:
        tag = element.tag.removeprefix(SVG)
        if tag == "style" and "".join(element.itertext()).strip() != MATPLOTLIB_STYLE_SHEET:
            raise ValueError("a style sheet that is not matplotlib's")
        is_allowed = element.tag.startswith(SVG) and tag in ALLOWED_TAGS
        if not is_allowed and not tag.startswith(METADATA_NAMESPACES):
            raise ValueError(f"an unexpected <{tag}>, holding {''.join(element.itertext())[:80]!r}")


def _read_canvas_size(root: Element) -> tuple[float, float]:
    """Return the width and height in points, and reject a root that crops or restyles them."""
    width = _parse_number(root.attrib["width"].removesuffix("pt"))
    height = _parse_number(root.attrib["height"].removesuffix("pt"))
    if (
        root.tag != f"{SVG}svg"
        or not set(root.attrib) <= ROOT_ATTRIBUTES
        or not np.allclose(_parse_numbers(root.attrib["viewBox"]), [0, 0, width, height])
    ):
        raise ValueError("a root element that crops or restyles the canvas")
    return width, height


def read_svg(content: bytes) -> Page:
    """Parse an SVG. Raises ValueError for a feature that prledger's figures never use."""
    if content.count(b"<") > 2 * MAX_ELEMENTS:
        raise LimitError(f"An SVG has more than the limit of {MAX_ELEMENTS:,} elements.")
    root = ElementTree.fromstring(content)
    if b"<?xml-stylesheet" in content.replace(b"\0", b""):
        raise ValueError("a linked style sheet")
    _validate_elements(root)
    width, height = _read_canvas_size(root)
    ids = [element.get("id") for element in root.iter() if element.get("id")]
    if len(set(ids)) < len(ids):
        raise ValueError("an id that is given twice")
    markers = {
        f"#{path.get('id')}": path
        for path in root.iter(f"{SVG}path")
        if len(path.get("d", "")) < MAX_MARKER_LENGTH
    }
    flip_y = build_matrix(1, 0, 0, -1, 0, height)
    items = [
        item for child in root for item in _iter_items(child, flip_y, INITIAL_STYLE, markers, 1)
    ]
    return Page(width, height, items)
