"""What a public release holds of the authors' scripts, whose results no rule here can assess.

A script's numbers, figures and source are withheld unless its config has `public: true`.
"""

from dataclasses import replace

from prledger.config.project import Config
from prledger.ledger.display import WITHHELD
from prledger.ledger.schema import Entry, Ledger, describe_statistic
from prledger.plan import Plan

SCRIPT_REASON = "it is withheld from a public release, since its script lacks `public: true`"


def list_public_scripts(config: Config) -> list[str]:
    """Return the keys of the scripts that their authors have declared safe to release."""
    return [key for key, script in config.scripts.items() if script.public]


def list_public_script_paths(config: Config) -> list[str]:
    """Return the record, the copy and the figures of each public script."""
    return [
        path for key in list_public_scripts(config) for path in Plan(config).list_script_paths(key)
    ]


def release_script_entries(config: Config, public_ledger: Ledger, full_ledger: Ledger) -> Ledger:
    """Return `public_ledger` with each script entry as in `full_ledger`, or else withheld.

    A withheld entry also loses the script's description, which is free text.
    """
    public_scripts = list_public_scripts(config)

    def select_entry(entry: Entry) -> Entry:
        if entry.script is None:
            return entry
        if entry.script in public_scripts:
            return full_ledger.by_id[entry.id]
        description = describe_statistic(entry.about, full_ledger.models, script=entry.script)
        return replace(
            entry, value=None, display=WITHHELD, reason=SCRIPT_REASON, description=description
        )

    numbers = list(map(select_entry, public_ledger.numbers))
    return public_ledger.model_copy(update={"numbers": numbers})
