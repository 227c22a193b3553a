PRIVATE_BUNDLES = [get_work_path(name) for name in list_private_bundle_names(plan)]


rule bundle:
    """Record the audit and the provenance, and pack everything with its checksums."""
    input:
        triggers.bundle.prepare_input,
        project.list_draft_paths(project.audited_names),
        report_paths=[RECOMPUTED, READ_BACK],
    output:
        triggers.get_record_output("bundle"),
        html_path=get_build_path(layout.REPORT),
        audit_path=get_build_path(layout.AUDIT),
        provenance_path=get_build_path(layout.PROVENANCE),
        bundle_path=temp(get_build_path(layout.BUNDLE)),
        checksum_path=get_build_path(layout.CHECKSUM),
        private_bundle_paths=PRIVATE_BUNDLES,
    log:
        project.get_log_path("bundle"),
    group:
        estimator.choose_group()
    run:
        with run_job(log, triggers.bundle):
            pack_bundle(project, input, input.report_paths, **output)


rule stage:
    """Stage a copy, if it would overwrite none of the user's files, and write private/."""
    input:
        list_build_paths(project.built_names),
        private_bundle_paths=PRIVATE_BUNDLES,
        notes_paths=expand("{directory}/notes.json", directory=SOURCE_DIRECTORIES),
        private_directories=expand(
            get_work_path("datasets/{name}/private"), name=[] if plan.config.frozen else DATASETS
        ),
    output:
        staging_directory=temp(directory(get_work_path(STAGING_DIRECTORY))),
        summary_path=get_work_path(SUMMARY),
    log:
        project.get_log_path("stage"),
    localrule: True
    run:
        with run_job(log):
            publication_tasks.stage_publication(project, input, **input, **output)


rule publish:
    """Replace outputs/ with the audited publication, whole. `update` keeps the old until then."""
    input:
        staging_directory=get_work_path(STAGING_DIRECTORY),
        summary_path=get_work_path(SUMMARY),
    output:
        [update(str(project_directory / name)) for name in project.published_names],
    log:
        project.get_log_path("publish"),
    localrule: True
    run:
        publication_tasks.replace_outputs(project, run_job(log), **input)


rule all:
    """Depend on this rule's input to run after the project is published."""
    input:
        rules.publish.output,
        rules.stage.output.summary_path,
    localrule: True
