# A frozen project has no such rule: `keep_frozen` copies what its scripts once produced.
for script_key in plan.runnable_scripts:

    rule:
        """Run one of the authors' scripts, and record its numbers and figures."""
        name:
            f"script_{script_key}"
        input:
            list_build_paths(map(layout.get_predictions_path, DATASETS)),
            list_build_paths(map(layout.get_metadata_path, DATASETS)),
            lambda wildcards, key=script_key: triggers.list_script_inputs(key),
        output:
            list_build_paths(plan.list_script_paths(script_key)),
            triggers.get_record_output(f"script.{script_key}"),
        log:
            project.get_log_path(f"script.{script_key}"),
        params:
            key=script_key,
        run:
            with run_job(log, triggers.create_script_trigger(params.key)):
                script_tasks.build_script_outputs(
                    project, params.key, input, output, is_forced=is_rule_forced(workflow, rule)
                )
