"""The table and the equation of each fitted model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from prledger.documents.pages import GRID_STYLE, REFERENCE_LABEL, Row
from prledger.documents.paragraphs.fitted_models import describe_standard_errors
from prledger.figures.context import RenderContext
from prledger.fit.terms import INTERCEPT
from prledger.ledger.display import WITHHELD
from prledger.ledger.phrases import NameReference, Phrase, concatenate_phrases
from prledger.ledger.rounding import MAX_ROUNDED_DECIMALS, round_entry
from prledger.ledger.schema import Entry

EQUATION_DIGITS = 6  # significant, for an intercept below 10
NO_VALUE = "–"


def _get_term_label(context: RenderContext, entry: Entry) -> NameReference:
    return NameReference.from_ledger(context.ledger, "term", entry.about.term)


def _build_term_row(context: RenderContext, entry: Entry, column_count: int) -> Row:
    """Return the row of a coefficient or of a reference level."""
    ledger = context.ledger
    cells: list[Phrase] = [[REFERENCE_LABEL], [NO_VALUE], [REFERENCE_LABEL], [NO_VALUE]]
    if entry.about.measure == "coef":
        odds_ratio = ledger.by_key.get(entry.about.with_fields(measure="or"))
        cells = [
            [entry],
            [ledger.find_part(entry, "se") or NO_VALUE],
            context.describe_with_limits(odds_ratio) if odds_ratio else [NO_VALUE],
            [ledger.find_part(entry, "p") or NO_VALUE],
        ]
    return Row("row", [[_get_term_label(context, entry)], *cells[: column_count - 1]])


def _round_coefficient(entry: Entry, digits: int) -> Entry:
    """Return a coefficient with `digits` significant digits."""
    decimals = digits - 1 - math.floor(math.log10(abs(entry.value or 1)))
    return round_entry(entry, min(max(decimals, 0), MAX_ROUNDED_DECIMALS))


def _describe_equation(context: RenderContext, model: str, entries: Sequence[Entry]) -> Phrase:
    """State the linear predictor, and how it gives the risk.

    A large intercept cancels large terms, so each further digit of it adds one to every term.
    """
    coefficients = [entry for entry in entries if entry.about.measure == "coef"]
    label = context.get_label(model)
    if any(entry.display == WITHHELD for entry in coefficients):
        return ["The equation of ", label, " is withheld, since it could reveal a small count."]
    is_exact = not context.settings.is_public_release
    if is_exact:
        magnitude = math.floor(math.log10(max(abs(coefficients[0].value or 0), 1)))
        coefficients = [_round_coefficient(c, EQUATION_DIGITS + magnitude) for c in coefficients]
    phrase: Phrase = ["For ", label, ", logit(risk) = ", coefficients[0]]
    for entry in coefficients[1:]:
        is_indicator = entry.about.term in context.ledger.term_labels
        opening, closing = ("[", "]") if is_indicator else ("", "")
        # Every term keeps its plus, so a pasted copy stays valid if an update changes a sign.
        factor: Phrase = ["(", entry, ")"] if entry.display.startswith("-") else [entry]
        phrase += [" + ", *factor, f" × {opening}"]
        phrase += [_get_term_label(context, entry), closing]
    phrase.append(". The risk is the inverse logit of this sum.")
    if len(coefficients) < len(entries):
        phrase.append(" A term in square brackets is one for that level, and otherwise zero.")
    if not is_exact:
        phrase.append(" For public release, the terms are rounded, so the risk is approximate.")
    return concatenate_phrases(phrase)


def _iter_model_rows(context: RenderContext, model: str) -> Iterator[Row]:
    """Yield the caption, the table and the equation of `model`."""
    entries = [
        entry
        for entry in context.ledger.by_dataset[None]
        if entry.about.measure in ("coef", "reference_level")
        and (entry.about.model, entry.about.part) == (model, None)
    ]
    has_errors = context.ledger.find_entry("coef", None, model=model, term=INTERCEPT, part="se")
    caption = context.fill_template("Logistic regression for {label}", model)
    caption += context.fill_template(", fitted on {dataset} (n = {n}; {n_positive:positives}).")
    yield Row("text", [[*caption, *context.omit_dataset_name().describe_dropped_rows()]], "caption")
    headings = ["Predictor ({label})", "Coefficient"]
    headings += ["SE", "Odds ratio ({level}% CI)", "p"] if has_errors else []
    yield Row("header", [context.fill_template(text, model) for text in headings], GRID_STYLE)
    for entry in entries:
        yield _build_term_row(context, entry, len(headings))
    yield Row("text", [_describe_equation(context, model, entries)])


def build_model_tables(context: RenderContext) -> list[Row]:
    """Return the table and the equation of each fitted model, and then their footnote."""
    context = replace(context, dataset="training")
    models = context.settings.fitted_models
    rows = [row for model in models for row in _iter_model_rows(context, model)]
    footnote = "The stored fit has no standard errors. Fit it again on the training data for them."
    if errors := describe_standard_errors(context):
        footnote = (
            "CI, confidence interval; SE, standard error. Each odds ratio is adjusted for the "
            "other predictors, and is per unit of a numeric predictor or against the reference "
            f"level. {errors}"
        )
    return [*rows, Row("text", [[footnote.strip()]], "quiet")]
