"""The methods text on multiply imputed data."""

from dataclasses import replace

from prledger.figures.context import RenderContext
from prledger.ledger.phrases import Phrase


def describe_imputations(context: RenderContext) -> Phrase:
    """State which data sets have imputations, and how their results were pooled."""
    phrase: Phrase = []
    for dataset in context.ledger.datasets:
        if (results := replace(context, dataset=dataset)).has_imputations:
            phrase += results.fill_template(
                "The analysis of {dataset} was run in each of {n_imputations:imputations}. "
            )
    if not phrase:
        return []
    phrase.append(
        "Estimates and variances were pooled by Rubin's rules, with Barnard and Rubin's degrees "
        "of freedom, on the scale of each interval, such as the logit. Differences and proportions "
        "were pooled untransformed, and the intervals of proportions were widened by the variance "
        "between imputations. Counts, thresholds and curves are means over the imputations, which "
        "do not add to the sample size. "
    )
    return phrase
