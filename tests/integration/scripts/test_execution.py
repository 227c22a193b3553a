"""Running one script."""

import sys
import time
from subprocess import Popen

import pytest
from filelock import FileLock

from prledger.config.scripts import Script
from prledger.errors import InputError
from prledger.scripts.execution import run_script

PREAMBLE = "import sys\nfrom pathlib import Path\noutput, predictions = map(Path, sys.argv[1:])\n"
# The script's child holds a lock for as long as it lives.
HANGING_SCRIPT = """
import subprocess
subprocess.run([sys.executable, "-c", '''
import filelock, pathlib, time
with filelock.FileLock("child.lock"):
    pathlib.Path("started").touch()
    time.sleep(60)
'''])
"""


def run_python(directory, source, **settings):
    (directory / "s.py").write_text(PREAMBLE + source)
    (directory / "test.csv").write_text("y\n1\n")
    script, predictions = Script(script="s.py", **settings), {"test.csv": directory / "test.csv"}
    run_script("km", script, directory, predictions, directory / "output")


def test_a_script_gets_a_copy_of_the_predictions(tmp_path):
    source = "(predictions / 'test.csv').rename(output / 'numbers.csv')"
    run_python(tmp_path, source)
    assert (tmp_path / "output/numbers.csv").read_text() == (tmp_path / "test.csv").read_text()


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ("1 / 0", {}, "(?s)exit status 1.*line 4.*ZeroDivisionError"),
        ("print('epoch 3'); sys.exit(1)", {}, "(?s)exit status 1.*epoch 3"),
        ("print('warning', file=sys.stderr)", {}, "(?s)did not write numbers.csv.*warning"),
        ("(output / 'a.png').touch()", {"figures": ["a.pdf"]}, '(?s)figure "a.pdf".*"a.png"'),
        ("(output / 'a.pdf').touch()", {"figures": ["a.pdf"]}, "is empty"),
        ("", {"inputs": ["absent.csv"]}, "there is no file absent.csv"),
    ],
)
def test_a_failure_names_the_script_and_the_cause(tmp_path, source, settings, message):
    with pytest.raises(InputError, match=message) as error:
        run_python(tmp_path, source, **settings)
    assert "scripts.km" in str(error.value)


def test_a_missing_rscript_is_named(tmp_path, monkeypatch):
    (tmp_path / "s.R").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="Rscript is not on the PATH"):
        run_script("km", Script(script="s.R"), tmp_path, {}, tmp_path / "output")


def test_a_timeout_kills_the_scripts_children(tmp_path):
    with pytest.raises(InputError, match=r"timeout of 1\.5 s"):
        run_python(tmp_path, HANGING_SCRIPT, timeout=1.5)
    FileLock(tmp_path / "child.lock").acquire(timeout=10)


def test_a_script_dies_with_the_process_that_started_it(tmp_path):
    (tmp_path / "s.py").write_text(PREAMBLE + HANGING_SCRIPT)
    source = (
        "from pathlib import Path; from prledger.scripts.execution import Script, run_script;"
        "run_script('km', Script(script='s.py'), Path(), {}, Path('output'))"
    )
    with Popen([sys.executable, "-c", source], cwd=tmp_path) as process:
        while process.poll() is None and not (tmp_path / "started").exists():
            time.sleep(0.05)
        assert process.poll() is None
        process.kill()
    FileLock(tmp_path / "child.lock").acquire(timeout=10)
