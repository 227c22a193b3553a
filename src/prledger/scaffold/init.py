"""`prledger init`: create a project, for the demo or for a user's files."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from prledger.config.project import Config
from prledger.disclosure.rows_setting import list_identifying_values
from prledger.errors import InputError
from prledger.io.files import write_json, write_text
from prledger.publication.environment import PACKAGE_DIRECTORY
from prledger.scaffold.config_text import format_config
from prledger.scaffold.options import InitOptions
from prledger.scaffold.proposal import describe_survey, require_complete_options
from prledger.scaffold.survey import survey_files
from prledger.scaffold.validation import build_config, validate_options

SCHEMA_FILE = "config.schema.json"
SCHEMA_LINE = f"# yaml-language-server: $schema={SCHEMA_FILE}\n"
GIT_ATTRIBUTES = (
    "# The audit hashes data and outputs, so git must never convert line ends.\n* -text\n"
)


def _prompt_for_rows(identifying_values: str, read_answer: Callable[[str], str]) -> str:
    """Ask whether to publish the rows, and return the value of --rows. The default is "false"."""
    prompt = (
        f"Each row has {identifying_values}, which can identify a person.\n"
        "  yes: outputs/ and the bundle hold every row, so that anyone can recompute each number.\n"
        "  no:  they hold no rows or small counts. Recomputing the numbers then needs your data.\n"
        "Publish the rows? [yes/No] "
    )
    with suppress(EOFError):
        while (answer := read_answer(prompt).strip().lower()) not in ("", "n", "no"):
            if answer in ("y", "yes"):
                return "true"
            prompt = "Answer yes or no: "
    return "false"


def _build_config_for_files(
    options: InitOptions, read_answer: Callable[[str], str] | None
) -> tuple[str, list[str]]:
    """Return the validated text of the config, and lines that describe the data."""
    if bool(options.time) != bool(options.horizon):
        raise InputError("--time and --horizon go together; give both, in one unit.")
    survey = survey_files(options)
    require_complete_options(options, survey)
    config = validate_options(options, survey)
    description = describe_survey(options, survey)
    if not options.rows and (values := " and ".join(list_identifying_values(config))):
        rows = _prompt_for_rows(values, read_answer) if read_answer else "false"
        options = replace(options, rows=rows)
        build_config(options, survey)
        if not read_answer:
            description.append(
                f"Each row has {values}, so `bundle: {{rows: false}}` keeps the rows out of "
                "outputs/. With `rows: true` (--rows true), anyone can recompute each number."
            )
    return format_config(options, survey), description


def init_project(
    options: InitOptions, read_answer: Callable[[str], str] | None = None
) -> tuple[Path, list[str]]:
    """Write the config, its schema and `.gitattributes`, without overwriting any file.

    Return the config's path, and lines that describe the data. `read_answer` shows a prompt and
    returns the user's reply; it is None without a terminal.
    """
    directory = options.directory
    config_path = directory / "config.yaml"
    if os.path.lexists(config_path):
        raise InputError(
            f"{config_path} already exists, and is never overwritten.\n"
            "Edit it, or choose another directory."
        )
    if options.predictions:
        config_text, description = _build_config_for_files(options, read_answer)
    elif options.list_optional_arguments():
        raise InputError("Those options describe a file of yours; name it with --predictions.")
    else:
        config_text = (PACKAGE_DIRECTORY / "templates" / "demo.yaml").read_text("utf-8")
        description = []
    directory.mkdir(parents=True, exist_ok=True)
    with config_path.open("xb") as stream:
        stream.write((SCHEMA_LINE + config_text).encode())
    if not (directory / SCHEMA_FILE).exists():
        write_json(directory / SCHEMA_FILE, Config.model_json_schema())
    if not os.path.lexists(directory / ".gitattributes"):
        write_text(directory / ".gitattributes", GIT_ATTRIBUTES)
    return config_path, description
