"""The threads, memory and cluster job groups that the rules request."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

lazy from snakemake.exceptions import WorkflowError

from prledger.pipeline.project import Project
from prledger.pipeline.workers import count_figure_processes

# Up to these limits, a whole project is submitted as one cluster job.
SMALL_PROJECT_BYTES = 20 * 2**20
SMALL_PROJECT_DATASETS = 4
LARGE_JOB_THREADS = 4
RESAMPLING_COST = 200  # how much more work each byte is under the bootstrap
BINARY_EXPANSION = 5  # the size of a table as CSV, relative to a binary or compressed file


@dataclass(frozen=True)
class ResourceEstimator:
    """Estimates a job's needs from the size of its data. `wildcards` is Snakemake's."""

    project: Project

    def _estimate_csv_bytes(self, dataset: str) -> int:
        if simulation := self.project.config.simulation:
            return 12 * int(getattr(simulation, dataset)) * len(simulation.coefficients)
        return sum(
            path.stat().st_size
            * (1 if path.suffix in (".csv", ".tsv", ".txt") else BINARY_EXPANSION)
            for path in self.project.list_sources(dataset).values()
            if path.exists()
        )

    def _estimate_job_bytes(self, wildcards: Any) -> int:
        """Return the size of the job's data set, or of the largest if it reads them all."""
        if dataset := wildcards.get("dataset"):
            return self._estimate_csv_bytes(dataset)
        return max(map(self._estimate_csv_bytes, self.project.config.all_datasets))

    def count_threads(self, wildcards: Any) -> int:
        """Return the threads for a job that computes on rows."""
        cost = RESAMPLING_COST if self.project.plan.resamples else 1
        is_large = self._estimate_job_bytes(wildcards) * cost > SMALL_PROJECT_BYTES
        return LARGE_JOB_THREADS if is_large else 1

    def split_recompute_threads(self, workflow: Any) -> tuple[int, int]:
        """Return the threads that the recomputation reserves, and those that it shares.

        If it reserved every core, the rendering rules could not run during its serial parts.
        A benchmark's groups are too small for threads.
        """
        thread_count = 1 if self.project.config.tasks else self.count_threads({})
        with suppress(WorkflowError):  # a cluster executor has no core count
            if 1 < workflow.cores <= thread_count:
                return workflow.cores - 1, 1
        return thread_count, 0

    def count_figure_processes(self, workflow: Any) -> int:
        """Return the number of processes that may draw figures or read them back."""
        try:
            core_count = int(workflow.cores)
        except WorkflowError:  # a cluster executor has no core count
            core_count = LARGE_JOB_THREADS
        return count_figure_processes(self.project.plan, core_count)

    def estimate_memory_mb(self, wildcards: Any) -> int:
        """Return the megabytes for the libraries, plus a multiple of the data."""
        return 1000 + 16 * self._estimate_job_bytes(wildcards) // 2**20

    def choose_group(self, name: str | None = None) -> str | None:
        """Return the cluster job group: one for all rules of a small project, or else `name`."""
        dataset_count = len(self.project.config.evaluated_datasets)
        is_small = self._estimate_job_bytes({}) <= SMALL_PROJECT_BYTES
        return "prledger" if is_small and dataset_count <= SMALL_PROJECT_DATASETS else name
