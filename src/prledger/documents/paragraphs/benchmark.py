"""The methods text on means over tasks and repeats."""

from prledger.documents.paragraphs.imputations import describe_imputations
from prledger.documents.paragraphs.task_means import describe_sparse_tasks
from prledger.figures.context import RenderContext
from prledger.ledger.phrases import Phrase


def describe_benchmark(context: RenderContext) -> Phrase:
    """Describe the means over tasks and repeats, unscored rows and the baseline model."""
    config = context.settings
    phrase: Phrase = []
    if config.tasks:
        phrase.append(
            "Each task was analysed as a binary problem. Macro values are unweighted means over "
            "the tasks that have both classes, and micro values pool the rows of all tasks. "
        )
    if context.has_repeats:
        phrase += context.fill_template(
            "In {dataset}, each estimate is the mean over {n_repeats:repeats}, which do not add to "
            "the sample size. "
        )
    if any(context.find_entry("n_repeats", model) for model in context.models):
        phrase.append(
            "A model was averaged over the repeats for which it has scores. A difference between "
            "models with different repeats is the difference of their means. "
        )
    if config.tasks or context.has_repeats:
        phrase.append(
            "An interval for a mean covers the sampling of subjects, with each subject's "
            "influences summed over the tasks and repeats that share it"
            + (", and the variation between repeats. " if context.has_repeats else ". ")
        )
    if config.tasks:
        phrase.append(
            "The tasks are taken as fixed. The interval of macro AP is centred on the estimate "
            "less its jackknife bias. "
        )
        phrase += describe_sparse_tasks(context)
    if context.has_repeats:
        phrase.append(
            "For subgroups, calibration and values at a threshold, each limit is instead the mean "
            "of the repeats' own limits, widened by the variation between repeats. "
        )
    phrase += describe_imputations(context)
    if ("coverage", None) in context.ledger.measures:
        phrase.append(f"Unscored {context.terms.rows} were tied below all others of that model. ")
    if config.compare_to:
        phrase += ["Each model was compared with ", *context.name_model(config.compare_to), ". "]
    return phrase
