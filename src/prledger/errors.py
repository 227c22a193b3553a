"""The exception for unusable input, and helpers that format error messages."""

import difflib
import errno
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor

MAX_QUOTED_LENGTH = 80
MEMORY_ERROR_PATTERN = (
    "failed to map segment|can't start new thread|cannot allocate|bad_alloc|launch worker"
    r"|SIGKILL\(-9\)"  # the exit code of a worker that the out-of-memory killer terminated
)
DISK_FULL_PATTERN = "No space left on device|Dis[ck] quota exceeded|not enough space on the disk"
WINDOWS_SHARING_VIOLATIONS = (32, 33)


class InputError(ValueError):
    """Report that data, a config or an archive cannot be used.

    The message gives the location, the cause and the remedy. The command line prints it and exits
    with status 2.

    Examples
    --------
    >>> import prledger
    >>> try:
    ...     prledger.average_precision([1, 0, 1], [0.9, 0.2])
    ... except prledger.InputError:
    ...     print("rejected")
    rejected
    """


def quote_value(value: object) -> str:
    """Quote a user's value for a message, truncated and with control characters escaped."""
    escaped = "".join(
        character if character.isprintable() else repr(character)[1:-1]
        for character in str(value)[: MAX_QUOTED_LENGTH + 1]
    )
    if len(escaped) > MAX_QUOTED_LENGTH:
        escaped = escaped[: MAX_QUOTED_LENGTH - 3] + "..."
    return f'"{escaped}"'


def format_examples(values: Iterable[object], max_count: int = 5) -> str:
    """Quote the first `max_count` values, and count the others."""
    all_values = list(values)
    examples = ", ".join(quote_value(value) for value in all_values[:max_count])
    omitted_count = len(all_values) - max_count
    return f"{examples} and {omitted_count} more" if omitted_count > 0 else examples


def suggest_nearest(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean ...?" for the choice nearest to `word`, or "" if none is close."""
    choices_by_key = {choice.casefold(): choice for choice in choices}
    close_keys = difflib.get_close_matches(word.casefold(), choices_by_key, n=1, cutoff=0.6)
    return f" Did you mean {quote_value(choices_by_key[close_keys[0]])}?" if close_keys else ""


def _iter_system_errors(error: BaseException | None) -> Iterator[BaseException]:
    """Yield `error` and its causes, except each InputError, whose text may quote users' data."""
    while error is not None:
        if not isinstance(error, InputError):
            yield error
        error = error.__cause__ or error.__context__


def is_memory_error(error: BaseException) -> bool:
    """Return whether `error`, or an exception in its chain, results from a lack of memory.

    Under a memory limit, a library often fails to load, or a thread to start, before any
    allocation raises MemoryError.
    """
    return any(
        isinstance(cause, MemoryError) or re.search(MEMORY_ERROR_PATTERN, str(cause), re.IGNORECASE)
        for cause in _iter_system_errors(error)
    )


def is_disk_full_error(error: BaseException) -> bool:
    """Return whether `error`, or an exception in its chain, results from a full disk or quota."""
    return any(
        getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or re.search(DISK_FULL_PATTERN, str(cause))
        for cause in _iter_system_errors(error)
    )


def describe_open_file(path: object) -> str:
    """Return the message for a file that Windows cannot replace."""
    return (
        f"{path} is open in another program, such as Word or Excel, so it cannot be replaced.\n"
        "Close it and run again."
    )


def explain_error(error: Exception) -> str | None:
    """Return the command line's message for `error`, or None if it is a bug in prledger.

    A lack of memory or disk space comes first, since a reader may report it as a damaged file.
    """
    if is_memory_error(error):
        return (
            "There is not enough memory for this run.\nAllow more and run again; nothing was lost."
        )
    path = getattr(error, "filename2", None) or getattr(error, "filename", None)
    location = f"{path}: " if path else ""
    if is_disk_full_error(error):
        return (
            f"{location}No space left on the disk, or in your quota.\n"
            "Free some space and run again; nothing was lost."
        )
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, BrokenExecutor):
        return (
            "A worker process was killed or crashed. The usual cause is a lack of memory.\n"
            "Allow more memory, or run again with `--cores 1`; nothing was lost."
        )
    if getattr(error, "winerror", None) in WINDOWS_SHARING_VIOLATIONS:
        return describe_open_file(path)
    if isinstance(error, OSError):
        return f"{location}{error.strerror or error}.\nFix that and run again; nothing was lost."
    return None
