"""Tasks that bundle an audited build and move it into outputs/."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from prledger import __version__
from prledger.auditing.checks import merge_reports
from prledger.auditing.documents.run_record import fill_record, iter_record_lines
from prledger.disclosure.private_files import list_private_names, open_publishable_files
from prledger.disclosure.release import write_bundles
from prledger.errors import InputError
from prledger.freeze.private import write_private
from prledger.io import layout
from prledger.io.files import compute_sha256, write_json, write_text
from prledger.io.layout import FULL_BUNDLE_STEM, PRIVATE_DIRECTORY
from prledger.pipeline.progress import build_closing_message, print_message
from prledger.pipeline.project import Project
from prledger.pipeline.summary import build_summary
from prledger.pipeline.tasks.audit import build_provenance, read_report
from prledger.publication.publishing import BACKUP_DIRECTORY, publish_files, stage_files


def pack_bundle(
    project: Project,
    input_paths: Sequence[str],
    report_paths: Sequence[str],
    *,
    html_path: str,
    audit_path: str,
    provenance_path: str,
    bundle_path: str,
    checksum_path: str,
    private_bundle_paths: Sequence[str],
) -> None:
    """Complete the report, write audit.json and provenance.json, then the bundle and checksum."""
    report = merge_reports(*map(read_report, report_paths))
    drafts = project.map_published_names(input_paths)
    lines = iter_record_lines(report, project.config, __version__, drafts[layout.LEDGER])
    Path(html_path).write_bytes(fill_record(drafts[layout.REPORT].read_bytes(), lines))
    digests = report.files | {layout.REPORT: compute_sha256(Path(html_path))}
    write_json(Path(audit_path), replace(report, files=digests).as_json())
    input_paths = [*map(str, (drafts | {layout.REPORT: Path(html_path)}).values())]
    provenance = build_provenance(project, [*input_paths, audit_path])
    provenance.write_file(Path(provenance_path))
    files = project.map_published_names([*input_paths, audit_path, provenance_path])
    bundle = Path(bundle_path)
    write_bundles(project.plan, files, provenance, bundle, list(map(Path, private_bundle_paths)))
    write_text(Path(checksum_path), f"{compute_sha256(bundle)}  {bundle.name}\n")


def _list_user_files(project: Project) -> dict[str, Path]:
    """Return the source files that publishing must not replace. Frozen ones are ours."""
    return {} if project.config.frozen else project.list_all_sources()


def _list_private_copies(
    project: Project, files: Mapping[str, Path], private_bundle_paths: Sequence[str]
) -> dict[str, Path]:
    """Return the built files to copy to private/, by their paths there.

    Frozen predictions that this run read from private/ stay, in case publishing fails.
    """
    names = list_private_names(project.plan)
    if project.config.frozen and project.frozen_directory != project.directory:
        names += project.list_all_sources()
    bundles = {f"{FULL_BUNDLE_STEM}.zip": Path(path) for path in private_bundle_paths}
    return bundles | {name: files[name] for name in names}


def stage_publication(
    project: Project,
    input_paths: Sequence[str],
    *,
    notes_paths: Sequence[str],
    private_directories: Sequence[str],
    private_bundle_paths: Sequence[str],
    staging_directory: str,
    summary_path: str,
) -> None:
    """Copy the publication to `staging_directory`, and write private/ and the summary.

    Everything that a full disk or a permission can stop happens here, so that
    `replace_outputs` only moves files.
    """
    reader, user_files = project.open_build_files(input_paths), _list_user_files(project)
    for role, path in user_files.items():
        if reader.provenance.inputs.get(role) not in (None, compute_sha256(path)):
            raise InputError(f"{path.name} changed during the run. Run again.")
    with open_publishable_files(project.plan, reader.files) as files:
        stage_files(
            project.directory,
            files,
            user_files.values(),
            project.journal_path,
            Path(staging_directory),
        )
    private_paths = write_private(
        project.directory / PRIVATE_DIRECTORY,
        dict(zip(project.config.evaluated_datasets, map(Path, private_directories), strict=False)),
        reader.decisions,
        _list_private_copies(project, reader.files, private_bundle_paths),
    )
    digests = {
        path.relative_to(project.directory).as_posix(): [compute_sha256(path)]
        for path in private_paths
    }
    write_json(project.private_journal_path, digests)
    write_text(Path(summary_path), build_summary(reader, notes_paths, private_paths))


def replace_outputs(
    project: Project,
    job: AbstractContextManager[None],
    *,
    staging_directory: str,
    summary_path: str,
) -> None:
    """Move the staged files into outputs/ within `job`, and print the summary after it ends."""
    backup_directory = BACKUP_DIRECTORY
    if project.config.is_public_release:  # an edited file of an earlier run may hold rows
        backup_directory = PRIVATE_DIRECTORY / backup_directory
    with job:
        files = {name: Path(staging_directory, name) for name in project.published_names}
        backups = publish_files(
            project.directory,
            files,
            _list_user_files(project).values(),
            project.journal_path,
            backup_directory,
        )
    for name, backup in backups.items():
        print_message(f"Note: {name} was edited by hand. Your version is kept as {backup}.")
    print_message(build_closing_message(project.directory, Path(summary_path)))
