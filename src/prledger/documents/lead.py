"""The report's lead paragraph: which model leads on the headline metric, and by what margin."""

from collections.abc import Sequence
from dataclasses import replace

from prledger.figures.context import RenderContext
from prledger.figures.model_order import find_leader_difference, rank_models
from prledger.ledger.display import WITHHELD
from prledger.ledger.measures import get_metric_key_fields
from prledger.ledger.phrases import Phrase, concatenate_phrases, join_phrases, strip_leading_space
from prledger.ledger.ranking import RANK, get_best_direction
from prledger.ledger.schema import Entry, Ledger
from prledger.ledger.validation_labels import VALIDATED

SUPERLATIVES = {"max": "highest", "min": "lowest"}
MAX_CALIBRATED_MODELS = 3  # in the lead; the table has every model


def _describe_conclusion(ledger: Ledger, difference: Entry, rival_count: int) -> str:
    """State whether the interval of the leader's `difference` establishes a lead."""
    low, high = (ledger.find_part(difference, part) for part in ("low", "high"))
    if not low or not high or low.value is None or high.value is None:
        return " It has no interval, so no lead is established."
    if low.value <= 0 <= high.value:
        return " The interval includes zero, so no lead is established."
    if rival_count > 1:
        return " The interval excludes zero, but does not allow for picking the best of several."
    return " The interval excludes zero."


def _describe_adjusted_test(context: RenderContext, rivals: Sequence[str]) -> Phrase:
    """State the runner-up's adjusted p-value, and over which of `rivals` a lead is established.

    The result is empty if the runner-up's difference from the leader has no p-value.
    """
    p_values = {
        rival: entry
        for rival in rivals
        if (difference := find_leader_difference(context, rival))
        and (entry := context.ledger.find_part(difference, "p_holm"))
        and entry.value is not None
    }
    if (p_value := p_values.get(rivals[0])) is None:
        return []
    alpha = round(1 - context.settings.intervals.level, 12)
    undecided_rivals = [
        rival for rival in rivals if rival not in p_values or (p_values[rival].value or 0) >= alpha
    ]
    phrase: Phrase = ["; Holm p " if p_value.display.startswith("<") else "; Holm p = ", p_value]
    phrase.append(". After adjustment for all pairs of models, ")
    if not undecided_rivals:
        return [*phrase, "the lead over every other ranked model is established."]
    if undecided_rivals[0] == rivals[0]:
        return [*phrase, "no lead is established over the next best model."]
    labels = join_phrases(map(context.name_model, undecided_rivals))
    return [*phrase, "no lead is established over ", *labels, "."]


def _describe_margin(
    context: RenderContext, name: Phrase, ranked_entries: Sequence[Entry]
) -> Phrase:
    """State the difference between the leader and the best model that it was compared with."""
    leader, *rivals = (str(entry.about.model) for entry in ranked_entries)
    uses_ranking = len(context.models) > 2 and context.find_entry(RANK, leader) is not None
    for rival in rivals:
        for model, baseline in ((leader, rival), (rival, leader)):
            key = ranked_entries[0].about.with_fields(model=model, baseline=baseline)
            difference = context.ledger.by_key.get(key.with_fields(all_pairs=uses_ranking))
            if difference is None:
                continue
            subject = "next best"
            if rival != rivals[0]:
                subject = "runner-up was not compared with it; the best model that was compared"
            phrase: Phrase = [f" The {subject} was ", *context.name_model(rival), "."]
            phrase += [" The paired difference in ", *name, ", "]
            phrase += [context.get_label(model), " minus ", context.get_label(baseline), ", was "]
            phrase += context.describe_estimate(difference)
            if uses_ranking and (test := _describe_adjusted_test(context, rivals)):
                return phrase + test
            return [*phrase, ".", _describe_conclusion(context.ledger, difference, len(rivals))]
    return []


def _describe_ranking(context: RenderContext, name: Phrase, entries: Sequence[Entry]) -> Phrase:
    """State which of the defined `entries` is best or, if no direction is better, all of them."""
    direction = get_best_direction(entries[0].about.measure)
    if direction is None or len(entries) == 1:
        values = strip_leading_space(context.describe_entries(["the ", *name], entries))
        reason = " Neither a higher nor a lower value is always better, so no model is ranked."
        return [*values, reason] if len(entries) > 1 else values
    ranks = {ranked_model.model: ranked_model.rank or 0 for ranked_model in rank_models(context)}
    ranked_entries = sorted(entries, key=lambda entry: ranks[str(entry.about.model)])
    best = ranked_entries[0]
    phrase: Phrase = ["In ", *context.dataset_phrase, ", "]
    phrase += context.name_model(str(best.about.model))
    verb = "shared" if list(ranks.values()).count(1) > 1 else "had"
    phrase += [f" {verb} the {SUPERLATIVES[direction]} ", *name, ", "]
    phrase += [*context.describe_estimate(best), "."]
    return [*phrase, *_describe_margin(context, name, ranked_entries)]


def _describe_models_without_value(context: RenderContext, entries: Sequence[Entry]) -> Phrase:
    """Name the models whose entry is withheld or undefined, since one of them may be the best."""
    phrase: Phrase = []
    for cause, is_withheld in (("withheld from this public release", True), ("undefined", False)):
        labels: list[Phrase] = [
            [context.get_label(str(entry.about.model))]
            for entry in entries
            if entry.value is None and (entry.display == WITHHELD) == is_withheld
        ]
        if labels:
            phrase += [f" Not compared, as the value is {cause}: ", *join_phrases(labels), "."]
    return phrase


def _describe_calibration(context: RenderContext, entries: Sequence[Entry]) -> Phrase:
    """State the calibration of the risk models that are highest in `entries`, if the plan asks.

    For the training set, `context` selects the validated values. Tasks have no common calibration.
    """
    if not context.plan.leads_with_calibration:
        return []
    if not context.risk_models:
        return [" Calibration was not assessed, as no scores are declared to be probabilities."]
    ranked_entries = sorted(entries, key=lambda entry: -(entry.value or 0))
    ranked_models = (str(entry.about.model) for entry in ranked_entries)
    models = [model for model in ranked_models if context.find_entry("calibration_slope", model)]
    return [
        part
        for name in ("intercept", "slope")
        for part in context.describe_measure(
            f"the calibration {name}", f"calibration_{name}", models[:MAX_CALIBRATED_MODELS]
        )
    ]


def describe_lead(context: RenderContext) -> Phrase:
    """State which model has the best value of the headline metric, and by what margin."""
    metric, suffix = context.plan.headline_metric, "_macro" if context.spans_tasks else ""
    name, key_fields = context.name_metric(metric, suffix), get_metric_key_fields(metric, suffix)
    if context.is_training:  # apparent values favour the model with the most terms
        context, name = replace(context, variant=VALIDATED), context.label_name(name, VALIDATED)
    entries = [
        entry
        for model in context.models
        if (entry := context.find_entry(model=model, **key_fields))
    ]
    if defined_entries := [entry for entry in entries if entry.value is not None]:
        return concatenate_phrases(
            _describe_ranking(context, name, defined_entries),
            _describe_models_without_value(context, entries),
            _describe_calibration(context.omit_dataset_name(), defined_entries),
        )
    opening: Phrase = ["In ", *context.dataset_phrase, ", "]
    if any(entry.display == WITHHELD for entry in entries):
        return concatenate_phrases(
            opening, ["the "], name, [" is withheld from this public release."]
        )
    return concatenate_phrases(opening, ["no model has a defined "], name, ["."])
