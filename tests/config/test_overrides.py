"""Settings that pass through Snakemake's config keep their text."""

import pytest
import yaml

from prledger import InputError
from prledger.config.loading import load_config
from prledger.config.overrides import ConfigOverrides
from tests.support.projects import MINIMAL_CONFIG, write_project


def load_overridden_config(directory, text, select_settings, arguments=()):
    write_project(directory, MINIMAL_CONFIG, {"workflow.yaml": text})
    settings = select_settings(yaml.safe_load(text))
    overrides = ConfigOverrides(settings, [directory / "workflow.yaml"], arguments)
    config = load_config(directory / "config.yaml", overrides.settings)
    overrides.reject_ambiguous_text(config)
    return config


@pytest.mark.parametrize("label", ["010", "no", "1.10", "1", "1:30", "2020-01-02", "1_0"])
def test_keys_and_values_keep_their_text(tmp_path, label):
    text = f"""ledger:
  positive: {label}
  columns: {{subgroups: [site]}}
  levels: {{site: {{{label}: North}}}}
  intervals: {{level: 0.90, bands: yes}}
"""
    config = load_overridden_config(tmp_path, text, lambda config: config["ledger"])
    assert (config.positive, config.levels) == (label, {"site": {label: "North"}})
    assert (config.intervals.level, config.intervals.bands) == (0.9, True)


def test_a_command_line_value_keeps_its_text(tmp_path):
    config = load_overridden_config(tmp_path, "", lambda _: {"positive": 1.1}, ["positive=1.10"])
    assert config.positive == "1.10"


def test_converted_text_under_another_key_is_rejected(tmp_path):
    with pytest.raises(InputError, match='converted "010" to 8'):
        load_overridden_config(tmp_path, "code: 010", lambda config: {"positive": config["code"]})


def test_numbers_and_flags_under_another_key_are_accepted(tmp_path):
    settings = {"positive": 1, "intervals": {"level": 0.9, "bands": True}}
    config = load_overridden_config(tmp_path, "{a: 1, b: 0.90, c: yes}", lambda _: settings)
    assert (config.positive, config.intervals.level) == ("1", 0.9)
