"""Start the worker processes of a run, and choose the libraries that they import in advance."""

from prledger.pipeline.triggers import Stage
from prledger.plan import Plan
from prledger.processes import MIN_PARALLEL_ITEMS, preload_workers

FIGURE_MODULES = (
    "prledger.figures.drawing",
    "prledger.pipeline.tasks.rendering",
    "prledger.auditing.figures.readback",
    "prledger.auditing.checks",
)
RECOMPUTATION_MODULES = (
    "prledger.auditing.recompute.comparison",
    "prledger.auditing.rederivation",
    "pandas",  # pyarrow imports it at its first conversion
)


def count_figure_processes(plan: Plan, core_count: int) -> int:
    """Return the number of processes for the figures of `plan`, including the main process."""
    figure_count = len(plan.figures)
    return min(core_count, figure_count) if figure_count >= MIN_PARALLEL_ITEMS else 1


def start_workers(plan: Plan, first_stage: Stage, core_count: int) -> None:
    """Start the pool if a run from `first_stage` uses it, so that its imports overlap with ours."""
    process_count = count_figure_processes(plan, core_count)
    module_names: list[str] = []
    if first_stage in ("numbers", "labels"):
        module_names += RECOMPUTATION_MODULES
    if first_stage in ("numbers", "labels", "style") and process_count > 1:
        module_names += FIGURE_MODULES
    if module_names and core_count > 1:
        preload_workers(*module_names, core_count=process_count)
