"""Convert the paths of an author's script to the form that a bundle records."""

from pathlib import PureWindowsPath
from typing import Any

EXTERNAL_DIRECTORY = "outside-the-project"


def _share_path(path: str, index: int) -> str:
    """Return `path` if it is within the project, or else its last component under a placeholder.

    `index` distinguishes the paths of one script that have the same last component.
    """
    parsed = PureWindowsPath(path)
    if parsed.anchor or ".." in parsed.parts or path.startswith("~"):
        return f"{EXTERNAL_DIRECTORY}/{index}/{parsed.name.strip('.') or 'directory'}"
    return parsed.as_posix()


def share_script_paths(script_settings: dict[str, Any]) -> dict[str, Any]:
    """Return one script's settings without any directory that is outside the project.

    A path within the project is kept, because a rerun must put each input where the script reads
    it. Applying the function to its own result changes nothing.
    """
    paths = [script_settings["script"], *script_settings["inputs"]]
    script_path, *input_paths = (_share_path(path, index) for index, path in enumerate(paths))
    return script_settings | {"script": script_path, "inputs": input_paths}
