"""The terms that a fitted model reports, relative to the config's reference levels."""

from collections.abc import Mapping
from dataclasses import dataclass

from prledger.config.project import Config
from prledger.data.categories import normalize_level
from prledger.errors import InputError, format_examples, quote_value, suggest_nearest

INTERCEPT = "intercept"
# The parts that follow a term in the ids of its coefficient and of its odds ratio.
COEFFICIENT_PARTS, ODDS_RATIO_PARTS = ("se", "p"), ("low", "high")


@dataclass(frozen=True)
class ReportedTerm:
    """A row of a model's table.

    Attributes
    ----------
    name
        The term in ledger ids, such as "age" or "sex=male".
    feature
        Its feature, or None for the intercept.
    contrast
        The multiplier of each stored coefficient in its own. It is empty for a reference level.
    """

    name: str
    feature: str | None
    contrast: dict[str, int]


def get_level_label(config: Config, feature: str, level: str) -> str:
    """Return the name that the `levels` setting gives to a level, or else `level` itself."""
    setting, key = config.levels.get(feature), normalize_level(level, config.letter_case)
    labels = setting if isinstance(setting, dict) else {}
    matches = (labels[name] for name in labels if normalize_level(name, config.letter_case) == key)
    return next(matches, level)


def resolve_reference_levels(
    config: Config, model: str, levels: Mapping[str, list[str]]
) -> dict[str, str]:
    """Return the reference level of each categorical feature of `model`, by default its first.

    Raises InputError if `reference_levels` names a numeric feature or no single level.
    """
    settings = config.models[model]
    references = {name: levels[name][0] for name in settings.features if name in levels}
    for feature, label in settings.reference_levels.items():
        location = f"config.yaml, models.{model}.reference_levels.{feature}"
        if feature not in levels:
            raise InputError(
                f"{location}: the column {quote_value(feature)} is numeric, so it has no levels.\n"
                "Remove this entry, or write the column's categories as words."
            )
        key, names = normalize_level(label, config.letter_case), levels[feature]
        matches = [name for name in names if normalize_level(name, config.letter_case) == key]
        matches = matches or [
            name
            for name in names
            if normalize_level(get_level_label(config, feature, name), config.letter_case) == key
        ]
        if len(matches) != 1:
            cause = "names several levels" if matches else "is not a level of the training set"
            raise InputError(
                f"{location}: {quote_value(label)} {cause}.{suggest_nearest(label, names)}\n"
                f"The levels are {format_examples(names, 20)}."
            )
        references[feature] = matches[0]
    return references


def _validate_term_names(model: str, terms: list[ReportedTerm]) -> None:
    """Raise InputError if the id of one term would also be that of a part of another."""
    features = {term.name: term.feature for term in terms if term.contrast}
    for name, feature in features.items():
        for part in (*COEFFICIENT_PARTS, *(ODDS_RATIO_PARTS if feature else ())):
            if (other_name := f"{name}_{part}") in features:
                entry_id = f"{model}_{'coef' if part in COEFFICIENT_PARTS else 'or'}_{other_name}"
                raise InputError(
                    f"config.yaml, models.{model}.features: the terms {quote_value(name)} and "
                    f"{quote_value(other_name)} would both have a number with the id "
                    f"{quote_value(entry_id)}.\nIn the data, rename that column or level of "
                    f'{quote_value(str(features[other_name]))}, so that it lacks the "_{part}".'
                )


def list_reported_terms(
    config: Config, model: str, levels: Mapping[str, list[str]], *, has_parts: bool = True
) -> list[ReportedTerm]:
    """Return the intercept and then each feature's terms, with its reference level first.

    The stored coefficients are relative to each feature's first level, so that predictions are
    the same for every choice of reference. With `has_parts`, the terms get standard errors and
    odds ratios, and InputError is raised if their ids would collide.
    """
    references = resolve_reference_levels(config, model, levels)
    intercept_contrast, terms = {INTERCEPT: 1}, []
    for feature in config.models[model].features:
        if feature not in references:
            terms.append(ReportedTerm(feature, feature, {feature: 1}))
            continue
        first_name, *other_names = (f"{feature}={level}" for level in levels[feature])
        reference_name = f"{feature}={references[feature]}"
        offset = {} if reference_name == first_name else {reference_name: -1}
        intercept_contrast |= dict.fromkeys(offset, 1)
        terms.append(ReportedTerm(reference_name, feature, {}))
        terms += [
            ReportedTerm(name, feature, offset | ({} if name == first_name else {name: 1}))
            for name in (first_name, *other_names)
            if name != reference_name
        ]
    terms.insert(0, ReportedTerm(INTERCEPT, None, intercept_contrast))
    if has_parts:
        _validate_term_names(model, terms)
    return terms
