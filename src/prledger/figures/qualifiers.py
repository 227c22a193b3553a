"""Sentences that say what a result rests on: which tasks, which repeats and which rows.

Each function returns sentences that start with a space, or nothing if there is nothing to qualify.
They follow a sentence that names the data set, so they do not name it.
"""

from collections.abc import Sequence

from prledger.figures.lookup import ResultLookup
from prledger.ledger.metric_labels import build_metric_label
from prledger.ledger.phrases import NameReference, Phrase, build_value_phrase, join_phrases

MAX_NAMED_TASKS = 20  # in one sentence; the ledger has every task's reason
MAX_COMPLETE_MODELS = 3  # with full coverage, that a sentence on coverage lists


def _join_task_names(tasks: Sequence[ResultLookup]) -> Phrase:
    names: list[Phrase] = [
        [NameReference.from_ledger(task.ledger, "task", task.task)]
        for task in tasks[:MAX_NAMED_TASKS]
    ]
    if len(tasks) > MAX_NAMED_TASKS:
        names.append(["others that the ledger lists"])
    return join_phrases(names)


def describe_excluded_tasks(results: ResultLookup) -> Phrase:
    """Name the tasks that the macro means leave out."""
    tasks = results.split_by_task() if results.spans_tasks else []
    one_class_cause = "a class is absent" + (
        " in at least one repeat" if results.has_repeats else ""
    )
    tasks_by_cause = {
        one_class_cause: [task for task in tasks if task.lacks_a_class],
        "there are no rows": [task for task in tasks if task.get_value("n_test") == 0],
    }
    phrase: Phrase = []
    for cause, excluded_tasks in tasks_by_cause.items():
        if excluded_tasks:
            names = _join_task_names(excluded_tasks)
            phrase += [f" Left out of the macro means, as {cause}: ", *names, "."]
    for metric in results.settings.list_compared_metrics() if tasks else ():
        omitted_tasks = [
            task for task in tasks if task.find_entry("omitted_from_macro", term=metric.name)
        ]
        if omitted_tasks:
            phrase += [" Left out of every model's macro mean of "]
            phrase += build_metric_label(metric, results.ledger, results.terms)
            phrase += [", as it is undefined for a model: ", *_join_task_names(omitted_tasks), "."]
    return phrase


def describe_withheld_tasks(results: ResultLookup) -> Phrase:
    """Name the tasks that a public release withholds."""
    tasks = [
        task
        for task in (results.split_by_task() if results.spans_tasks else ())
        if task.is_withheld
    ]
    return [" Withheld from this public release: ", *_join_task_names(tasks), "."] if tasks else []


def describe_absent_scores(results: ResultLookup) -> Phrase:
    """Name the tasks that a model has no scores for, and count the repeats of one with fewer."""
    phrase: Phrase = []
    repeat_count = results.get_value("n_repeats", task=None)
    scopes = [results, *results.split_by_task()] if results.spans_tasks else [results]
    for model in results.models:
        label = results.get_label(model)
        if tasks := [scope for scope in scopes if scope.lacks_scores(model)]:
            phrase += [" ", label, " had no scores for ", *_join_task_names(tasks), "."]
        stated_count = repeat_count
        for scope in scopes:
            count = scope.find_entry("n_repeats", model)
            if count is None or count.value in (0, stated_count):
                continue
            phrase += (
                [" "] if scope.task is None else [" In task ", *_join_task_names([scope]), ", "]
            )
            noun = results.terms.inflect_noun("repeats", count.display)
            phrase += [label, " had only ", count, f" {noun}."]
            stated_count = count.value if scope is results else stated_count
    return phrase


def describe_coverage(results: ResultLookup) -> Phrase:
    """State each model's coverage, if any model left a row unscored."""
    if not results.has_partial_coverage:
        return []
    entries = [
        entry for model in results.models if (entry := results.find_entry("coverage", model))
    ]
    if not entries:
        return []
    partial_entries = [entry for entry in entries if entry.value != 1]
    is_abridged = partial_entries and len(entries) - len(partial_entries) > MAX_COMPLETE_MODELS
    coverages = [
        [
            *build_value_phrase(results.ledger, entry),
            " for ",
            *results.name_model(str(entry.about.model)),
        ]
        for entry in (partial_entries if is_abridged else entries)
    ]
    if is_abridged:
        coverages.append(["complete for the other models"])
    opening: Phrase = [" Coverage was "]
    if results.task is not None:
        opening = [" In task ", *_join_task_names([results]), ", coverage was "]
    return [
        *opening,
        *join_phrases(coverages),
        f"; unscored {results.terms.rows} rank last.",
    ]


def describe_centre_intervals(results: ResultLookup) -> Phrase:
    """State the independent units of the subgroup levels that are each one cluster, if any are."""
    if not any(
        results.find_entry("rows_independent", group=group) for group in results.list_groups()
    ):
        return []
    return [
        " Where the subgroups are the clusters, each cluster's interval treats its own "
        f"{results.terms.rows} as independent; the interval of all {results.terms.rows} treats the "
        "clusters as the independent units."
    ]


def describe_pooling(results: ResultLookup) -> Phrase:
    """State the number of imputations over which the results are pooled, if there are any."""
    count = results.ledger.find_entry("n_imputations", results.dataset)
    if count is None:
        return []
    return [" Results are pooled over ", count, " imputations."]


def describe_qualifiers(results: ResultLookup) -> Phrase:
    """State the excluded and withheld tasks, the absent scores, coverage and imputations."""
    return [
        *describe_pooling(results),
        *describe_excluded_tasks(results),
        *describe_withheld_tasks(results),
        *describe_absent_scores(results),
        *describe_coverage(results),
    ]
