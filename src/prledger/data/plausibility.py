"""Reject source files that can be read, but very likely do not mean what the config says."""

import numpy as np

from prledger.config.project import Config
from prledger.data.axes import describe_levels
from prledger.data.fields import OUTCOME
from prledger.data.pooling import count_identical_sequences
from prledger.data.source_files import SourceFile
from prledger.data.table import FOLD, PredictionTable
from prledger.errors import InputError, quote_value
from prledger.io.formats.header import normalize_column_name


def reject_outcome_as_predictor(file: SourceFile) -> None:
    """Raise InputError if a score or feature column of `file` is an outcome column."""
    outcome_names = {
        normalize_column_name(binding.column_name): binding.column_name
        for binding in file.bindings
        if binding.field == OUTCOME
    }
    for binding in file.bindings:
        name = binding.column_name
        outcome_name = outcome_names.get(normalize_column_name(name))
        if binding.field.role not in ("score", "feature") or outcome_name is None:
            continue
        column = file.table.get_column(name)
        if name == outcome_name or column.values.equals(file.table.columns[outcome_name]):
            raise InputError(
                f"{column.describe_location()} is the outcome, so it cannot predict it."
            )


def reject_repeats_as_folds(table: PredictionTable, source_name: str) -> None:
    """Raise InputError if every fold has the same irregular sequence of outcomes.

    Without ids, that is the only sign that the folds list the same subjects.
    """
    fold = table.keys.get(FOLD)
    if fold is None or len(fold.names) < 2:
        return
    in_first_group = np.ones(table.row_count, np.bool_)
    for key in table.group_keys.values():
        in_first_group &= key.codes == 0
    codes = fold.codes[in_first_group]
    if count_identical_sequences(table.outcome[in_first_group], codes) == len(np.unique(codes)):
        raise InputError(
            f"{source_name}: every fold has the same outcomes in the same order, so these are the "
            "same subjects again.\nName the column as `columns.repeat`, not `columns.fold`."
        )


def reject_fractions_as_percentages(
    config: Config, table: PredictionTable, source_name: str
) -> None:
    """Raise InputError if a model with `percent` has no risk above 1% in some task and repeat.

    One task or repeat may have been saved on a different scale from the others.
    """
    models = config.models  # a complement is checked before it is taken
    model_keys = [key for key in table.scores if models[key].percent and not models[key].transform]
    groups = table.index_groups() if model_keys else {}
    for key in model_keys:
        for (task, repeat), rows in groups.items():
            risks = table.scores[key][rows]
            if (risks > 0.01).any() or np.isnan(risks).all():
                continue
            levels = {axis: name for axis, name in (("task", task), ("repeat", repeat)) if name}
            raise InputError(
                f"{source_name}{describe_levels(levels)}, column "
                f"{quote_value(config.get_score_column(key))}: no risk is above 1%, so these look "
                "like fractions.\nReplace `percent: true` by `probability: true`, and give risks "
                "from 0 to 1 or with % signs."
            )
