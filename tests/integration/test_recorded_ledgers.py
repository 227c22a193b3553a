"""Regression tests against the ledgers that release 0.2.0 computed for 50 varied projects.

The default run takes every tenth project. Set PRLEDGER_FULL_SWEEPS=1 to run all of them.
"""

import hashlib
import json
import zipfile

import pytest
import yaml

from tests.support.projects import REPOSITORY_ROOT, read_ledger, run_cli
from tests.support.sweeps import choose_sweep_size

RELEASES = REPOSITORY_ROOT / "tests/releases"
LEDGER_ARCHIVE = RELEASES / "ledgers/0.2.0.zip"
# A release's files are evidence of what users stored, so they are never regenerated.
RELEASED_DIGESTS = {
    "0.1.0.zip": "efb9f8b02d37a966f50611928253035d11da19c59983339003221c7d11371f41",
    "0.2.0.zip": "8efd63839b6b2e8f3a7b0f8f73d409365a988b3424dd25574faade666ec23b4c",
    "0.3.0.zip": "ff9b3fdaa1216076416cbcbda11ba84cfa1fbee523b6749e52d17543c6fb217d",
    "ledgers/0.2.0.zip": "337ce880c7de3d87b29086404bf7c786bde7e9cf8686469a27850868d7a0c3ab",
    "projects/0.1.0.zip": "ebdadea7eda342cf1bdfee44aad6bd29826b8c243733bdd8308423819f54654e",
    "projects/0.2.0.zip": "a308a27777d4a3fd3d8537fd073272e3b7cac3dcc0725d44c55d7250bb938dac",
    "projects/0.3.0.zip": "145a905a186c9112a407d2e83017a3ef452eb3d8b14dc0d87ab884962e6cfde0",
}
# Projects that 0.2.0 analysed although their data cannot support the estimates.
EXPECTED_ERRORS = {"random25": "3 rows carry 51% of the weight of the negative class"}
# Limits that 0.2.0 put outside the range of net benefit, -t / (1 - t) to 1, with their bound.
CLIPPED_LIMITS = {
    "random13": {
        f"at={threshold}.treat_all_net_benefit_{part}": bound
        for threshold in (0.05, 0.1, 0.2)
        for part, bound in (("low", -threshold / (1 - threshold)), ("high", 1))
    }
}


def list_project_names():
    with zipfile.ZipFile(LEDGER_ARCHIVE) as archive:
        names = sorted({member.partition("/")[0] for member in archive.namelist()})
    return names[:: choose_sweep_size(sample=10, full=1)]


def apply_upgrade_steps(config_path):
    """Add the settings with which the changelog says that a config of 0.2.0 keeps its results."""
    config = yaml.safe_load(config_path.read_text("utf-8"))
    config.setdefault("bundle", {}).setdefault("rows", True)
    config.setdefault("intervals", {})["fold_correction"] = False
    if config.get("decision_range") == [0.4, 0.9]:  # its quartiles were the default thresholds
        config.setdefault("decision_thresholds", [0.525, 0.65, 0.775])
    config_path.write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")


@pytest.mark.parametrize("name", RELEASED_DIGESTS)
def test_released_file_is_unchanged(name):
    assert hashlib.sha256((RELEASES / name).read_bytes()).hexdigest() == RELEASED_DIGESTS[name]


@pytest.mark.parametrize("name", list_project_names())
def test_ledger_agrees_with_the_recorded_one(name, tmp_path):
    with zipfile.ZipFile(LEDGER_ARCHIVE) as archive:
        archive.extractall(tmp_path, [m for m in archive.namelist() if m.startswith(f"{name}/")])
    project_directory = tmp_path / name
    expected = json.loads((project_directory / "expected.json").read_bytes())
    apply_upgrade_steps(project_directory / "config.yaml")

    result = run_cli("run", project_directory, "--cores", 1)

    if name in EXPECTED_ERRORS:
        assert result.status == 2
        assert EXPECTED_ERRORS[name] in result.stderr
        return
    assert result.status == 0, result.stderr
    values, displays = read_ledger(project_directory), read_ledger(project_directory, "display")
    assert not expected.keys() - values.keys()
    for key, bound in CLIPPED_LIMITS.get(name, {}).items():
        assert values[key] == pytest.approx(bound), key
        del expected[key]
    for key, (value, display) in expected.items():
        expected_value = None if value is None else pytest.approx(value, rel=1e-9, abs=1e-9)
        assert (values[key], displays[key]) == (expected_value, display), key
