"""The requirement to set `bundle.rows` before rows that could identify someone are published."""

from prledger.config.project import Config
from prledger.errors import InputError

# The roles in `columns` whose values the frozen predictions hold, and that can single out a row.
IDENTIFYING_ROLES = {"subgroups": "subgroups", "time": "follow-up time", "weight": "weight"}


def list_identifying_values(config: Config) -> list[str]:
    """Return the kinds of value that could identify a subject among the published rows.

    Simulated rows describe nobody, and frozen rows were published by an earlier run.
    """
    if config.simulation or config.frozen:
        return []
    return [noun for role, noun in IDENTIFYING_ROLES.items() if getattr(config.columns, role)]


def require_rows_setting(config: Config) -> None:
    """Raise InputError if the rows have identifying values and `bundle.rows` is not set."""
    nouns = list_identifying_values(config)
    if not nouns or "rows" in config.bundle.model_fields_set:
        return
    raise InputError(
        "config.yaml, bundle.rows: this setting is required, because outputs/ and the bundle would "
        f"hold each row's outcome and scores with its {' and '.join(nouns)}. Together these can "
        "identify a person, even without ids. Set one of:\n"
        "  bundle: {rows: false}  # publish no rows or small counts; the rows stay in private/\n"
        "  bundle: {rows: true}   # publish the rows, so that a reader can recompute every number"
    )
