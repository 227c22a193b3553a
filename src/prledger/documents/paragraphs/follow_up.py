"""The sentences that describe the horizon, competing events and censoring."""

from prledger.documents.paragraphs.input_coding import quote_labels
from prledger.figures.context import RenderContext
from prledger.ledger.phrases import NameReference, Phrase


def describe_horizon(context: RenderContext) -> Phrase:
    """Return " by the horizon of 5 years", or nothing if there is no horizon."""
    horizon, unit = context.ledger.find_entry("horizon", None), context.settings.horizon_unit
    if not horizon:
        return []
    phrase: Phrase = [" by the horizon of ", horizon]
    return (
        [*phrase, " ", NameReference.from_ledger(context.ledger, "word", unit)] if unit else phrase
    )


def describe_competing_events(context: RenderContext) -> Phrase:
    """State which statuses were competing events, and how the risk was estimated."""
    config = context.settings
    if not config.competing_events:
        return ["No competing event was declared. "]
    return [
        "Follow-up that ended in ",
        *quote_labels(context, config.competing_events),
        " by the horizon was a competing event",
        ", except in the task that predicted it" if len(config.positive_labels_by_task) > 1 else "",
        f". Such {context.terms.rows} were negative and not censored, so the observed risk was the "
        "Aalen–Johansen estimate of the cumulative incidence. ",
    ]
