RENDER_INPUTS = [
    get_build_path(layout.LEDGER),
    *COEFFICIENTS,
    *list_build_paths(map(layout.get_points_path, DATASETS)),
]
STYLE = triggers.get_record_output("style")
FIGURE_PROCESSES = estimator.count_figure_processes(workflow)
FIGURE_THREADS = max(1, FIGURE_PROCESSES - 1)  # and the core of `recompute`, once that is free


rule style:
    """Invalidate the figures and documents after a change of style."""
    input:
        triggers.style.prepare_input,
    output:
        STYLE,
    log:
        project.get_log_path("style"),
    localrule: True
    run:
        with translate_errors(Path(log[0])):
            triggers.style.write_record()


rule pages:
    """Specify every figure and document, with each number as a reference to the ledger."""
    input:
        triggers.tables.prepare_input,
        STYLE,
        RENDER_INPUTS,
    output:
        triggers.get_record_output("tables"),
        pages_path=get_build_path(layout.PAGES),
    log:
        project.get_log_path("pages"),
    group:
        estimator.choose_group()
    run:
        with run_job(log, triggers.tables):
            rendering_tasks.write_pages(project, input, **output)


rule figures:
    """Draw every figure in pages.json."""
    input:
        get_build_path(layout.PAGES),
        RENDER_INPUTS,
    output:
        [
            report(get_build_path(name), category=figure.dataset)
            for figure in plan.figures
            for name in figure.paths
        ],
    log:
        project.get_log_path("figures"),
    group:
        estimator.choose_group()
    threads: FIGURE_THREADS
    resources:
        mem_mb=1000 + 500 * FIGURE_PROCESSES,
    run:
        with run_job(log):
            is_forced = is_rule_forced(workflow, rule)
            rendering_tasks.write_figures(
                project, input, output, FIGURE_PROCESSES, is_forced=is_forced
            )


rule exports:
    """Write the tables, macros, captions, methods and report that pages.json specifies."""
    input:
        get_build_path(layout.PAGES),
        get_build_path(layout.LEDGER),
        list_build_paths(plan.figure_paths),
    output:
        project.list_draft_paths(plan.document_paths),
    log:
        project.get_log_path("exports"),
    group:
        estimator.choose_group("pages")
    resources:
        mem_mb=1500,
    run:
        with run_job(log):
            rendering_tasks.write_documents(project, input, output)
