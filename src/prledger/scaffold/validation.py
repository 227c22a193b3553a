"""Load the data with the config that some options give, as `prledger run` will."""

import re
from dataclasses import replace
from pathlib import Path

import yaml

from prledger.config.loading import load_config
from prledger.config.project import Config
from prledger.data.loader import load_dataset
from prledger.errors import InputError
from prledger.freeze.identifiers import reject_identifying_predictors
from prledger.plan import build_plan
from prledger.scaffold.config_text import format_config
from prledger.scaffold.options import InitOptions
from prledger.scaffold.survey import Survey

SOURCE_NAME = "the config for these options"
# The option that writes each setting, by the last part of the setting's key.
SETTING_OPTIONS = {
    **{
        key: f"--{key} COL"
        for key in (
            "id",
            "cluster",
            "model",
            "task",
            "repeat",
            "imputation",
            "fold",
            "weight",
            "time",
        )
    },
    "pooled": "--pool COL",
    "where": "--where COL=VALUE",
    "join": "--join position",
    "header": "--header A,B",
    "positive": "--positive VALUE",
    "negative": "--negative VALUE",
    "one_vs_rest": "--one-vs-rest",
    "competing_events": "--competing-event VALUE",
    "horizon": "--horizon T",
    "missing": "--missing rank_last or --missing drop",
    "missing_codes": "--missing-code VALUE",
    "repeat_splits": "--repeat-splits shared or --repeat-splits separate",
    "softmax_over": "--softmax-over COL",
    "transform": "--transform complement or --transform sigmoid",
    "rows": "--rows true or --rows false",
    "stored_weight": "--stored-weight ignore",
    "sheet": "--sheet NAME",
    "encoding": "--encoding NAME",
    "decimal": "--decimal MARK",
    "letter_case": "--letter-case ignore or --letter-case matters",
}


def _append_options(message: str) -> str:
    """Add to `message` the option for each setting that it names in backticks."""
    keys = dict.fromkeys(re.findall(r"`(?:[\w.]+\.)?(\w+)(?::[^`]*)?`", message))
    lines = [f"  for `{key}`: {SETTING_OPTIONS[key]}" for key in keys if key in SETTING_OPTIONS]
    return "\n".join([message, "The options of `prledger init` are:", *lines]) if lines else message


def build_config(options: InitOptions, survey: Survey) -> Config:
    """Return the validated config for `options`, with paths relative to the working directory.

    A relative path cannot start from the project's directory before that exists.
    """
    config_text = format_config(replace(options, directory=Path.cwd()), survey)
    config = load_config(Path(SOURCE_NAME), yaml.safe_load(config_text))
    build_plan(config, SOURCE_NAME)
    return config


def validate_options(options: InitOptions, survey: Survey) -> Config:
    """Return the config for `options`, once it has been planned and its data loaded.

    Raises
    ------
    InputError
        If a run would reject the config or the data. The message names the options to add.
    """
    try:
        config = build_config(options, survey)
        dataset = load_dataset(config, "test", config.datasets["test"], Path.cwd())
        reject_identifying_predictors(config, dataset)
    except InputError as error:
        raise InputError(_append_options(str(error))) from None
    return config
