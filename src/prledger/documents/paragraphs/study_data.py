"""The methods text on the outcome, weights, censoring, scores and rows."""

from collections.abc import Iterable
from dataclasses import replace

from prledger.documents.paragraphs.follow_up import describe_competing_events, describe_horizon
from prledger.documents.paragraphs.input_coding import describe_classes, describe_transforms
from prledger.figures.context import RenderContext
from prledger.ledger.phrases import NameReference, Phrase, join_phrases, strip_leading_space

NUMBER_WORDS = (
    "no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen",
)  # fmt: skip


def _join_labels(context: RenderContext, models: Iterable[str]) -> Phrase:
    return join_phrases(map(context.name_model, models))


def _quote_name(context: RenderContext, opening: str, name: str | None, ending: str = "") -> Phrase:
    """Return a sentence that quotes a column or class, unless it is simulated or varies by task."""
    if not name or "{task}" in name or context.settings.simulation:
        return []
    return [f"{opening} “", NameReference.from_ledger(context.ledger, "word", name), f"”{ending}. "]


def describe_outcome(context: RenderContext) -> Phrase:
    """Name the outcome column and its classes."""
    config = context.settings
    phrase = _quote_name(context, "The outcome was the column", config.columns.outcome)
    phrase += describe_classes(context)
    if config.one_vs_rest and not config.horizon:
        phrase.append("All other classes together were the negative class. ")
    elif config.one_vs_rest and not config.competing_events:
        phrase.append("Follow-up that ended in any other class before the horizon was censored. ")
    return phrase


def describe_weights(context: RenderContext) -> Phrase:
    """Describe the sampling weights, and each reweighting to a declared prevalence."""
    config = context.settings
    phrase = _quote_name(
        context,
        "Estimates were weighted by the sampling weights in",
        config.columns.weight,
        f"; counts are of {context.terms.rows}, without weights",
    )
    datasets = [*config.evaluated_datasets, *(["training"] if config.fitted_models else [])]
    for dataset in filter(config.get_target_prevalence, dict.fromkeys(datasets)):
        dataset_context = replace(context, dataset=dataset)
        value = " of {prevalence}" if dataset_context.find_entry("prevalence") else ""
        phrase += dataset_context.fill_template(
            f"{context.terms.rows.capitalize()} in {{dataset}} were reweighted to a declared "
            f"{{terms.prevalence}}{value}, taken as known. "
        )
    return phrase


def describe_censoring(context: RenderContext) -> Phrase:
    """Describe the horizon, competing events and the censoring weights."""
    horizon, columns = describe_horizon(context), context.settings.columns
    if not horizon:
        return []
    phrase = _quote_name(context, "Follow-up time was the column", columns.time)
    phrase += ["An event counted if it happened", *horizon, ". "]
    phrase += describe_competing_events(context)
    phrase.append(
        f"{context.terms.rows.capitalize()} were weighted by the inverse of the Kaplan–Meier "
        "probability of remaining uncensored, which assumes that censoring is independent of the "
        "outcome and of the predictors. "
    )
    if columns.subgroups or context.settings.fold_column:
        groups = ["subgroup"] if columns.subgroups else []
        groups += ["fold"] if context.settings.fold_column else []
        source = f"its own {context.terms.rows}"
        phrase.append(f"For each {' or '.join(groups)}, that probability came from {source}. ")
    return phrase + context.fill_template(
        "The {terms.auroc} is the time-dependent area under the ROC curve, which compares the "
        "{terms.rows} with the event by then and those without it. "
    )


def describe_scores(context: RenderContext) -> Phrase:
    """Describe how the scores were fitted and rounded, and their direction."""
    config, models = context.settings, context.settings.models
    phrase: Phrase = []
    if config.fitted_models:
        phrase += replace(context, dataset="training").fill_template(
            "Unpenalised logistic regression was fitted on {dataset} only "
            "(n = {n}; {n_positive:positives}) to give "
        )
        phrase += [*_join_labels(context, config.fitted_models), ". "]
    phrase += describe_transforms(context)
    for decimals in dict.fromkeys(model.rounding for model in models.values()):
        labels = _join_labels(context, (key for key in models if models[key].rounding == decimals))
        rounding = "without rounding"
        if decimals is not None:
            rounding = f"to {NUMBER_WORDS[decimals]} {'decimal' if decimals == 1 else 'decimals'}"
        phrase += ["Scores from ", *labels, f" were frozen {rounding} before any analysis. "]
    if config.internal_validation and config.internal_validation.method == "cross_validation":
        phrase.append("Out-of-fold risks were frozen separately, by default to twelve decimals. ")
    if reversed_models := [key for key in models if models[key].direction == "lower"]:
        phrase += [
            "Lower scores meant positive for ",
            *_join_labels(context, reversed_models),
            ". ",
        ]
    return phrase


def describe_rows(context: RenderContext) -> Phrase:
    """Describe the dropped rows, and the declared overlap between data sets."""
    config = context.settings
    phrase: Phrase = []
    for dataset in dict.fromkeys([*config.evaluated_datasets, "training"]):
        if sentence := replace(context, dataset=dataset).describe_dropped_rows():
            phrase += [*strip_leading_space(sentence), " "]
            if len(config.models) > 1:
                phrase.append(f"All models lack the same {context.terms.rows}. ")
    if config.overlap.ids_restart:
        phrase.append(
            "Ids were declared to restart in each file, so shared subjects were not sought. "
        )
    if config.overlap.clusters_recur:
        phrase.append("Clusters were declared to recur across data sets. ")
    return phrase
