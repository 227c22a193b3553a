"""Verify that the ledger attributes each number to its true origin: prledger or a script."""

from prledger.auditing.context import AuditContext
from prledger.auditing.results import Failure, Findings
from prledger.io import layout
from prledger.ledger.measures import SCRIPT_MEASURE, Statistic
from prledger.ledger.schema import Entry
from prledger.scripts.statistics import collect_script_statistics


def is_script_entry(entry: Entry) -> bool:
    """Return whether any field of `entry` attributes it to a script."""
    return entry.about.measure == SCRIPT_MEASURE or entry.check == "script" or bool(entry.script)


def _verify_script_entry(
    audit_context: AuditContext, entry: Entry, statistic: Statistic | None, *, is_shipped: bool
) -> Findings:
    """Compare `entry` with the `statistic` of its id. `is_shipped` if its script's record is."""
    scripts = audit_context.config.scripts
    is_consistent = entry.about.measure == SCRIPT_MEASURE and entry.check == "script"
    if not is_consistent or entry.script not in scripts:
        yield Failure(layout.LEDGER, entry.id, "a number of prledger or of one script", "a mixture")
    elif is_shipped and (statistic is None or statistic.script != entry.script):
        yield Failure(layout.LEDGER, entry.id, f"a number of the script {entry.script}", "none")
    else:
        is_withheld = audit_context.config.is_public_release and not scripts[entry.script].public
        expected_value = None if is_withheld or statistic is None else statistic.value
        if entry.value != expected_value:
            yield Failure(layout.LEDGER, entry.id, expected_value, entry.value)
        if statistic and not is_withheld:
            measure_description = (statistic.description or "").removesuffix(".")
            if measure_description not in entry.description:
                yield Failure(layout.LEDGER, entry.id, measure_description, entry.description)


def verify_entry_origins(audit_context: AuditContext) -> Findings:
    """Verify that the ledger's script entries are exactly the numbers in the scripts' records.

    This applies without scripts too, where no entry may claim to come from one.
    """
    records = audit_context.script_records
    statistics = {
        statistic.key.id: statistic
        for statistic in collect_script_statistics(audit_context.config, records)
    }
    for entry in filter(is_script_entry, audit_context.ledger.numbers):
        yield from _verify_script_entry(
            audit_context, entry, statistics.pop(entry.id, None), is_shipped=entry.script in records
        )
    for entry_id, statistic in statistics.items():
        expected = f"an entry of the script {statistic.script}"
        yield Failure(layout.LEDGER, entry_id, expected, "no such entry")
