"""Propose the options that a user's files need. The user confirms them by running the command."""

from dataclasses import replace

import numpy as np

from prledger.data.pooling import matches_name_pattern
from prledger.errors import InputError, format_examples, quote_value
from prledger.io.shell import join_arguments
from prledger.scaffold.class_scores import ClassScores, find_class_scores, select_positive_scores
from prledger.scaffold.columns import TIME_WORDS, list_score_columns, propose_outcome_and_scores
from prledger.scaffold.options import UNKNOWN_COLUMN, UNKNOWN_LABEL, UNKNOWN_VALUE, InitOptions
from prledger.scaffold.patterns import infer_repeat_file_pattern
from prledger.scaffold.resampling import choose_file_placeholder
from prledger.scaffold.roles import find_id_columns, propose_held_out_rows, propose_roles
from prledger.scaffold.survey import Survey, survey_files
from prledger.scaffold.validation import validate_options


def describe_survey(options: InitOptions, survey: Survey) -> list[str]:
    """Return lines that list the tasks, models and repeats, and any unused follow-up time."""
    lines = []
    for role in ("task", "model", "repeat"):
        is_shared_column = role == "repeat" and options.fold and options.fold == options.repeat
        if not is_shared_column and (names := survey.list_role_values(options, role)):
            noun = role if len(names) == 1 else f"{role}s"
            lines.append(f"Found {len(names)} {noun}: {format_examples(names, 20)}.")
    time_names = [
        name
        for name in survey.columns
        if matches_name_pattern(name, TIME_WORDS) and name not in options.referenced_columns
    ]
    if time_names and not options.time:
        lines.append(
            f"If {quote_value(time_names[0])} is the follow-up time, censored rows count as "
            "negative unless you give it as --time, with --horizon."
        )
    return lines


def _propose_file_pattern(options: InitOptions, survey: Survey) -> InitOptions:
    """Replace files that differ by a number with a pattern of repeats or folds."""
    if len(options.predictions) < 2 or not (
        pattern := infer_repeat_file_pattern(options.predictions)
    ):
        return options
    pattern = choose_file_placeholder(pattern, options, survey.match_files(pattern))
    return replace(options, predictions=[pattern])


def _propose_ids(proposal: InitOptions, survey: Survey, *, has_changes: bool) -> InitOptions:
    """Add --id if rows must be paired. For tasks and folds it is optional, so never alone."""
    file_keys = {
        tuple(value for role, value in values.items() if role != "fold")
        for values in survey.files.values()
    }
    needs_ids = proposal.labels or len(file_keys) > 1 or proposal.model or proposal.repeat
    accepts_ids = has_changes and (
        proposal.task or proposal.fold or proposal.imputation or len(survey.files) > 1
    )
    if proposal.id or proposal.join or not (needs_ids or accepts_ids):
        return proposal
    id_columns = find_id_columns(proposal, survey, are_required=bool(needs_ids))
    return replace(proposal, id=[UNKNOWN_COLUMN] if needs_ids and not id_columns else id_columns)


def _apply_conditions(proposal: InitOptions, previous: InitOptions, survey: Survey) -> Survey:
    """Return the survey of the rows that `proposal` keeps, if it adds conditions to `previous`."""
    if proposal.where == previous.where or proposal.has_unknown_condition:
        return survey
    return replace(survey_files(replace(previous, where=proposal.where)), files=survey.files)


def _propose_layout(
    options: InitOptions, proposal: InitOptions, survey: Survey
) -> tuple[InitOptions, Survey, list[str]]:
    """Add the files' pattern, roles and ids. Return them, the matching survey, and notes."""
    notes = []
    full_survey, declared_names = survey, set(proposal.referenced_columns)
    proposal = propose_held_out_rows(proposal, survey)
    survey = _apply_conditions(proposal, options, survey)
    proposal = _propose_file_pattern(proposal, survey)
    if proposal.predictions != options.predictions:
        survey = survey.match_files(proposal.predictions[0])
        noun = "folds" if "{fold}" in proposal.predictions[0].as_posix() else "repeats"
        notes.append(f"The files are numbered like {noun}. If each is a model, write {{model}}.")
    condition_count = len(proposal.where)
    for table, source in survey.list_tables():
        proposal = propose_roles(proposal, survey, table, source)
    if len(proposal.where) > condition_count:
        survey = _apply_conditions(proposal, options, survey)
        notes.append(
            "--where keeps the first of several settings. Replace it by the one you chose."
        )
    notes += [
        f"The rows fall into {len(levels)} sets by {quote_value(name)} "
        f"({format_examples(levels, 10)}), which are not pooled unless you name that column with "
        "--pool."
        for name in dict.fromkeys(proposal.referenced_columns)
        if name not in (*declared_names, *proposal.cluster)
        and (levels := full_survey.list_levels(name))
    ]
    if proposal.cluster != options.cluster:
        notes.append(
            f"The values of {quote_value(proposal.cluster[0])} recur with the same outcome, so "
            "its rows are not independent. If they are, name it with --pool in place of --cluster."
        )
    proposal = _propose_ids(proposal, survey, has_changes=proposal != options)
    if not options.id and proposal.id == [UNKNOWN_COLUMN]:
        notes.append(
            "Rows are matched on --id, and no column looks like one. If you know that they "
            "come in the same order throughout, give --join position in its place."
        )
    return proposal, survey, notes


