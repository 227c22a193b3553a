"""Apply the `missing` setting: decide which rows are complete, or report those that are not."""

import numpy as np

from prledger.config.project import Config
from prledger.data.axes import describe_levels
from prledger.data.design import DESIGN_REMEDIES
from prledger.data.fields import DESIGN_ROLES, OUTCOME, Field
from prledger.data.joining import DROP_REMEDY, build_unmatched_error
from prledger.data.outcomes import find_positive_rows
from prledger.data.parsing import find_missing_values
from prledger.data.stacking import StackedColumns
from prledger.errors import InputError
from prledger.metrics.arrays import BoolArray

MAX_REPORTED_FIELDS = 10
CENSORING_HINT = (
    "\nIf outcomes are missing because follow-up ended early, dropping them biases every "
    "estimate. Give the event as the outcome, and set `columns.time` and `horizon`."
)

MissingMasks = dict[Field, BoolArray]  # only the fields that lack a value in some row


def _describe_fields(columns: StackedColumns, masks: MissingMasks) -> str:
    """Return a line for each column that has missing values."""
    lines = (
        columns.describe_missing_values(field, mask, "is a missing value")
        for field, mask in list(masks.items())[:MAX_REPORTED_FIELDS]
    )
    return "".join(dict.fromkeys(lines))


def _build_unscored_error(
    config: Config, columns: StackedColumns, masks: MissingMasks
) -> InputError:
    """Report missing scores, with the effect of each remedy."""
    outcome = find_positive_rows(config, columns, slice(None))
    is_scored = ~np.logical_or.reduce(list(masks.values()))
    prevalence = f"{outcome[is_scored].mean():.3g}" if is_scored.any() else "nothing"
    return InputError(
        f"{_describe_fields(columns, masks)}Set `missing: rank_last` to tie unscored rows below "
        f"all others and report coverage. `missing: drop` would keep "
        f"{np.count_nonzero(is_scored):,} of {len(outcome):,} rows, and take the prevalence from "
        f"{outcome.mean():.3g} to {prevalence}."
    )


def _reject_missing_values(config: Config, columns: StackedColumns, masks: MissingMasks) -> None:
    """Raise InputError for any missing value, other than a weight or time, that is not allowed."""
    if masks and columns.index.unmatched_messages:
        raise build_unmatched_error(columns.index)
    allowed_roles = (*DESIGN_ROLES, "score") if config.ranks_unscored else DESIGN_ROLES
    masks = {field: mask for field, mask in masks.items() if field.role not in allowed_roles}
    if not masks:
        return
    if all(field.role == "score" for field in masks):
        raise _build_unscored_error(config, columns, masks)
    remedy = DROP_REMEDY
    if config.columns.subgroups:
        remedy += " A row that lacks only a subgroup then stays in."
    if OUTCOME in masks and not config.horizon:
        remedy += CENSORING_HINT
    raise InputError(_describe_fields(columns, masks) + remedy)


def _require_design_values(
    columns: StackedColumns, masks: MissingMasks, is_complete: BoolArray
) -> None:
    """Raise InputError if an otherwise complete row lacks its weight or time."""
    for field, mask in masks.items():
        if field.role in DESIGN_ROLES and (mask & is_complete).any():
            cause = f"is a missing {field.role}"
            message = columns.describe_missing_values(field, mask & is_complete, cause)
            raise InputError(message + DESIGN_REMEDIES[field.role])


def _require_rows(columns: StackedColumns, masks: MissingMasks, is_complete: BoolArray) -> None:
    """Raise InputError unless each task and repeat has a complete, scored row for each model.

    A task with no complete row in any repeat is allowed, and its results are undefined.
    """
    if not is_complete.any():
        raise InputError(f"{columns.source_name}: no row is complete, so nothing is left.")
    tasks = {group.levels.get("task") for group in columns.groups if is_complete[group.rows].any()}
    locations = [
        (columns.source_name + describe_levels(group.levels), group.rows)
        for group in columns.groups
        if group.levels.get("task") in tasks
    ]
    score_masks = {field.name: mask for field, mask in masks.items() if field.role == "score"}
    for model_key, is_unscored in score_masks.items():
        for location, rows in locations:
            if not (is_complete[rows] & ~is_unscored[rows]).any():
                raise InputError(
                    f"{location}: no complete row has a score of the model {model_key}.\n"
                    "Supply its scores, or leave out that model, task or repeat."
                )
    for location, rows in locations:
        if not is_complete[rows].any():
            raise InputError(f"{location}: no row is complete, so nothing is left.")


def _exempt_absent_scores(columns: StackedColumns, masks: MissingMasks) -> None:
    """Remove from `masks` each task and repeat in which a model has no score at all.

    Its results there are undefined, and the other models keep their rows. A model with no score
    anywhere is not exempt, and nor is a task and repeat that no model scored.
    """
    model_count = sum(field.role == "score" for field in columns.values)
    score_masks = {field: mask for field, mask in masks.items() if field.role == "score"}
    exemptible_masks = [mask for mask in score_masks.values() if not mask.all()]
    for group in columns.groups:
        if sum(mask[group.rows].all() for mask in score_masks.values()) < model_count:
            for mask in exemptible_masks:
                if mask[group.rows].all():
                    mask[group.rows] = False
    for field, mask in score_masks.items():
        if not mask.any():
            del masks[field]


def find_complete_rows(config: Config, columns: StackedColumns) -> BoolArray:
    """Mark the rows to evaluate, or raise InputError if `missing` does not allow what they lack.

    A row that lacks only a subgroup is complete, so that subgroups never change the overall result.
    """
    masks = {
        field: mask
        for field, values in columns.values.items()
        if field.role != "characteristic" and (mask := find_missing_values(values)).any()
    }
    _exempt_absent_scores(columns, masks)
    is_complete = np.ones(len(columns.subjects), np.bool_)
    if config.missing == "drop":
        for field, mask in masks.items():
            if field.role not in ("subgroup", *DESIGN_ROLES):
                is_complete &= ~mask
    else:
        _reject_missing_values(config, columns, masks)
    _require_design_values(columns, masks, is_complete)
    _require_rows(columns, masks, is_complete)
    return is_complete
