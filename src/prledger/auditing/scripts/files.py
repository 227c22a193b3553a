"""Verify the shipped scripts, and a project's scripts and inputs, without executing any."""

from prledger.auditing.context import AuditContext
from prledger.auditing.results import Failure, Findings, Trusted, attribute_errors_to
from prledger.config.loading import load_config
from prledger.io import layout
from prledger.io.files import compute_sha256
from prledger.scripts.digests import find_changed_sources
from prledger.scripts.names import MeasureNameValidator


def _verify_project_sources(audit_context: AuditContext) -> Findings:
    """Verify that each script and input that the project has is the one that the run read."""
    config, directory = audit_context.source_config, audit_context.publication.project
    if config is None or directory is None or audit_context.is_self_audit:
        return
    for change in find_changed_sources(config, directory, audit_context.provenance.inputs):
        if change.actual_sha256:
            actual = f"{change.actual_sha256}, so the outputs are stale"
            yield Failure(change.path, "sha256", change.expected_sha256, actual)
        else:
            yield Trusted(f"{change.path}, which a script needs and the project does not have")


def verify_script_files(audit_context: AuditContext) -> Findings:
    """Verify each script's copy and measure names, and that a bundle's config is frozen."""
    config = audit_context.config
    name_validator = MeasureNameValidator(config)
    for key, record in audit_context.script_records.items():
        copy_name = layout.get_script_copy_path(key, config.scripts[key].script)
        copy_sha256 = audit_context.load_file(copy_name, compute_sha256)
        if copy_sha256 != record.script_sha256:
            yield Failure(copy_name, "sha256", record.script_sha256, copy_sha256)
        for measure, model in dict.fromkeys((item.measure, item.model) for item in record.numbers):
            try:
                name_validator.validate_name(measure, model)
            except ValueError as error:
                record_name, cause = layout.get_script_record_path(key), str(error).split("\n")[0]
                yield Failure(record_name, measure, "a name that a script may use", cause)
    if audit_context.publication.is_bag:  # otherwise `run` would execute the scripts
        with attribute_errors_to("config.yaml"):
            if not load_config(audit_context.files["config.yaml"]).frozen:
                yield Failure("config.yaml", "frozen", "true", "false")
    yield from _verify_project_sources(audit_context)
