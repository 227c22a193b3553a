"""The opening of the report: the study, its leading model, the verdict and the caveats."""

from collections.abc import Iterable, Iterator

from prledger.documents.lead import describe_lead
from prledger.documents.pages import Row
from prledger.documents.paragraphs.follow_up import describe_horizon
from prledger.documents.paragraphs.input_coding import quote_labels
from prledger.documents.paragraphs.internal_validation import describe_validation_counts
from prledger.figures.context import RenderContext
from prledger.figures.qualifiers import (
    describe_absent_scores,
    describe_coverage,
    describe_excluded_tasks,
)
from prledger.ledger.notices import iter_notices
from prledger.ledger.phrases import NameReference, Phrase


def _describe_study(context: RenderContext) -> Phrase:
    """State what the models predict, and the sizes of the test set."""
    config, ledger = context.settings, context.ledger
    outcome = config.columns.outcome
    phrase: Phrase = ["The model predicts " if len(context.models) == 1 else "The models predict "]
    if config.simulation:
        phrase.append("a simulated outcome")
    elif outcome and "{task}" not in outcome:
        phrase += ["“", NameReference.from_ledger(ledger, "word", outcome), "”"]
    else:
        phrase.append("the outcome of each task" if config.tasks else "the outcome")
    if positive_labels := quote_labels(context, config.positive_templates):
        phrase += [" being ", *positive_labels]
    phrase += describe_horizon(context)
    phrase += [". ", *context.describe_sample_sizes("Performance was measured")]
    context = context.omit_dataset_name()
    phrase += [*context.describe_dropped_rows(), *describe_excluded_tasks(context)]
    phrase += describe_absent_scores(context)
    return phrase + (describe_validation_counts(context) if config.internal_validation else [])


def iter_summary_rows(context: RenderContext, ranking_rows: Iterable[Row] = ()) -> Iterator[Row]:
    """Yield the summary, `ranking_rows` and the caveats. `context` is of the primary data set.

    The verdict can be written before the audit, since a run that fails it publishes nothing.
    """
    verdict = "Audit passed. prledger publishes this page only if every check of the run passes."
    if context.settings.is_public_release:
        verdict += " The public bundle has no rows, so a reader cannot recompute its numbers."
    caveats = list(iter_notices(context.ledger, context.settings))
    if context.settings.simulation:
        caveats.insert(0, ["The data is simulated, and says nothing about patients."])
    yield Row("text", [_describe_study(context)], "study")
    yield Row("text", [describe_lead(context) + describe_coverage(context)], "lead")
    yield Row("text", [[verdict, " Read the caveats below." if caveats else ""]], "verdict")
    yield from ranking_rows
    yield Row("heading", [["Caveats"]], "caveats")
    yield from (Row("text", [caveat], "caveat") for caveat in caveats)
    if not caveats:
        yield Row("text", [["None: prledger found nothing in this run to warn of."]])
