"""The sentences on internal validation, for the methods text and the notes of tables."""

from dataclasses import replace

from prledger.figures.context import RenderContext
from prledger.ledger.phrases import NameReference, Phrase, concatenate_phrases
from prledger.ledger.validation_labels import is_cross_validated


def _describe_scheme(context: RenderContext) -> Phrase:
    """Name the method, with its counts, as in "the bootstrap, with 500 resamples"."""
    validation = context.settings.internal_validation
    assert validation is not None
    if validation.method == "bootstrap":
        return context.fill_template("the bootstrap, with {n_validation_resamples:resamples}")
    if validation.by:
        column = NameReference.from_ledger(context.ledger, "word", validation.by)
        folds = context.fill_template("” in turn ({n_validation_folds:folds})")
        return ["cross-validation that left out each level of “", column, *folds]
    repeats = " and {n_validation_repeats:repeats}" if validation.repeat_count > 1 else ""
    return context.fill_template(f"cross-validation with {{n_validation_folds:folds}}{repeats}")


def describe_validation_counts(context: RenderContext) -> Phrase:
    """State the method, its number of resamples and how many failed. It starts with a space."""
    location = "" if context.is_training and context.has_named_dataset else " in {dataset}"
    context = replace(context, dataset="training", task=None)
    noun = "folds" if is_cross_validated(context.settings) else "resamples"
    ending = (
        ", and these were left out for every model."
        if context.get_value("n_validation_failed")
        else "."
    )
    return concatenate_phrases(
        context.fill_template(f" Internal validation{location} used "),
        _describe_scheme(context),
        context.fill_template(
            f"; the number of {noun} with failed fits was {{n_validation_failed}}{ending}"
        ),
    )


def _describe_bootstrap(context: RenderContext) -> str:
    unit = "whole clusters" if context.settings.columns.cluster else context.terms.rows
    differences = (
        " That of a difference between models was widened where necessary to the normal interval"
        " from the standard deviation of its optimism."
    )
    return (
        f" Each resample drew {unit} with replacement, and each model was refitted to it. Optimism"
        " is the mean of a refitted model's performance in its resample minus that in the original"
        " data (Harrell's method). The optimism-corrected value is the apparent value minus the"
        " optimism, and its interval is the apparent interval shifted by the same amount."
    ) + (differences if len(context.settings.models) > 1 else "")


def _describe_cross_validation(context: RenderContext) -> str:
    validation = context.settings.internal_validation
    assert validation is not None
    text = " Each model was refitted without each fold, and predicted that fold."
    if context.settings.columns.cluster and not validation.by:
        text += " Each cluster lay within one fold."
    text += " A cross-validated value pools the out-of-fold predictions of all folds"
    text += ", and is the mean over the repeats." if validation.repeat_count > 1 else "."
    if context.find_entry("validation_variance_factor"):
        text += " Where it spans folds, its variance was increased, as they share training data."
    return text + " Optimism is the apparent value minus the cross-validated one."


def describe_internal_validation(context: RenderContext) -> Phrase:
    """Describe the internal validation for the methods text, in sentences that end in a space."""
    validation = context.settings.internal_validation
    if validation is None:
        return []
    context = replace(context, dataset="training")
    is_bootstrap = validation.method == "bootstrap"
    predictions = "apparent performance" if is_bootstrap else "the out-of-fold predictions"
    return concatenate_phrases(
        ["Apparent performance is that of a final model on the data that it was fitted to."],
        describe_validation_counts(context),
        [_describe_bootstrap(context) if is_bootstrap else _describe_cross_validation(context)],
        context.fill_template(f" Figures of {{dataset}} show {predictions}. "),
    )
