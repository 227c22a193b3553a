from pathlib import Path

from prledger.config.overrides import ConfigOverrides
from prledger.disclosure.release import list_private_bundle_names
from prledger.io import layout
from prledger.pipeline.jobs import is_rule_forced, run_job, translate_errors
from prledger.pipeline.project import STAGING_DIRECTORY, SUMMARY, Project
from prledger.pipeline.resources import ResourceEstimator
from prledger.pipeline.tasks import audit as audit_tasks
from prledger.pipeline.tasks import predictions as prediction_tasks
from prledger.pipeline.tasks import publication as publication_tasks
from prledger.pipeline.tasks import rendering as rendering_tasks
from prledger.pipeline.tasks import scripts as script_tasks
from prledger.pipeline.tasks import statistics as statistics_tasks
from prledger.pipeline.tasks import validation as validation_tasks
from prledger.pipeline.tasks.predictions import freeze_dataset
from prledger.pipeline.tasks.publication import pack_bundle
from prledger.pipeline.tasks.statistics import write_ledger
from prledger.pipeline.triggers import RerunTriggers

# `project` names the directory, and any other key overrides its config.yaml.
overrides = ConfigOverrides(
    config, workflow.configfiles, workflow.config_settings.config_args or ()
)
project_directory = Path(overrides.settings.pop("project", "."))


rule config:
    """Name the config. Its path shows where a module's `prefix:` has put the project."""
    input:
        project_directory / "config.yaml",
    localrule: True


with translate_errors():
    project = Project(project_directory, Path(rules.config.input[0]).parent, overrides.settings)
    overrides.reject_ambiguous_text(project.config)
plan = project.plan
triggers = RerunTriggers(project, is_standalone="STANDALONE" in globals())
estimator = ResourceEstimator(project)
get_work_path = project.get_work_path
get_build_path = project.get_build_path
list_build_paths = project.list_build_paths

DATASETS = plan.config.evaluated_datasets
# Inputs are named by path. With `rules.start.output`, each cluster job would evaluate `start` again.
STARTED = triggers.get_record_output("numbers")
COEFFICIENTS = list_build_paths(plan.fit_paths[:1])


wildcard_constraints:
    dataset="|".join(DATASETS),


onstart:
    with translate_errors():
        project.acquire_lock()


rule start:
    """Invalidate every job after a change in the settings or software, or after a hand edit."""
    input:
        triggers.numbers.prepare_input,
    output:
        STARTED,
    log:
        project.get_log_path("start"),
    localrule: True
    run:
        with run_job(log):
            triggers.numbers.write_record()
