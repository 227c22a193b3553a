"""Verify the cohort and flow tables against the source data and the frozen predictions."""

import numpy as np

from prledger.auditing.context import AuditContext, is_close
from prledger.auditing.recompute.cohort import CohortReference
from prledger.auditing.results import Failure, Findings, Trusted, attribute_errors_to
from prledger.auditing.sources.datasets import locate_dataset
from prledger.cohort.record import ALL_SUBJECTS
from prledger.cohort.statistics import collect_cohort_statistics
from prledger.cohort.summary import summarise_cohort
from prledger.data.dataset import LoadedDataset
from prledger.freeze.anonymisation import AnonymisedTable
from prledger.io import layout
from prledger.ledger.cohort_cells import COHORT_PREFIX

NOT_CHECKED = Trusted(
    "the cohort and flow counts, which were not checked; their sources are not here"
)


def verify_cohort_size(audit_context: AuditContext, dataset: str) -> Findings:
    """Verify that the record of an evaluated data set counts the frozen predictions' subjects."""
    groups = audit_context.cohort_records[dataset].groups
    subject_count = np.count_nonzero(np.bincount(audit_context.load_table(dataset).subject_index))
    if groups[ALL_SUBJECTS].size != subject_count:
        file_name = layout.get_cohort_record_path(dataset)
        yield Failure(file_name, "size", int(subject_count), groups[ALL_SUBJECTS].size)


def verify_cohort(
    audit_context: AuditContext,
    dataset: str,
    loaded: LoadedDataset,
    anonymised: AnonymisedTable | None,
) -> Findings:
    """Verify that the source rows give the published numbers of both tables for `dataset`.

    The flow is counted again by the loader. The cohort table is also recomputed independently.
    """
    config, published = audit_context.config, audit_context.stats
    file_name = layout.get_cohort_record_path(dataset)
    with attribute_errors_to(file_name):
        record = summarise_cohort(config, loaded, anonymised)
        statistics = collect_cohort_statistics(
            config, audit_context.cohort_records | {dataset: record}
        )
        reference = CohortReference(config, loaded)
        expected = {s.key: s.value for s in statistics if s.key.dataset == dataset}
        for entry in audit_context.ledger.by_dataset.get(dataset, ()):
            if entry.about.cohort and entry.about not in expected:
                yield Failure(file_name, entry.id, "nothing", published.get(entry.id))
        for key, value in expected.items():
            cell, values = key.cohort, [value]
            assert cell is not None
            if cell.outcome or not cell.flow:
                values.append(
                    reference.compute_value(cell, key.measure.removeprefix(COHORT_PREFIX))
                )
                audit_context.recomputed_ids.add(key.id)
            for expected_value in values:
                if key.id not in published or not is_close(expected_value, published[key.id]):
                    yield Failure(file_name, key.id, expected_value, published.get(key.id))
    audit_context.cohort_checked_datasets.add(dataset)


def verify_training_cohort(audit_context: AuditContext) -> Findings:
    """Verify the tables' numbers for a training set that has no frozen predictions."""
    if source := locate_dataset(audit_context, "training"):
        yield from verify_cohort(audit_context, "training", source.load_rows(audit_context), None)
    else:
        yield NOT_CHECKED
