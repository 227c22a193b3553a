"""Quote the arguments of a command that the user will copy into a shell."""

import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import PurePath

# PowerShell splits an argument such as -1.5 or -a:b, and passes --option=-1.5 whole.
WINDOWS_LITERAL_PATTERN = r"(?!-[^-])[\w\\/:.=+-]+"
# What PowerShell or cmd.exe interprets between double quotes, typographic quotes included.
WINDOWS_INTERPOLATION_PATTERN = r'[$`"“”„%]|\\$'
POWERSHELL_SINGLE_QUOTE_PATTERN = "['‘’‚‛]"


def _quote_windows_argument(argument: str) -> str:
    """Quote `argument` for PowerShell, and for cmd.exe too where one form serves both."""
    if re.fullmatch(WINDOWS_LITERAL_PATTERN, argument):
        return argument
    if not re.search(WINDOWS_INTERPOLATION_PATTERN, argument):
        return f'"{argument}"'
    escaped = re.sub(POWERSHELL_SINGLE_QUOTE_PATTERN, r"\g<0>\g<0>", argument)
    return f"'{escaped}'"


def quote_argument(argument: str | PurePath) -> str:
    """Return `argument` as one word of a POSIX shell, or of PowerShell on Windows."""
    if sys.platform == "win32":
        return _quote_windows_argument(str(argument))
    return shlex.quote(str(argument))


def join_arguments(arguments: Iterable[str | PurePath]) -> str:
    """Return the command line that passes each of `arguments` unchanged."""
    return " ".join(map(quote_argument, arguments))
