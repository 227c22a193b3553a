"""Apply the upgrade functions to a stored record, so that its model sees the current schema."""

import json
import re
from pathlib import Path
from typing import Any, Self

from prledger import __version__
from prledger.errors import InputError
from prledger.io.files import JsonRecord, read_json
from prledger.io.validation_errors import format_error
from prledger.migrations.upgrades import UPGRADES, keep_fields

LEADING_SCHEMA = re.compile(rb'\s*\{\s*"schema"\s*:\s*"([a-z0-9/]+)"')


class NewerSchemaError(InputError):
    """A file has a later version of its schema than this release knows."""


def _list_superseded_schemas(schema: object, current_schema: str, file_name: str) -> list[str]:
    """Return the schemas from `schema` up to, but excluding, `current_schema`.

    The list is empty if `schema` is no version of the same format, which the model then rejects.
    """
    format_name, _, current_version = current_schema.rpartition("/")
    match = re.fullmatch(rf"{format_name}/([1-9][0-9]{{0,8}})", str(schema))
    if not match:
        return []
    if int(match[1]) > int(current_version):
        raise NewerSchemaError(
            f"{file_name} is from a newer prledger: its schema is {schema}, and prledger "
            f"{__version__} reads up to {current_schema}.\nUpgrade prledger."
        )
    return [f"{format_name}/{version}" for version in range(int(match[1]), int(current_version))]


def upgrade_record(record: Any, current_schema: str, file_name: str) -> Any:
    """Return the parsed file `record`, converted to `current_schema`.

    Anything that is not an earlier version of that schema is returned unchanged, for the caller
    to validate.

    Raises
    ------
    NewerSchemaError
        If the record's version is later than `current_schema`. The message names `file_name`.
    ValueError
        If the record does not have the fields of the version that it claims.
    """
    if not isinstance(record, dict):
        return record
    for schema in _list_superseded_schemas(record.get("schema"), current_schema, file_name):
        try:
            record = UPGRADES[schema](record) | {"schema": current_schema}
        except (KeyError, TypeError) as error:
            raise ValueError(f"a field of {schema} is missing or invalid: {error}") from None
    return record


def upgrade_json(content: bytes, current_schema: str, file_name: str) -> bytes:
    """Return the JSON text `content`, converted to `current_schema` as by `upgrade_record`.

    A ledger can have hundreds of megabytes, so it is not parsed if only its schema must change.
    """
    if match := LEADING_SCHEMA.match(content):
        schemas = _list_superseded_schemas(match[1].decode(), current_schema, file_name)
        if not schemas:
            return content
        if all(UPGRADES[schema] is keep_fields for schema in schemas):
            return content.replace(match[1], current_schema.encode(), 1)
    try:
        record = json.loads(content)
    except ValueError, RecursionError:
        return content  # the caller's parser reports the error
    return json.dumps(upgrade_record(record, current_schema, file_name)).encode()


class VersionedRecord(JsonRecord):
    """A JSON record that is upgraded on reading. The default of `format` is its current schema."""

    @classmethod
    def read_file(cls, path: Path) -> Self:
        """Read a file of the current or an earlier schema. Raises InputError for any other."""
        current_schema = cls.model_fields["format"].default
        try:
            return cls.model_validate(upgrade_record(read_json(path), current_schema, path.name))
        except NewerSchemaError:
            raise
        except ValueError as error:
            cause = format_error(error)
            raise InputError(f"{path.name} is damaged, or from a newer prledger: {cause}") from None
