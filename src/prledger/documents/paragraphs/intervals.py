"""The methods text on confidence intervals and bands."""

from prledger.documents.paragraphs.formula_intervals import describe_formula_intervals
from prledger.figures.context import RenderContext
from prledger.ledger.phrases import Phrase, build_dataset_phrase, join_phrases
from prledger.ledger.schema import Entry
from prledger.ledger.terminology import capitalize_phrase
from prledger.metrics.registry import DEFAULT_METRICS, METRICS


def _list_robust_datasets(context: RenderContext) -> list[str]:
    """Return the data sets whose weights or clusters rule out the textbook variances."""
    config = context.settings
    return [
        dataset
        for dataset in config.evaluated_datasets
        if config.columns.cluster or config.is_weighted(dataset)
    ]


def _describe_by_design(context: RenderContext, plain: Phrase, robust: Phrase) -> Phrase:
    """Return the sentence that applies: `plain`, `robust`, or each for its own data sets.

    Both start in lower case, and have no full stop.
    """
    datasets, robust_datasets = context.settings.evaluated_datasets, _list_robust_datasets(context)
    if len(robust_datasets) in (0, len(datasets)):
        return [*capitalize_phrase(robust if robust_datasets else plain), ". "]
    phrase: Phrase = []
    for clause, is_robust in ((plain, False), (robust, True)):
        names = join_phrases(
            build_dataset_phrase(context.ledger, dataset)
            for dataset in datasets
            if (dataset in robust_datasets) == is_robust
        )
        phrase += ["In ", *names, ", ", *clause, ". "]
    return phrase


def _describe_bootstrap(context: RenderContext, replicate_count: Entry) -> Phrase:
    has_differences = len(context.settings.models) > 1
    subject = (
        "AP, {terms.auroc} and their differences" if has_differences else "AP and {terms.auroc}"
    )
    units = "whole clusters" if context.settings.columns.cluster else context.terms.rows
    return [
        *context.fill_template(f"Those for {subject} are percentiles of "),
        replicate_count,
        f" bootstrap replicates of {units}, unstratified",
        " and shared across models. " if has_differences else ". ",
    ]


def _describe_interval_method(context: RenderContext) -> Phrase:
    config = context.settings
    replicate_count = context.ledger.find_entry("bootstrap_replicates", None)
    if replicate_count and config.intervals.method == "bootstrap":
        return _describe_bootstrap(context, replicate_count)
    unit = "cluster" if config.columns.cluster else context.terms.row
    scale = "each on the logit scale with a t quantile"
    phrase = _describe_by_design(
        context,
        context.fill_template(
            "those for AP use the jackknife and those for the {terms.auroc} use DeLong's "
            f"variance, {scale}"
        ),
        context.fill_template(
            "those for AP and the {terms.auroc} use a robust variance, from the influence of "
            f"each {unit} on the estimate, {scale}"
        ),
    )
    if len(config.models) > 1:
        phrase.append(
            f"Differences between models are paired by {context.terms.row}. Their p-values are "
            "unadjusted unless they are marked as having Holm's adjustment for the number of "
            "comparisons. "
        )
    if len(config.models) > 2 and context.plan.ranked_dataset not in (None, "training"):
        phrase.append(
            "In the ranking, each model is compared with the leader, and the adjustment is for "
            "all pairs of models, because the leader was chosen from the same data. "
        )
    return phrase


def _describe_other_rank_intervals(context: RenderContext) -> Phrase:
    """Describe the intervals of the selected rank metrics other than AP and AUROC."""
    labels = [
        context.name_metric(metric)
        for metric in context.settings.list_compared_metrics()
        if metric.measure not in DEFAULT_METRICS and not METRICS[metric.measure].requirements
    ]
    if not labels:
        return []
    is_bootstrap = context.settings.intervals.method == "bootstrap"
    basis = (
        "the same replicates"
        if is_bootstrap
        else f"the variance of the {context.terms.rows}' influences"
    )
    return ["Intervals for ", *join_phrases(labels), f" use {basis}. "]


def _describe_bands(context: RenderContext) -> Phrase:
    replicate_count = context.ledger.find_entry("bootstrap_replicates", None)
    if not replicate_count or not context.plan.draws_bands:
        return []
    opening = "Bands on the curves are pointwise percentiles of "
    phrase: Phrase = [opening, replicate_count, " bootstrap replicates. "]
    phrase += [
        f"With {noun}, each limit of a band is the mean of the {noun}' own pointwise limits. "
        for noun in ("repeats", "imputations")
        if (f"n_{noun}", None) in context.ledger.measures
    ]
    return phrase


def describe_intervals(context: RenderContext) -> Phrase:
    """State the method of each kind of interval that the run reports."""
    columns, rows = context.settings.columns, context.terms.rows
    phrase = context.fill_template("Estimates have {level}% confidence intervals. ")
    phrase += [*_describe_interval_method(context), *_describe_other_rank_intervals(context)]
    phrase += _describe_bands(context)
    phrase += _describe_by_design(
        context,
        ["proportions have Wilson intervals"],
        ["proportions have score intervals at the sample size that a robust variance implies"],
    )
    phrase += describe_formula_intervals(context)
    if ("rows_independent", None) in context.ledger.measures:
        phrase.append(
            f"Intervals treat clusters, not {rows}, as the independent units, except where the "
            f"subgroups are the clusters: the interval of one cluster treats its {rows} as "
            "independent, and describes that cluster alone. "
        )
    elif columns.cluster:
        phrase.append(f"All intervals treat clusters, not {rows}, as the independent units. ")
    if context.settings.fold_column:
        phrase.append("The headline values pool the predictions of all cross-validation folds. ")
    if context.ledger.find_entry("fold_variance_factor", context.dataset):
        phrase.append(
            f"Because the folds share training {rows}, the variance of each pooled estimate was "
            "increased, by a fraction of Nadeau and Bengio's correction that falls as the rarer "
            "class grows. "
        )
    return phrase
