"""One pure function per superseded schema, which converts a record to the next version."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

from prledger.io import layout
from prledger.migrations.conventions import PredictionConventions, PublicationConventions

type Record = dict[str, Any]

PROVENANCE_2_CONVENTIONS = PublicationConventions(
    release="0.2.0",
    names_dataset_once=False,
    template_directory="kit",
    detects_horizon_pileup=False,
    rejects_ambiguous_sources=False,
    has_fold_correction=False,
    handles_sparse_tasks=False,
    has_centre_intervals=False,
    clips_limits=False,
    rounds_default_thresholds=False,
    has_clinical_headline=False,
    has_run_record=False,
    has_ranking=False,
    min_bootstrap_clusters=0,
    notice_version=2,
    unmarked_measures=frozenset({"ap_covered"}),
)
PROVENANCE_1_CONVENTIONS = replace(
    PROVENANCE_2_CONVENTIONS,
    release="0.1.0",
    has_page_structure=False,
    literal_phrases=(", below 0.5.",),
    curves_path_template=layout.OUTPUTS + "curves_{dataset}.csv",
    default_calibration_clip=0.0,
    optional_measures=frozenset({"calibration_intercept"}),
)


def keep_fields(record: Record) -> Record:
    """Return `record` unchanged, for a next version that only adds optional fields."""
    return record


def _reject_fields(record: Record, *names: str) -> None:
    """Raise ValueError if `record` has a field that its version does not define."""
    for name in names:
        if name in record:
            raise ValueError(f"{record['schema']} has no field {name}")


def _upgrade_audit_1(record: Record) -> Record:
    """Map each file name to an unknown digest, since version 1 lists only the names."""
    return record | {"files": dict.fromkeys(record["files"])}


def _upgrade_coefficients_1(record: Record) -> Record:
    """Add `decimals`. Version 1 froze a model to four, unless the config set its own."""
    _reject_fields(record, "decimals")
    return record | {"decimals": dict.fromkeys(record["models"], 4)}


def _upgrade_coefficients_2(record: Record) -> Record:
    """Add an empty `uncertainty`, since only the training data could give the covariance."""
    _reject_fields(record, "uncertainty")
    return record | {"uncertainty": {}}


def _upgrade_links_1(record: Record) -> Record:
    """Flag every link as `migrated`, since version 1 does not say which ones an author chose.

    The file is edited by hand, so a malformed part is left for validation to report.
    """
    upgraded = deepcopy(record)
    blocks = upgraded.get("passages")
    for block in blocks if isinstance(blocks, list) else []:
        links = block.get("numbers") if isinstance(block, dict) else None
        for link in links if isinstance(links, list) else []:
            if isinstance(link, dict):
                link["migrated"] = True
    return upgraded


def _upgrade_predictions_1(record: Record) -> Record:
    """Declare that the rows are in source order, and add the fields that 0.1.0 did not write.

    Release 0.2.0 wrote version 1 for simulated data, with those fields.
    """
    _reject_fields(record, "conventions")
    conventions = PredictionConventions(anonymises_rows=False, has_canonical_level_names=False)
    return {"rows_read": None, "tasks": [], "repeats": []} | record | {"conventions": conventions}


def _upgrade_provenance_1(record: Record) -> Record:
    """Drop the font's digest, and attach the conventions of 0.1.0."""
    _reject_fields(record, "conventions", "full_bundle_sha256")
    if layout.PAGES in record["files"]:
        raise ValueError(f"a publication of {record['schema']} has no {layout.PAGES}")
    fields = {name: value for name, value in record.items() if name != "font_sha256"}
    return fields | {"conventions": PROVENANCE_1_CONVENTIONS}


def _upgrade_provenance_2(record: Record) -> Record:
    """Attach the conventions of 0.2.0, unless the previous upgrade attached earlier ones."""
    return {"conventions": PROVENANCE_2_CONVENTIONS} | record


# The config, points and pages are still at version 1. Both versions of the decision are
# current: 1 holds a single decision, and 2 holds one per task and repeat.
UPGRADES: dict[str, Callable[[Record], Record]] = {
    "prledger/audit/1": _upgrade_audit_1,
    "prledger/coefficients/1": _upgrade_coefficients_1,
    "prledger/coefficients/2": _upgrade_coefficients_2,
    "prledger/links/1": _upgrade_links_1,
    "prledger/numbers/1": keep_fields,
    "prledger/numbers/2": keep_fields,
    "prledger/pages/1": keep_fields,
    "prledger/predictions/1": _upgrade_predictions_1,
    "prledger/provenance/1": _upgrade_provenance_1,
    "prledger/provenance/2": _upgrade_provenance_2,
}
