"""Access the elements and styles of a Word file's XML.

Namespaces are ignored throughout, because they are the only difference in Strict OOXML.
"""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

Element = Any  # an lxml element; lxml has no type annotations

DELETED_TAGS = frozenset({"del", "moveFrom"})
MIN_SCRIPT_SHIFT = 6  # half-points by which raised or lowered text reads as a script


def get_local_name(element: Element) -> str:
    """Return an element's tag without its namespace."""
    return str(element.tag).rpartition("}")[2]


def get_attribute(element: Element, name: str) -> str:
    """Return the value of the attribute with this local name, or "" if there is none."""
    for key, value in element.items():
        if key.rpartition("}")[2] == name:
            return str(value)
    return ""


def get_property(element: Element, path: str) -> str | None:
    """Return the "val" of the descendant at `path`: "" if it has none, None if it is absent."""
    descendant = element.find("{*}" + path.replace("/", "/{*}"))
    return None if descendant is None else get_attribute(descendant, "val")


def is_enabled(value: str | None) -> bool:
    """Return whether the value of an on/off property means on."""
    return value not in (None, "0", "false", "off")


def get_displayed_children(parent: Element) -> Element:
    """Return an iterable of the children, of which Word displays only the first alternative."""
    return parent[:1] if get_local_name(parent) == "AlternateContent" else parent


def find_children(parent: Element, *tags: str) -> Iterator[Element]:
    """Yield the children with these tags, also from inside content controls and other wrappers."""
    for child in get_displayed_children(parent):
        tag = get_local_name(child)
        if tag in tags:
            yield child
        elif tag not in DELETED_TAGS:
            yield from find_children(child, *tags)


def _get_font_name(fonts: Element | None) -> str:
    """Return the font for Latin text that an `rFonts` element names, or "" if there is none."""
    return "" if fonts is None else get_attribute(fonts, "ascii") or get_attribute(fonts, "hAnsi")


class RunFormat(NamedTuple):
    """The formatting of a run that affects its text."""

    is_hidden: bool = False
    is_bold: bool = False
    is_superscript: bool = False
    font: str | None = None
    is_subscript: bool = False
    is_struck: bool = False


class StyleSheet:
    """The styles of a document. `root` is the root of its styles part, if it has one."""

    def __init__(self, root: Element | None) -> None:
        styles = [] if root is None else root.findall("{*}style")
        self._styles = {get_attribute(style, "styleId"): style for style in styles}
        self._fonts = {
            style_id: _get_font_name(style.find("{*}rPr/{*}rFonts"))
            for style_id, style in self._styles.items()
        }
        self._run_formats: dict[Hashable, RunFormat] = {}
        self._cache: dict[tuple[str | None, str], str | None] = {}

    def resolve_property(self, style_id: str | None, path: str) -> str | None:
        """Return a property of a style, or else of the styles that it is based on."""
        key = style_id, path
        if key not in self._cache:
            self._cache[key] = None  # terminates a cycle of base styles
            style = self._styles.get(style_id or "")
            if style is not None:
                value = get_property(style, path)
                if value is None:
                    value = self.resolve_property(get_property(style, "basedOn"), path)
                self._cache[key] = value
        return self._cache[key]

    def resolve_run_format(self, run: Element, paragraph_style_id: str | None) -> RunFormat:
        """Combine a run's direct formatting with its character style and its paragraph style."""
        properties = run.iterfind("{*}rPr/*")
        key = paragraph_style_id, *((child.tag, *child.items()) for child in properties)
        if key not in self._run_formats:
            self._run_formats[key] = self._compute_run_format(run, paragraph_style_id)
        return self._run_formats[key]

    def _compute_run_format(self, run: Element, paragraph_style_id: str | None) -> RunFormat:
        direct = {get_local_name(child): child for child in run.iterfind("{*}rPr/*")}
        run_style_id = get_attribute(direct["rStyle"], "val") if "rStyle" in direct else None

        def resolve_value(tag: str, *, is_toggle: bool) -> str | None:
            if tag in direct:
                return get_attribute(direct[tag], "val")
            run_value = self.resolve_property(run_style_id, f"rPr/{tag}")
            paragraph_value = self.resolve_property(paragraph_style_id, f"rPr/{tag}")
            if is_toggle:  # a toggle property that both styles enable is off
                return "on" if is_enabled(run_value) != is_enabled(paragraph_value) else None
            return run_value or paragraph_value

        alignment = resolve_value("vertAlign", is_toggle=False)
        position = resolve_value("position", is_toggle=False) or ""
        shift = int(position) if position.removeprefix("-").isdecimal() else 0
        return RunFormat(
            is_hidden=is_enabled(resolve_value("vanish", is_toggle=True)),
            is_bold=is_enabled(resolve_value("b", is_toggle=True)),
            is_superscript=alignment == "superscript" or shift >= MIN_SCRIPT_SHIFT,
            is_subscript=alignment == "subscript" or shift <= -MIN_SCRIPT_SHIFT,
            is_struck=any(
                is_enabled(get_attribute(direct[tag], "val"))
                for tag in ("strike", "dstrike")
                if tag in direct
            ),
            font=_get_font_name(direct.get("rFonts")) or self._fonts.get(run_style_id or ""),
        )
