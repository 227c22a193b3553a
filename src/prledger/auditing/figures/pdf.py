"""Read the shapes and text that a PDF paints."""

import io
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pypdf import PdfReader
from pypdf.generic import ContentStream

from prledger.auditing.figures.content_stream import Operation, parse_operations
from prledger.auditing.figures.fonts import Font, read_fonts
from prledger.auditing.figures.primitives import IDENTITY, Page, Shape, Text, build_matrix
from prledger.auditing.results import LimitError
from prledger.metrics.arrays import FloatArray

MAX_PAGE_BYTES = 16 * 2**20
MAX_FORM_BYTES = 2000  # a form holds one marker
MAX_KERNING = 1500  # thousandths of the font size
PAGE_KEYS = {"/Type", "/Parent", "/Resources", "/MediaBox", "/Contents", "/Annots", "/Group"}
OPACITY_KEYS = {"/Type", "/CA", "/ca"}
IGNORED_OPERATORS = {b"j", b"J", b"h", b"cs", b"CS"}  # joins, caps, closing and colour spaces


@dataclass(frozen=True)
class GraphicsState:
    """The parts of PDF's graphics state that a figure may change."""

    transform: FloatArray
    stroke: str = "#000000"
    fill: str = "#000000"
    width: float = 1
    dashes: tuple[float, ...] = ()
    stroke_opacity: float = 1
    fill_opacity: float = 1


def _format_color(channels: list[Any]) -> str:
    """Return a grey level, or red, green and blue, as a hex colour."""
    return "#" + "".join(f"{round(255 * float(level)):02x}" for level in (channels * 3)[:3])


def _read_operations(stream: Any, max_bytes: int) -> list[Operation]:
    content = ContentStream(stream, None).get_data()
    if len(content) > max_bytes:
        raise LimitError(f"A PDF's drawing commands exceed the limit of {max_bytes:,} bytes.")
    return parse_operations(content)


def _append_glyphs(
    text: str, cursor: float, elements: list[Any], font: Font, size: float
) -> tuple[str, float]:
    """Return `text` and `cursor` after the strings and kerning adjustments of a TJ operator."""
    for element in elements:
        if isinstance(element, bytes):
            codes = font.split_codes(element)
            text += "".join(font.characters.get(c, "\N{REPLACEMENT CHARACTER}") for c in codes)
            cursor += sum(font.widths.get(code, 0) for code in codes) * size / 1000
        elif abs(float(element)) > MAX_KERNING:
            raise ValueError(f"glyphs out of place in {text!r}")
        else:
            cursor -= float(element) * size / 1000
    return text, cursor


def _read_text_line(
    operations: Iterator[Operation], state: GraphicsState, fonts: dict[str, Font]
) -> Text:
    """Read one line, up to ET. Its glyphs must have one size, and run from left to right."""
    text, font = "", None
    sizes: set[float] = set()
    text_start = cursor = line_offset = size = 0.0
    for operands, operator in operations:
        if operator == b"ET" and len(sizes) == 1:
            origin = state.transform @ build_matrix(1, 0, 0, 1, text_start, 0)
            return Text.from_transform(
                origin, text, size, state.fill, state.fill_opacity, width=cursor - text_start
            )
        if operator == b"Tf":
            font, size = fonts[operands[0]], float(operands[1])
            sizes.add(size)
        elif operator in (b"Td", b"Ts") and abs(float(operands[-1])) <= size / 2:
            if operator == b"Td":
                line_offset += float(operands[0])
                if text and abs(line_offset - cursor) > 1.5 * size:
                    break
                cursor = line_offset
            text_start = text_start if text else line_offset
        elif operator == b"TJ" and font:
            text, cursor = _append_glyphs(text, cursor, operands[0], font, size)
        else:
            break
    raise ValueError(f"text set in an unexpected way, after {text!r}")


