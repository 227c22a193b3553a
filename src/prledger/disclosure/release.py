"""What a run may publish. The pipeline and the audit call these functions for every plan.

An ordinary plan publishes everything. A public release (`bundle: {rows: false}`) publishes coarse
curves, a ledger without small counts, and a bundle without rows.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from prledger.analysis.curve_data.registry import compute_curve_data
from prledger.analysis.declared import build_ledger
from prledger.analysis.results import Analysis
from prledger.disclosure.bundle import write_public_bundle
from prledger.disclosure.curves import compute_coarse_curve_data
from prledger.disclosure.marking import mark_withheld_statistics
from prledger.disclosure.ranking import remove_revealing_rankings
from prledger.disclosure.scripts import release_script_entries
from prledger.disclosure.suppression import suppress_small_counts
from prledger.disclosure.validated import mark_validated_statistics
from prledger.ledger.curve_data import CurveData
from prledger.ledger.measures import Statistic
from prledger.ledger.schema import Ledger
from prledger.plan import Plan
from prledger.publication.bundle import write_bundle
from prledger.publication.provenance import Provenance


def prepare_statistics(plan: Plan, analysis: Analysis) -> list[Statistic]:
    """Return the statistics of one data set, as `build_publishable_ledger` needs them.

    Values are unchanged. A public release marks as withheld the statistics that only the rows
    show to be unsafe, since the rows are not available when the ledger is built.
    """
    if plan.config.is_public_release:
        statistics = mark_withheld_statistics(analysis, plan.config.primary_dataset)
        return mark_validated_statistics(statistics, analysis.out_of_fold)
    return analysis.statistics


def compute_publishable_curve_data(plan: Plan, analysis: Analysis, dataset: str) -> CurveData:
    """Return the series that the plan's panels draw from `dataset`.

    A cross-validated training set is drawn from its out-of-fold predictions.
    """
    analysis = analysis.out_of_fold or analysis
    if plan.config.is_public_release:
        return compute_coarse_curve_data(analysis, plan.list_curve_panels(dataset))
    return compute_curve_data(plan, analysis, dataset)


def build_publishable_ledger(plan: Plan, ledger: Ledger, statistics: Sequence[Statistic]) -> Ledger:
    """Return the ledger to publish, given the full one and the statistics that it was built from.

    Each data set's `statistics` must come from `prepare_statistics`.
    """
    if not plan.config.is_public_release:
        return ledger
    operating_point = plan.config.operating_point
    is_data_driven = operating_point is not None and operating_point.rule != "fixed"
    built_in = [statistic for statistic in statistics if statistic.script is None]
    public_ledger = suppress_small_counts(
        ledger, built_in, "validation" if is_data_driven else None
    )
    public_ledger = remove_revealing_rankings(plan, public_ledger)
    return release_script_entries(plan.config, public_ledger, ledger)


def compute_publishable_values(
    plan: Plan, statistics: Sequence[Statistic], exact_values: Mapping[str, float | None]
) -> Mapping[str, float | None]:
    """Return the values, by id, that the published ledger must have, given those of stats.csv."""
    if not plan.config.is_public_release:
        return exact_values
    recorded = [statistic for statistic in statistics if statistic.key.id in exact_values]
    full_ledger = build_ledger(plan.config, recorded, exact_values)
    ledger = build_publishable_ledger(plan, full_ledger, recorded)
    return {entry.id: entry.value for entry in ledger.numbers}


def has_exact_thresholds(plan: Plan) -> bool:
    """Return whether each displayed threshold selects the same rows as the exact one."""
    return not plan.config.is_public_release


def list_private_bundle_names(plan: Plan) -> list[str]:
    """Return the names of the bundles that a run builds besides the one that it publishes."""
    return ["full.zip"] if plan.config.is_public_release else []


def write_bundles(
    plan: Plan,
    files: Mapping[str, Path],
    provenance: Provenance,
    bundle_path: Path,
    private_paths: Sequence[Path],
) -> None:
    """Write the bundle to publish at `bundle_path`, and any private bundle.

    `files` maps project-relative names to every file of the publication. `private_paths` has one
    path for each of `list_private_bundle_names`.
    """
    if not plan.config.is_public_release:
        write_bundle(bundle_path, files, provenance)
        return
    (full_bundle_path,) = private_paths
    write_bundle(full_bundle_path, files, provenance)
    write_public_bundle(bundle_path, files, plan.rendered_paths, full_bundle_path)
