"""Time the first `make` in a fresh clone with empty caches, against release 0.1.0."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).parents[1]
BASELINE_COMMIT, TARGET_RATIO = "c85aaa9", 3
CACHE_VARIABLES = "PIP_CACHE_DIR", "UV_CACHE_DIR", "XDG_CACHE_HOME", "MPLCONFIGDIR"


def time_first_make(revision, python):
    """Return the seconds that `make` takes in a new clone of `revision`."""
    commit = subprocess.check_output(["git", "rev-parse", revision], cwd=REPOSITORY_ROOT, text=True)
    with tempfile.TemporaryDirectory() as directory:
        clone = Path(directory, "clone")
        subprocess.run(["git", "clone", "-q", "--no-checkout", REPOSITORY_ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "-q", commit.strip()], cwd=clone, check=True)
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("PYTHON")
        }
        environment |= {name: str(Path(directory, name)) for name in CACHE_VARIABLES}
        start = time.perf_counter()
        subprocess.run(
            ["make", "-s", f"PYTHON={python}"],
            cwd=clone,
            env=environment,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        return time.perf_counter() - start


def main():
    """Print the time of HEAD and, unless it is omitted, that of the baseline."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--head-only", action="store_true", help="omit the baseline")
    parser.add_argument("--old-python", default="python3.14", help="the interpreter for 0.1.0")
    options = parser.parse_args()
    head_seconds = time_first_make("HEAD", sys.executable)
    print(f"HEAD: {head_seconds:.1f} s", flush=True)
    if not options.head_only:
        baseline_seconds = time_first_make(BASELINE_COMMIT, options.old_python)
        ratio = baseline_seconds / head_seconds
        print(f"{BASELINE_COMMIT}: {baseline_seconds:.1f} s")
        print(
            f"{ratio:.2f}×, target {TARGET_RATIO}×: {'met' if ratio >= TARGET_RATIO else 'missed'}"
        )


if __name__ == "__main__":
    main()
