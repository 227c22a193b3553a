"""Why an estimate is undefined, as the ledger states it."""

ONE_CLASS_REASON = "these rows hold only one class"
NO_ROWS_REASON = "the task has no rows"
NO_SCORES_REASON = "the model has no scores for these rows"
ABSENT_TASK_REASON = "the model has no scores for one of the tasks"
UNSCORED_REASON = "the model left some rows without a predicted risk"
NOT_RISK_REASON = "the model's scores are not predicted risks"
