"""Parse a PDF content stream into operations, accepting only the syntax that figures use.

Most of a figure's stream is the vertices of its curves. pypdf builds an object for each number and
an operation for each vertex, whereas this parser reads a whole polyline in one step.
"""

import re
from typing import Any

type Operation = tuple[list[Any], bytes]  # the operands, and the operator

_SPACE = rb"[ \t\r\n]"
_END = rb"(?![^ \t\r\n/(<\[\]])"  # a delimiter or the end of the stream follows
_NUMBER = rb"[+-]?(?:\d++\.?+\d*+|\.\d++)"
TOKEN = re.compile(
    rb"%(space)s*+(?:"
    rb"(?P<polyline>(?:%(number)s %(number)s l\n)++)"
    rb"|(?P<number>%(number)s)%(end)s"
    rb"|(?P<operator>[A-Za-z]++)%(end)s"
    rb"|(?P<name>/[\w.+-]++)%(end)s"
    rb"|\((?P<string>(?:[^\\()\r]|\\[nrtbf\\()0-7])*+)\)"
    rb"|<(?P<hex_string>(?:[0-9A-Fa-f]{2})*+)>"
    rb"|(?P<array_start>\[)|(?P<array_end>\])|(?P<invalid>.{1,20})|\Z"
    rb")" % {b"space": _SPACE, b"number": _NUMBER, b"end": _END},
    re.DOTALL,
)
ESCAPE = re.compile(rb"\\([0-7]{1,3}|.)")
ESCAPED_CONTROLS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"f": b"\f"}


def _decode_escape(match: re.Match[bytes]) -> bytes:
    """Return the byte that a backslash escape in a string stands for."""
    code = match[1]
    return bytes([int(code, 8)]) if code.isdigit() else ESCAPED_CONTROLS.get(code, code)


def _parse_operand(kind: str, token: bytes) -> float | str | bytes:
    """Return the value of a `token` that matched the group `kind` of `TOKEN`."""
    match kind:
        case "number":
            return float(token)
        case "name":
            return token.decode()
        case "string":
            return ESCAPE.sub(_decode_escape, token)
        case "hex_string":
            return bytes.fromhex(token.decode())
    raise ValueError(f"{token[:40]!r} in place of a drawing command")


def parse_operations(stream: bytes) -> list[Operation]:
    """Return the operations of `stream`. Consecutive `l` operations may be merged into one.

    Raises ValueError for a comment, a dictionary, a nested array or any malformed token.
    """
    operations: list[Operation] = []
    operands: list[Any] = []
    container = operands  # or the array that is open
    for match in TOKEN.finditer(stream):
        if (kind := match.lastgroup) is None:
            break
        token, is_in_array = match[kind], container is not operands
        if kind == "polyline" and not operands:
            operations.append((list(map(float, token.replace(b"l", b"").split())), b"l"))
        elif kind == "operator" and not is_in_array:
            operations.append((operands, token))
            container = operands = []
        elif kind == "array_start" and not is_in_array:
            operands.append(container := [])
        elif kind == "array_end" and is_in_array:
            container = operands
        else:
            container.append(_parse_operand(kind, token))
    if operands:
        raise ValueError("operands without a drawing command")
    return operations
