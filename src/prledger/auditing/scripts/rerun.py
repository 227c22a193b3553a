"""`audit --run-scripts`: execute each script on a copy of its inputs, and compare its results."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from prledger.auditing.context import AuditContext, is_close
from prledger.auditing.results import Failure, Findings, NamedFindings, Trusted, Unchecked
from prledger.config.scripts import Script
from prledger.errors import InputError
from prledger.io import layout
from prledger.publication.figure_history import compute_pixel_digest
from prledger.scripts.execution import compute_input_digest, list_prediction_files, run_script
from prledger.scripts.numbers import read_script_numbers
from prledger.scripts.record import ScriptRecord
from prledger.scripts.statistics import collect_script_statistics

NUMBERS_CHECK, FIGURES_CHECK = "rerun numbers", "rerun figures"
# The dates that PDF, EPS and SVG writers embed.
FIGURE_DATE = re.compile(rb"/(?:Creation|Mod)Date ?\([^)]*\)|%%CreationDate:.*|<dc:date>[^<]*")
INPUT_REMEDY = (
    "Ask the authors for the inputs, put them at those paths in the project (bundle/data, if you "
    "unzip the bundle), and audit that directory."
)
FAILURE_REMEDY = (
    "Install what the script needs. It runs on a copy, which has only the files in its `inputs`."
)


def _find_unusable_inputs(
    key: str, script: Script, record: ScriptRecord, project_directory: Path | None
) -> Iterator[Unchecked]:
    """Yield a finding for each input that is absent or differs from the recorded one."""
    for name, expected_sha256 in zip(script.inputs, record.input_sha256, strict=True):
        if project_directory is None or not (project_directory / name).exists():
            cause = "is not available"
        elif compute_input_digest(project_directory / name) != expected_sha256:
            cause = f"does not have the SHA-256 {expected_sha256}"
        else:
            continue
        reason = f"the script {key} was not rerun, since its input {name} {cause}"
        yield Unchecked(reason, INPUT_REMEDY)


def _copy_project(script: Script, sources: Mapping[str, Path], directory: Path) -> Path:
    """Copy `sources` to their relative paths below `directory`, and return the project's copy.

    The copy is nested deeply enough that a path with ".." stays in `directory`. A file with an
    absolute path is read in place.
    """
    depth = max(Path(name).parts.count("..") for name in (script.script, *script.inputs))
    copy_directory = directory.joinpath(*["project"] * (depth + 1))
    copy_directory.mkdir(parents=True)
    for name, source in sources.items():
        if Path(name).anchor:
            continue
        target = (copy_directory / name).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, copy_function=shutil.copyfile, dirs_exist_ok=True)
        else:
            shutil.copyfile(source, target)
    return copy_directory


def _compare_numbers(
    audit_context: AuditContext, key: str, records: Sequence[ScriptRecord]
) -> Findings:
    """Yield a failure for each id whose value differs between the rerun and shipped `records`."""
    rerun_values, shipped_values = (
        {
            statistic.key.id: statistic.value
            for statistic in collect_script_statistics(audit_context.config, {key: record})
        }
        for record in records
    )
    for entry_id in rerun_values | shipped_values:
        is_in_both = entry_id in rerun_values and entry_id in shipped_values
        if not is_in_both or not is_close(
            rerun_values[entry_id], shipped_values[entry_id], relative=True
        ):
            values = (side.get(entry_id, "nothing") for side in (rerun_values, shipped_values))
            yield Failure(layout.get_script_record_path(key), entry_id, *values)


def is_same_figure(first: bytes, second: bytes) -> bool:
    """Return whether two figures have the same bytes apart from dates, or the same pixels."""
    if FIGURE_DATE.sub(b"", first) == FIGURE_DATE.sub(b"", second):
        return True
    pixel_digest = compute_pixel_digest(first)
    return bool(pixel_digest) and pixel_digest == compute_pixel_digest(second)


def _compare_figures(audit_context: AuditContext, key: str, output_directory: Path) -> Findings:
    """Yield each figure that differs as trusted, since fonts and versions also change its bytes."""
    for name in audit_context.config.scripts[key].figures:
        published_name = layout.get_script_figure_path(key, name)
        content = audit_context.read_bytes(published_name)
        if not is_same_figure(content, (output_directory / name).read_bytes()):
            yield Trusted(f"{published_name}, which the rerun drew with other bytes")


def _rerun_script(audit_context: AuditContext, key: str, directory: Path) -> NamedFindings:
    """Execute the shipped copy of the script `key` in `directory`, and yield the comparisons."""
    config, project_directory = audit_context.config, audit_context.publication.project
    script = (audit_context.source_config or config).scripts[key]
    record = audit_context.script_records[key]
    if unusable_inputs := list(_find_unusable_inputs(key, script, record, project_directory)):
        yield NUMBERS_CHECK, iter(unusable_inputs)
        return
    sources = {name: (project_directory or directory) / name for name in script.inputs}
    if Path(script.script).anchor:
        script = script.model_copy(update={"script": Path(script.script).name})
    sources[script.script] = audit_context.files[layout.get_script_copy_path(key, script.script)]
    copy_directory, output_directory = _copy_project(script, sources, directory), directory / "out"
    predictions = list_prediction_files(config, audit_context.files)
    try:
        run_script(key, script, copy_directory, predictions, output_directory)
        numbers = read_script_numbers(key, config, output_directory)
    except InputError as error:
        message = " ".join("".join(c if c.isprintable() else " " for c in str(error)).split())
        reason = f"the script {key} did not complete here: {message.rstrip('.')}"
        yield NUMBERS_CHECK, iter([Unchecked(reason, FAILURE_REMEDY)])
        return
    rerun_record = record.model_copy(update={"numbers": numbers})
    yield NUMBERS_CHECK, _compare_numbers(audit_context, key, [rerun_record, record])
    if script.figures:
        yield FIGURES_CHECK, _compare_figures(audit_context, key, output_directory)


def iter_rerun_checks(audit_context: AuditContext, *, has_failures: bool) -> NamedFindings:
    """Yield the checks of every script's rerun. Consume each before the next.

    With `has_failures` nothing is executed, since the code may not be what the authors published.
    """
    if not audit_context.config.scripts:
        return
    if has_failures:
        reason = "no script was rerun, since another check failed"
        yield NUMBERS_CHECK, iter([Unchecked(reason, "Resolve the failures first.")])
    elif audit_context.is_public:
        reason = "no script was rerun, since this public release holds no predictions"
        yield NUMBERS_CHECK, iter([Unchecked(reason, "Rerun the scripts from the full bundle.")])
    else:
        for key in audit_context.config.scripts:
            with TemporaryDirectory(prefix="prledger-", ignore_cleanup_errors=True) as directory:
                yield from _rerun_script(audit_context, key, Path(directory))
