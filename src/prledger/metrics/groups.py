"""The key that identifies one task and one repeat of a data set."""

from prledger.errors import quote_value

GroupKey = tuple[str | None, str | None]  # (task, repeat); None where the data set declares none


def describe_group(group: GroupKey) -> str:
    """Format `group` for a message, omitting an undeclared task or repeat."""
    levels = zip(("task", "repeat"), group, strict=True)
    return ", ".join(f"{key} {quote_value(level)}" for key, level in levels if level is not None)