def _list_labels_by_frequency(options: InitOptions, survey: Survey) -> list[str]:
    """List the outcome's labels in the first file, ending with the rarest."""
    outcome = survey.columns.get(options.outcome or "")
    if outcome is None:
        return []
    row_counts = np.bincount(outcome.codes[outcome.codes >= 0])
    return [outcome.names[code] for code in np.argsort(-row_counts, kind="stable")]


def _list_alternatives(
    proposal: InitOptions, survey: Survey, pairs: list[ClassScores]
) -> list[InitOptions]:
    """Return `proposal`, or one for each label if the score depends on the positive class."""
    labels = _list_labels_by_frequency(proposal, survey)
    if proposal.positive != [UNKNOWN_LABEL] or len(labels) != 2 or not pairs:
        return [select_positive_scores(proposal, survey, pairs)]
    return [
        select_positive_scores(replace(proposal, positive=[label]), survey, pairs)
        for label in labels
    ]


def _validate_proposal(proposal: InitOptions, survey: Survey) -> None:
    """Validate `proposal`, with the rarest label in place of LABEL."""
    if proposal.positive == [UNKNOWN_LABEL]:
        proposal = replace(proposal, positive=_list_labels_by_frequency(proposal, survey)[-1:])
    validate_options(proposal, survey)


def _format_commands(proposals: list[InitOptions], survey: Survey) -> list[str]:
    """Return lines that end with the commands, or with the reason why a run would reject them."""
    proposal, lines = proposals[-1], []
    if proposal.positive == [UNKNOWN_LABEL]:
        classes = " or ".join(survey.list_levels(proposal.outcome or "")[:10])
        lines.append(f"For {UNKNOWN_LABEL}, choose the positive class: {classes}.")
    if UNKNOWN_COLUMN in proposal.referenced_columns or proposal.has_unknown_condition:
        return [
            *lines,
            f"Nothing was written. Replace each {UNKNOWN_COLUMN} or {UNKNOWN_VALUE}, then run:",
            *(f"  {alternative.format_command()}" for alternative in proposals),
        ]
    try:
        for alternative in proposals:
            _validate_proposal(alternative, survey)
    except InputError as error:
        paths = map(str, proposal.predictions)
        arguments = join_arguments(["--predictions", *paths, *proposal.list_optional_arguments()])
        return [*lines, f"Nothing was written. With {arguments}, a run would stop:", str(error)]
    subject = "this command" if len(proposals) == 1 else "the command for your positive class"
    lines.append(f"Nothing was written. Check {subject}, then run it:")
    return [*lines, *(f"  {alternative.format_command()}" for alternative in proposals)]


def _describe_columns(survey: Survey, pairs: list[ClassScores]) -> list[str]:
    lines = ["The columns are:"]
    lines += [
        f"  {name}: {len(column.names)} distinct values, such as "
        f"{format_examples(column.names[:3])}"
        for name, column in (survey.label_table | survey.prediction_tables[0]).items()
    ]
    return lines + [
        f"{' and '.join(map(quote_value, pair.columns))} are one model's "
        f"{'logits' if pair.are_logits else 'probabilities'} of two classes. Its score is the "
        "positive class's column."
        for pair in pairs
    ]


def require_complete_options(options: InitOptions, survey: Survey) -> None:
    """Raise InputError with a proposed command, unless `options` has all that the files need."""
    proposal = propose_outcome_and_scores(options, survey)
    labels = survey.list_levels(proposal.outcome or "")
    pairs = []
    if len(labels) == 2 and not proposal.has_class_tasks:
        pairs = find_class_scores(survey.columns, list_score_columns(proposal, survey), labels)
    proposal, survey, notes = _propose_layout(options, proposal, survey)
    proposals = _list_alternatives(proposal, survey, pairs)
    if proposal.model and not options.score_columns:
        proposals = [alternative.keep_first_score() for alternative in proposals]
    if proposals != [options]:
        lines = [*_describe_columns(survey, pairs), *describe_survey(proposal, survey), *notes]
        raise InputError("\n".join([*lines, *_format_commands(proposals, survey)]))
