"""Verify a publication's files against its provenance: none is changed, missing or extra."""

from dataclasses import replace

from prledger.analysis.declared import collect_input_digests
from prledger.auditing.context import AuditContext, compare_mappings
from prledger.auditing.integrity.bag import verify_bag, verify_hashes
from prledger.auditing.results import Failure, Findings, attribute_errors_to
from prledger.config.comparison import find_changed_settings
from prledger.config.loading import load_config
from prledger.disclosure.bundle import (
    build_public_provenance,
    list_public_number_paths,
    list_public_paths,
)
from prledger.io import layout
from prledger.io.files import compute_sha256
from prledger.publication.bundle import SOURCE_DIRECTORY, format_requirements, select_templates
from prledger.publication.environment import compute_source_digest
from prledger.publication.opening import open_publication
from prledger.scripts.digests import collect_script_digests


def _list_number_files(audit_context: AuditContext) -> list[str]:
    """Return the files of data and numbers that the publication must have."""
    if audit_context.is_public:
        return list_public_number_paths(audit_context.config)
    curves_paths = {
        audit_context.plan.get_curves_path(dataset): audit_context.get_curves_path(dataset)
        for dataset in audit_context.config.evaluated_datasets
    }
    return [curves_paths.get(path, path) for path in audit_context.plan.list_number_paths()]


def _list_required_files(audit_context: AuditContext) -> set[str]:
    """Return every file that the provenance must list, apart from figures and documents."""
    file_names = {*_list_number_files(audit_context), *layout.FROM_LEDGER}
    return file_names if audit_context.is_self_audit else file_names | {layout.AUDIT}


def list_page_files(audit_context: AuditContext) -> list[str]:
    """Return `pages.json` and the files that it describes.

    If the publication has no page structure, return every other file that its provenance lists.
    """
    pages = audit_context.pages
    if pages is None:
        return sorted(audit_context.provenance.files.keys() - _list_required_files(audit_context))
    return [
        layout.PAGES,
        *(name for figure in pages.figures for name in figure.files),
        *(name for document in pages.documents for name in document.files),
    ]


def _verify_file_list(audit_context: AuditContext) -> Findings:
    """Verify that the provenance lists exactly the files that the checks read."""
    listed_names = audit_context.provenance.files.keys()
    expected_names = _list_required_files(audit_context).union(list_page_files(audit_context))
    if layout.OUTPUTS + audit_context.ledger.asset not in expected_names:
        yield Failure(layout.LEDGER, "asset", "a published figure", audit_context.ledger.asset)
    for name in sorted(expected_names - listed_names):
        yield Failure(layout.PROVENANCE, name, "listed", "absent")
    for name in sorted(listed_names - expected_names):
        yield Failure(name, None, "only files that a check reads", "one that none does")


def verify_files(audit_context: AuditContext) -> Findings:
    """Verify the provenance's list of files, their digests, and the digests of the inputs."""
    yield from _verify_file_list(audit_context)
    publication, provenance = audit_context.publication, audit_context.provenance
    digests = provenance.files
    unlisted_names = {layout.PROVENANCE}
    if not publication.is_bag:
        unlisted_names |= {layout.BUNDLE, layout.CHECKSUM}
    paths = {
        name: path
        for name, path in publication.files.items()
        if name not in unlisted_names and (name.startswith(layout.OUTPUTS) or name in digests)
    }
    if not publication.is_bag and not publication.project:  # outputs/ was copied on its own
        digests = {
            name: digest
            for name, digest in digests.items()
            if not name.startswith(layout.SIMULATED)
        }
    yield from verify_hashes(digests, paths)
    if publication.public_part:
        yield from verify_files(AuditContext(publication.public_part))
    if not audit_context.is_public:
        input_digests = collect_input_digests(
            audit_context.prediction_metadata, audit_context.coefficients
        )
        input_digests |= collect_script_digests(audit_context.config, audit_context.script_records)
        yield from compare_mappings(layout.PROVENANCE, input_digests, provenance.inputs)


