if plan.config.simulation:

    rule simulate:
        """Draw the synthetic subjects."""
        input:
            STARTED,
        output:
            list_build_paths(plan.simulation_paths),
        log:
            project.get_log_path("simulate"),
        group:
            estimator.choose_group("training")
        resources:
            mem_mb=estimator.estimate_memory_mb,
        run:
            with run_job(log):
                prediction_tasks.simulate_data(project, output)


if "training" in plan.source_datasets:

    rule fit:
        """Fit the logistic models on the training rows."""
        input:
            STARTED,
            lambda wildcards: triggers.list_source_inputs("training", "fit"),
        output:
            list_build_paths(plan.fit_paths),
            list_build_paths([] if "training" in DATASETS else plan.list_cohort_paths("training")),
            triggers.get_record_output("fit.training"),
            members_path=touch(get_work_path("training/members.arrow")),
            notes_path=get_work_path("training/notes.json"),
        log:
            project.get_log_path("fit"),
        group:
            estimator.choose_group("training")
        resources:
            mem_mb=estimator.estimate_memory_mb,
        run:
            with run_job(log, triggers.create_source_trigger("training", "fit")):
                prediction_tasks.fit_training_set(project, input, output, **output)


if not plan.config.frozen:

    rule freeze:
        """Write a data set's predictions once, as text."""
        input:
            STARTED,
            COEFFICIENTS,
            lambda wildcards: triggers.list_source_inputs(wildcards.dataset, "freeze"),
        output:
            triggers.get_record_output("freeze.{dataset}"),
            predictions_path=get_build_path(layout.get_predictions_path("{dataset}")),
            metadata_path=get_build_path(layout.get_metadata_path("{dataset}")),
            cohort_paths=list_build_paths(plan.list_cohort_paths("{dataset}")),
            members_path=touch(get_work_path("datasets/{dataset}/members.arrow")),
            private_directory=directory(get_work_path("datasets/{dataset}/private")),
            notes_path=get_work_path("datasets/{dataset}/notes.json"),
        log:
            project.get_log_path("freeze.{dataset}"),
        group:
            estimator.choose_group()
        threads: estimator.count_threads
        resources:
            mem_mb=estimator.estimate_memory_mb,
        run:
            name = wildcards.dataset
            with run_job(log, triggers.create_source_trigger(name, "freeze")):
                freeze_dataset(project, name, input, **output)

else:

    rule keep_frozen:
        """Start from the predictions in outputs/, whose content a trigger follows."""
        input:
            STARTED,
            triggers.frozen.prepare_input,
        output:
            list_build_paths(project.list_all_sources()),
            triggers.get_record_output("frozen"),
        log:
            project.get_log_path("keep_frozen"),
        group:
            estimator.choose_group()
        run:
            with run_job(log, triggers.frozen):
                prediction_tasks.copy_frozen_predictions(project, output)


SOURCE_DIRECTORIES = [
    get_work_path(f"datasets/{name}" if name in DATASETS else name) for name in plan.source_datasets
]
NO_LEAKAGE = get_work_path("no-leakage")


rule leakage:
    """Reject data sets that share subjects, clusters or rows."""
    input:
        expand("{directory}/members.arrow", directory=SOURCE_DIRECTORIES),
    output:
        touch(NO_LEAKAGE),
    log:
        project.get_log_path("leakage"),
    group:
        estimator.choose_group()
    resources:
        mem_mb=estimator.estimate_memory_mb,
    run:
        with run_job(log):
            prediction_tasks.check_leakage(project, input)
