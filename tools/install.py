"""Run `uv pip install ARGUMENTS` in this environment, at the pinned versions.

uv does not read pip's settings, so those that say where packages come from are passed on.
"""

import ast
import os
import subprocess
import sys
from pathlib import Path

REQUIREMENTS_PATH = Path(__file__).parents[1] / "requirements.txt"
PIP_COMMAND = [sys.executable, "-m", "pip"]
# The environment variable through which uv reads each of pip's settings.
VARIABLE_NAMES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "HTTPS_PROXY",
    "keyring-provider": "UV_KEYRING_PROVIDER",
}


def read_pip_settings():
    """Return the settings that `pip install` would use.

    Environment variables override the [install] section, which overrides [global].
    """
    listing = subprocess.check_output([*PIP_COMMAND, "config", "list"], text=True)
    pairs = [line.split("=", 1) for line in listing.splitlines()]
    return {
        key.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")
        for key, value in pairs
        if key.startswith(section)
    }


def translate_pip_settings(settings):
    """Return the uv options and environment variables that are equivalent to pip's `settings`.

    URLs can contain passwords, so they are passed as variables and not on the command line.
    """
    variables = {
        name: " ".join(settings[key].split()) if name.startswith("UV_") else settings[key]
        for key, name in VARIABLE_NAMES.items()
        if settings.get(key)
    }
    if links := settings.get("find-links", "").split():
        variables["UV_FIND_LINKS"] = ",".join(links)
    options = ["--index-strategy", "unsafe-best-match"]  # pip's rule: every index is searched
    options += [f"--constraint={file}" for file in settings.get("constraint", "").split()]
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        options.append("--no-index")
    return options, variables


def main():
    """Install uv, run it with the command line's arguments, and return its exit status."""
    common_options = ["--quiet", "--constraint", REQUIREMENTS_PATH]
    subprocess.run([*PIP_COMMAND, "install", *common_options, "uv"], check=True)
    options, variables = translate_pip_settings(read_pip_settings())
    uv_command = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable]
    return subprocess.call(
        [*uv_command, *common_options, *options, *sys.argv[1:]], env=os.environ | variables
    )


if __name__ == "__main__":
    sys.exit(main())