def verify_workflow(audit_context: AuditContext) -> Findings:
    """Verify a bag's source code, scripts and pinned requirements against its provenance."""
    payload, provenance = audit_context.files, audit_context.provenance
    source_files = {
        name.removeprefix(SOURCE_DIRECTORY): path.read_bytes()
        for name, path in payload.items()
        if name.startswith(SOURCE_DIRECTORY)
    }
    source_sha256 = compute_source_digest(source_files)
    if source_sha256 != provenance.source_sha256:
        yield Failure(SOURCE_DIRECTORY, "source_sha256", provenance.source_sha256, source_sha256)
    with attribute_errors_to(SOURCE_DIRECTORY):
        expected_contents = select_templates(source_files, provenance)
    expected_contents["requirements.txt"] = format_requirements(provenance)
    for name, content in expected_contents.items():
        if name not in payload or payload[name].read_bytes() != content:
            yield Failure(name, None, "the file as prledger wrote it", "it changed or missing")
    for name in sorted(payload.keys() - {*expected_contents, *provenance.files, "config.yaml"}):
        if not name.startswith((SOURCE_DIRECTORY, layout.OUTPUTS)):
            yield Failure(name, None, "no such file", "an extra file")


def verify_config(audit_context: AuditContext) -> Findings:
    """Verify that `config.yaml` has the settings that the provenance records."""
    directory = audit_context.publication.project
    with attribute_errors_to("config.yaml"):
        path = directory / "config.yaml" if directory else audit_context.files["config.yaml"]
        config = load_config(path)
    for setting, (expected, actual) in find_changed_settings(audit_context.config, config).items():
        yield Failure("config.yaml", setting, expected, actual)


def _verify_same_publication(
    project_context: AuditContext, bundle_context: AuditContext
) -> Findings:
    """Verify that the bundle holds the project's publication, or the public part of it."""
    config, expected_provenance = project_context.config, project_context.provenance
    if config.is_public_release and not project_context.is_public:
        if not bundle_context.is_public:
            yield Failure(layout.BUNDLE, None, "a public release", "a bundle with rows")
        ledger_values = {entry.id: entry.value for entry in project_context.ledger.numbers}
        yield from compare_mappings(layout.BUNDLE, ledger_values, bundle_context.stats)
        expected_provenance = build_public_provenance(
            expected_provenance,
            list_public_paths(config, list_page_files(project_context)),
            bundle_context.provenance.files[layout.STATS],
            bundle_context.provenance.full_bundle_sha256,
        )
    if bundle_context.provenance != expected_provenance:
        yield Failure(layout.BUNDLE, None, "this directory's publication", "another one")


def verify_project_bundle(audit_context: AuditContext) -> Findings:
    """Verify the checksum and integrity of a project's bundle, and that it matches the project."""
    with attribute_errors_to(layout.CHECKSUM):
        expected_line = f"{audit_context.load_file(layout.BUNDLE, compute_sha256)}  bundle.zip"
        actual_line = audit_context.read_bytes(layout.CHECKSUM).decode().strip()
    if actual_line != expected_line:
        yield Failure(layout.CHECKSUM, None, expected_line, actual_line)
    bundle_path = audit_context.files[layout.BUNDLE]
    with attribute_errors_to(layout.BUNDLE), open_publication(bundle_path) as bundle:
        bundle_context = AuditContext(bundle)
        yield from _verify_same_publication(audit_context, bundle_context)
        if public_part := audit_context.publication.public_part:
            yield from _verify_same_publication(AuditContext(public_part), bundle_context)
        for verify in (verify_bag, verify_files, verify_workflow, verify_config):
            for finding in verify(bundle_context):
                if isinstance(finding, Failure):
                    yield replace(finding, file=f"{layout.BUNDLE}: {finding.file}")
