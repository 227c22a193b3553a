"""The task that runs one of the authors' scripts."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from prledger.errors import InputError
from prledger.io import layout
from prledger.io.files import read_json, write_json
from prledger.pipeline.project import Project
from prledger.scripts.execution import (
    NUMBERS_FILE,
    compute_input_digest,
    describe_script,
    list_prediction_files,
    require_script_files,
    run_script,
)
from prledger.scripts.numbers import read_script_numbers
from prledger.scripts.record import ScriptRecord


def _compute_digests(paths: Mapping[str, Path]) -> dict[str, str]:
    return {name: compute_input_digest(path) for name, path in paths.items() if path.exists()}


def _read_state(path: Path) -> object:
    with suppress(OSError, ValueError):
        return read_json(path)
    return None


def build_script_outputs(
    project: Project,
    key: str,
    input_paths: Sequence[str],
    output_paths: Sequence[str],
    *,
    is_forced: bool = False,
) -> None:
    """Write the record, the copy and the figures of the script `key`.

    Any change of a setting freezes the predictions again, usually to the same bytes. The script's
    last outputs are therefore cached outside the build, and reused if nothing that it reads has
    changed, unless `is_forced`.
    """
    config, project_directory = project.config, project.config_path.parent
    script = config.scripts[key]
    require_script_files(key, script, project_directory)
    predictions = list_prediction_files(config, project.map_published_names(input_paths))
    sources = project.list_script_sources(key)
    sources |= {f"the frozen {name}": path for name, path in predictions.items()}
    cache_directory = project.work_directory / "scripts" / key
    output_directory, state_path = cache_directory / "output", cache_directory / "state.json"
    outputs = {name: output_directory / name for name in (NUMBERS_FILE, *script.figures)}
    digests = _compute_digests(sources)
    state = {"script": script.script, "figures": script.figures, "sources": digests}
    is_cached = _read_state(state_path) == state | {"outputs": _compute_digests(outputs)}
    state_path.unlink(missing_ok=True)
    log_tail = ""
    if is_forced or not is_cached:
        if cache_directory.exists():
            shutil.rmtree(cache_directory)
        log_tail = run_script(
            key,
            script,
            project_directory,
            predictions,
            output_directory,
            cache_directory / "output.log",
        )
        if changes := digests.items() - _compute_digests(sources).items():
            raise InputError(
                f"{describe_script(key, script)}: {min(changes)[0]} changed while it ran.\n"
                "A script must write only to its output directory. Run again."
            )
    try:
        numbers = read_script_numbers(key, config, output_directory)
    except InputError as error:
        raise InputError(f"{error}{log_tail}") from None
    write_json(state_path, state | {"outputs": _compute_digests(outputs)})
    targets = project.map_published_names(output_paths)
    shutil.copyfile(
        sources[script.script], targets[layout.get_script_copy_path(key, script.script)]
    )
    for name in script.figures:
        shutil.copyfile(outputs[name], targets[layout.get_script_figure_path(key, name)])
    ScriptRecord(
        schema="prledger/script/1",
        script_sha256=digests[script.script],
        input_sha256=[digests[name] for name in script.inputs],
        numbers=numbers,
    ).write_file(targets[layout.get_script_record_path(key)])
