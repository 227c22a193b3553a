"""Match the value labels that a file declares with the codes in its columns."""

from collections import Counter
from dataclasses import replace
from typing import Any

import pyarrow as pa

from prledger.io.table import SourceColumn, SourceTable
from prledger.metrics.labels import NO_VALUE, normalize_label


def _build_value_labels(column: SourceColumn, declared_labels: dict[Any, str]) -> dict[str, str]:
    """Map each code in `column` to its label. A label that two values share gets the code added."""
    codes = [code for code in column.to_text().unique().to_pylist() if code.strip()]
    if pa.types.is_string(column.values.type):
        raw_labels = [declared_labels.get(code, "") for code in codes]
    else:
        labels_by_number = {normalize_label(code): label for code, label in declared_labels.items()}
        raw_labels = [labels_by_number.get(normalize_label(code), "") for code in codes]
    labels = {
        code: label
        for code, raw_label in zip(codes, raw_labels, strict=True)
        if (label := " ".join(raw_label.split())) not in NO_VALUE
    }
    label_counts = Counter(normalize_label(labels.get(code, code)) for code in codes)
    return {
        code: label if label_counts[normalize_label(label)] == 1 else f"{label} ({code})"
        for code, label in labels.items()
    }


def attach_value_labels(
    table: SourceTable, labels_by_column: dict[str, dict[Any, str]]
) -> SourceTable:
    """Return `table` with the declared labels of the codes that occur in each column."""
    labels = {
        name: _build_value_labels(table.get_column(name), declared_labels)
        for name, declared_labels in labels_by_column.items()
        if declared_labels
    }
    return replace(table, labels=labels)
