RECOMPUTED, READ_BACK = get_work_path("checks/numbers.json"), get_work_path("checks/pages.json")
RECOMPUTE_THREADS, SHARED_THREADS = estimator.split_recompute_threads(workflow)


rule recompute:
    """Check every number against the predictions. A mismatch stops the build."""
    input:
        list_build_paths(plan.list_number_paths()),
    output:
        report_path=RECOMPUTED,
    log:
        project.get_log_path("recompute"),
    group:
        estimator.choose_group()
    threads: RECOMPUTE_THREADS
    resources:
        mem_mb=estimator.estimate_memory_mb,
    run:
        with run_job(log):
            audit_tasks.audit_numbers(project, input, threads + SHARED_THREADS, **output)


rule readback:
    """Check the saved figures and exports against the ledger. A mismatch stops the build."""
    input:
        project.list_draft_paths(project.audited_names),
    output:
        report_path=READ_BACK,
    log:
        project.get_log_path("readback"),
    group:
        estimator.choose_group("pages")
    threads: FIGURE_THREADS
    resources:
        mem_mb=1000 + 500 * FIGURE_PROCESSES,
    run:
        with run_job(log):
            is_forced = is_rule_forced(workflow, rule)
            audit_tasks.audit_files(
                project, input, FIGURE_PROCESSES, is_forced=is_forced, **output
            )
