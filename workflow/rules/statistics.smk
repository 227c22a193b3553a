DECISIONS = list_build_paths(plan.decision_paths)
STATS = get_work_path("datasets/{dataset}/stats.json")
VALIDATION = [layout.get_predictions_path("validation"), layout.get_metadata_path("validation")]

if DECISIONS:

    rule choose:
        """Choose each threshold. No test file is among the inputs."""
        input:
            STARTED,
            COEFFICIENTS,
            list_build_paths(VALIDATION if "validation" in DATASETS else []),
        output:
            DECISIONS,
        log:
            project.get_log_path("choose"),
        group:
            estimator.choose_group()
        resources:
            mem_mb=estimator.estimate_memory_mb,
        run:
            with run_job(log):
                statistics_tasks.choose_thresholds(project, input, output)


RESAMPLED = list_build_paths(plan.validation_paths)

if RESAMPLED and not plan.config.frozen:

    rule validate:
        """Refit the models to resamples of the training rows."""
        input:
            STARTED,
            COEFFICIENTS,
            DECISIONS,
            lambda wildcards: triggers.list_source_inputs("training", "validate"),
        output:
            RESAMPLED,
            triggers.get_record_output("validate.training"),
        log:
            project.get_log_path("validate"),
        group:
            estimator.choose_group()
        resources:
            mem_mb=estimator.estimate_memory_mb,
        run:
            with run_job(log, triggers.create_source_trigger("training", "validate")):
                validation_tasks.run_internal_validation(project, input, output)


rule statistics:
    """Compute a data set's curves, estimates and intervals."""
    input:
        get_build_path(layout.get_predictions_path("{dataset}")),
        get_build_path(layout.get_metadata_path("{dataset}")),
        DECISIONS,
        lambda wildcards: RESAMPLED if wildcards.dataset == "training" else [],
    output:
        statistics_path=STATS,
        curves_path=get_build_path(plan.get_curves_path("{dataset}")),
        curve_data_path=get_build_path(layout.get_points_path("{dataset}")),
    log:
        project.get_log_path("statistics.{dataset}"),
    group:
        estimator.choose_group()
    threads: estimator.count_threads
    resources:
        mem_mb=estimator.estimate_memory_mb,
    run:
        with run_job(log):
            statistics_tasks.compute_statistics(
                project, wildcards.dataset, input, threads, **output
            )


rule ledger:
    """Give every statistic an id, a display string and a source."""
    input:
        triggers.labels.prepare_input,
        NO_LEAKAGE,
        COEFFICIENTS,
        list_build_paths(map(layout.get_metadata_path, DATASETS)),
        list_build_paths(plan.script_record_paths),
        list_build_paths(plan.list_cohort_paths(*plan.cohort_datasets)),
        statistics_paths=expand(STATS, dataset=DATASETS),
    output:
        triggers.get_record_output("labels"),
        table_path=get_build_path(layout.STATS),
        ledger_path=get_build_path(layout.LEDGER),
    log:
        project.get_log_path("ledger"),
    group:
        estimator.choose_group()
    localrule: not estimator.choose_group()
    run:
        with run_job(log, triggers.labels):
            write_ledger(project, input, input.statistics_paths, **output)