def _build_shape(operator: bytes, coordinates: list[float], state: GraphicsState) -> Shape:
    """Return a path as painted by `operator`: S strokes, f fills, and B does both."""
    opacities = {b"S": state.stroke_opacity, b"f": state.fill_opacity}
    return Shape.from_path(
        state.transform,
        np.array(coordinates, np.float64).reshape(-1, 2),
        stroke=None if operator == b"f" else state.stroke,
        fill=None if operator == b"S" else state.fill,
        width=state.width,
        dashes=state.dashes,
        opacity=opacities.get(operator, min(opacities.values())),
    )


def _update_style(state: GraphicsState, operation: Operation, resources: Any) -> GraphicsState:
    """Apply an operation that sets a width, dashes, a colour or opacity, and reject any other."""
    operands, operator = operation
    match operator:
        case b"w":
            return replace(state, width=float(operands[0]))
        case b"d":
            return replace(state, dashes=tuple(map(float, operands[0])))
        case b"g" | b"rg":
            return replace(state, fill=_format_color(operands))
        case b"G" | b"RG":
            return replace(state, stroke=_format_color(operands))
        case b"gs" if set(parameters := resources["/ExtGState"][operands[0]]) <= OPACITY_KEYS:
            return replace(
                state,
                stroke_opacity=float(parameters.get("/CA", state.stroke_opacity)),
                fill_opacity=float(parameters.get("/ca", state.fill_opacity)),
            )
        case _ if operator in IGNORED_OPERATORS:
            return state
    raise ValueError(f"the unexpected drawing command {operator.decode('latin-1')}")


def _iter_items(
    operations: list[Operation],
    state: GraphicsState,
    resources: Any,
    fonts: dict[str, Font],
    forms: dict[str, list[Operation]],
) -> Iterator[Shape | Text]:
    """Yield what `operations` paint. A form cannot call another form."""
    saved_states: list[GraphicsState] = []
    coordinates: list[float] = []  # x and y of each point of the current path
    remaining = iter(operations)
    for operands, operator in remaining:
        match operator:
            case b"m" | b"l" | b"c" if len(operands) % 2 == 0:
                if operator == b"m" and coordinates:
                    coordinates += math.nan, math.nan
                coordinates += map(float, operands)
            case b"S" | b"f" | b"B":
                yield _build_shape(operator, coordinates, state)
                coordinates = []
            case b"q":
                saved_states.append(state)
            case b"Q":
                state = saved_states.pop()
            case b"cm" if not coordinates:
                transform = state.transform @ build_matrix(*map(float, operands))
                state = replace(state, transform=transform)
            case b"BT":
                yield _read_text_line(remaining, state, fonts)
            case b"Do":
                yield from _iter_items(forms[operands[0]], state, resources, fonts, {})
            case _:
                state = _update_style(state, (operands, operator), resources)


def _read_forms(external_objects: Any) -> dict[str, list[Operation]]:
    """Return the operations of each marker by name, and reject any other embedded object."""
    forms = {}
    for name in external_objects:
        form = external_objects[name]
        if form["/Subtype"] != "/Form" or {"/Matrix", "/Resources", "/OC"} & set(form):
            raise ValueError("an embedded image or drawing")
        forms[name] = _read_operations(form, MAX_FORM_BYTES)
    return forms


def read_pdf(content: bytes) -> Page:
    """Parse a one-page PDF. Raises ValueError for a feature that prledger's figures never use."""
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = PdfReader(io.BytesIO(content), strict=True)
    page = reader.pages[0]
    extra_keys = (set(page) - PAGE_KEYS) | (set(reader.root_object) - {"/Type", "/Pages"})
    left, bottom, width, height = map(float, page.mediabox)
    if len(reader.pages) > 1 or extra_keys or page.annotations or left or bottom:
        raise ValueError(
            f"more than one plain page, with {sorted(extra_keys) or 'notes or other pages'}"
        )
    resources: Any = page["/Resources"]
    fonts, forms = read_fonts(resources["/Font"]), _read_forms(resources["/XObject"])
    operations = _read_operations(page["/Contents"], MAX_PAGE_BYTES)
    items = _iter_items(operations, GraphicsState(IDENTITY), resources, fonts, forms)
    return Page(width, height, list(items))
