"""Select the terminology of a run: that of its `terms`, adapted to its horizon and its rows."""

from dataclasses import replace

from prledger.config.settings import Settings
from prledger.ledger.phrases import NameReference, Phrase
from prledger.ledger.schema import Ledger
from prledger.ledger.terminology import TERMINOLOGIES, Terminology


def select_terminology(settings: Settings, ledger: Ledger, name: str | None = None) -> Terminology:
    """Return the terminology of a run. If `name` is set, it replaces the config's `terms`.

    The horizon reads "at 5 years" and "5-year risk" with a calendar or clock unit, "at 6 cycles"
    and "risk by 6 cycles" with another unit, and "at time 5" and "risk by time 5" with none.
    """
    terms = TERMINOLOGIES[name or settings.terms]
    if not settings.has_row_per_subject:
        terms = replace(terms, row=Terminology.row)
    horizon = ledger.find_entry("horizon", None)
    if horizon is None:
        return terms
    time: Phrase = ["time ", horizon]
    if settings.horizon_unit:
        time = [horizon, " ", NameReference.from_ledger(ledger, "word", settings.horizon_unit)]
    risk: Phrase = ["risk by ", *time]
    if settings.calendar_unit:
        unit = NameReference.from_ledger(ledger, "word", settings.calendar_unit)
        risk = [horizon, "-", unit, " risk"]
    return replace(terms, auroc="AUC", prevalence="risk", horizon=time, horizon_risk=risk)
