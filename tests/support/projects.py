"""Make projects and call the command line, in this process, so that imports are paid once."""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
lazy from snakemake.cli import main as snakemake_main

from prledger.cli import main

REPOSITORY_ROOT = Path(__file__).parents[2]
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}
# The environment of a subprocess that starts no workers, each of which takes seconds to start.
ONE_CORE = {"LOKY_MAX_CPU_COUNT": "1"}
MINIMAL_CONFIG = {
    "datasets": {"test": "test.csv"},
    "columns": {"outcome": "y"},
    "models": {"s": {}},
    "figure": {"formats": ["svg"]},
}
MINIMAL_CSV = "y,s\n1,0.8\n0,0.8\n1,0.3\n0,0.1\n"


@dataclass
class CommandResult:
    status: int
    stdout: str
    stderr: str

    @property
    def steps(self):
        completed = (
            line.split()[1:-2] for line in self.stdout.splitlines() if line.startswith("  done")
        )
        return {" ".join(step_words) for step_words in completed}


def _call_main(main_function, arguments):
    stdout, stderr = io.StringIO(), io.StringIO()
    with redirect_stdout(stdout), redirect_stderr(stderr):
        status = main_function([str(argument) for argument in arguments])
    return CommandResult(status, stdout.getvalue(), stderr.getvalue())


def run_cli(*arguments):
    return _call_main(main, arguments)


def run_snakemake(*arguments, cwd):
    """Run Snakemake's own command line in this process."""

    def get_exit_status(argv):
        with chdir(cwd), pytest.raises(SystemExit) as exit_info:
            snakemake_main(argv)
        return exit_info.value.code

    return _call_main(get_exit_status, arguments)


def run_command(*arguments, cwd=None, env=None, **options):
    command = [str(argument) for argument in arguments]
    environment = ENVIRONMENT | (env or {})
    process = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, **options)
    return CommandResult(
        process.returncode, *(s.decode(errors="replace") for s in (process.stdout, process.stderr))
    )


def allow_rows(config):
    """Return `config`, a dict or YAML text, with `bundle.rows` true if it is required and unset."""
    if isinstance(config, str):
        is_required = re.search(r"\b(subgroups|time|weight):", config) and "bundle:" not in config
        return f"{config.rstrip()}\nbundle: {{rows: true}}\n" if is_required else config
    if not {"subgroups", "time", "weight"} & set(config.get("columns") or ()):
        return config
    return config | {"bundle": {"rows": True} | config.get("bundle", {})}


def write_project(directory, config=None, files=None):
    directory.mkdir(parents=True, exist_ok=True)
    if config is not None:
        config = allow_rows(config)
        text = config if isinstance(config, str) else yaml.safe_dump(config, sort_keys=False)
        (directory / "config.yaml").write_text(text, encoding="utf-8")
    for name, content in (files or {}).items():
        text = content.to_csv(index=False) if hasattr(content, "to_csv") else content
        (directory / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return directory


def build_project(directory, config, files):
    result = run_cli("run", write_project(directory, config, files))
    assert result.status == 0, result.stderr
    return directory


def run_rejected_project(directory, config, files):
    result = run_cli("run", write_project(directory, config, files))
    assert result.status == 2, result.stdout
    assert "Traceback" not in result.stderr
    assert not (directory / "outputs").exists()
    return result.stderr


def copy_package(directory):
    """Copy the source into `directory`, in the layout of an installed wheel."""
    package = shutil.copytree(REPOSITORY_ROOT / "src/prledger", directory / "prledger")
    shutil.copytree(REPOSITORY_ROOT / "workflow/rules", package / "rules")
    return package


def read_ledger(directory, field="value"):
    numbers = json.loads((directory / "outputs/numbers.json").read_bytes())["numbers"]
    return {entry["id"]: entry[field] for entry in numbers}


def hash_file(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def hash_files(directory):
    """Return the SHA-256 of each file in `directory`, by its relative path."""
    digests = {}
    for parent, _, names in directory.walk():
        prefix = "".join(f"{part}/" for part in parent.relative_to(directory).parts)
        for name in names:
            if (path := parent / name).is_file():
                digests[prefix + name] = hash_file(path)
    return dict(sorted(digests.items()))


def run_rscript(program, code, cwd):
    result = run_command(program("Rscript"), "-e", "options(digits = 15);" + code, cwd=cwd)
    assert result.status == 0, result.stderr
    return [float(word) for word in result.stdout.split()]


def make_tied_sample(rng, max_row_count=40):
    """Both classes, and scores from so few values that most of them tie."""
    row_count = int(rng.integers(4, max_row_count))
    y = rng.random(row_count) < rng.uniform(0.1, 0.9)
    y[:4] = [True, False, True, False]
    return y, rng.integers(0, rng.integers(1, 12), row_count) / 10
