"""Reject published file names that Windows cannot create."""

import ntpath
from collections.abc import Iterable

from prledger.errors import InputError, quote_value


def reject_reserved_names(published_names: Iterable[str]) -> None:
    """Raise InputError if a key of the config gives a file a device name, such as `aux.csv`.

    This applies on every system, since a bundle must unzip on any of them.
    """
    for name in published_names:
        for component in filter(ntpath.isreserved, name.split("/")):
            key = component.partition(".")[0]
            raise InputError(
                f"config.yaml: the key {quote_value(key)} would name the file {name}, and Windows "
                f"reserves that name for a device.\nRename the data set or model, as in {key}_1. "
                "Its `title`, `label` and `column` can be any text."
            )
