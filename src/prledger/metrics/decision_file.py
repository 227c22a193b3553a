"""The JSON format of a decision file, which holds one record, or one per task and repeat."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from prledger.errors import InputError
from prledger.metrics.groups import GroupKey

SINGLE_SCHEMA = "prledger/decision/1"
GROUPED_SCHEMA = "prledger/decision/2"
DecisionRecord = dict[str, Any]


def serialize_record(record: DecisionRecord) -> str:
    """Return the text of a file that holds one decision."""
    return json.dumps({"schema": SINGLE_SCHEMA, **record}, indent=1) + "\n"


def serialize_group_records(records: Mapping[GroupKey, DecisionRecord]) -> str:
    """Return the text of a file that holds one decision per task and repeat."""
    entries = [
        {"task": task, "repeat": repeat, **record} for (task, repeat), record in records.items()
    ]
    return json.dumps({"schema": GROUPED_SCHEMA, "cells": entries}, indent=1) + "\n"


def read_decision_file[T](
    path: str | os.PathLike[str], parse_record: Callable[[DecisionRecord], T]
) -> T | dict[GroupKey, T]:
    """Read a file of either schema, and apply `parse_record` to each of its records.

    An invalid file or record raises an InputError that names `path`.
    """
    try:
        document = dict(json.loads(Path(path).read_bytes()))
        schema = document.pop("schema")
        if schema == SINGLE_SCHEMA:
            return parse_record(document)
        if schema != GROUPED_SCHEMA:
            raise InputError(
                f"its schema is not {SINGLE_SCHEMA} or {GROUPED_SCHEMA}; "
                "a newer prledger may read it"
            )
        decisions: dict[GroupKey, T] = {}
        for record in map(dict, document["cells"]):
            group = record.pop("task"), record.pop("repeat")
            decisions[group] = parse_record(record)
        if not 0 < len(decisions) == len(document["cells"]):
            raise InputError("it must list each task and repeat once")
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path} is not a usable decision file: {error}") from None
    return decisions
