"""`{task}`, `{model}`, `{repeat}` and `{fold}` in file and column names. Other braces are text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

AXES = ("task", "model", "repeat")
REPEAT_PLACEHOLDER = "{repeat}"
PLACEHOLDER = re.compile(r"\{(task|model|repeat|fold)\}")
OPEN_PLACEHOLDER = re.compile(r"\{(repeat|fold)\}")  # their values are not listed in the config
DERIVED_FOLD_COLUMN = "{fold}"  # holds the folds that are not a column of their own in the source

PlaceholderValues = dict[str, str]  # a value for each of some axes


def find_placeholders(*templates: str | None) -> set[str]:
    """Return the axes that occur as placeholders in any of `templates`."""
    return {axis for template in templates for axis in PLACEHOLDER.findall(template or "")}


def fill_placeholders(template: str, values: Mapping[str, str]) -> str:
    """Substitute `values` into `template`, leaving any other placeholder unchanged."""
    return PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)


def iter_bindings(
    template: str, levels: Mapping[str, Sequence[str]]
) -> Iterator[PlaceholderValues]:
    """Yield every combination of `levels` for the placeholders that `template` contains."""
    axes = [axis for axis in levels if axis in find_placeholders(template)]
    for values in product(*(levels[axis] for axis in axes)):
        yield dict(zip(axes, values, strict=True))


def match_placeholders(template: str, names: Iterable[str]) -> dict[str, PlaceholderValues]:
    """Map each of `names` that `template` matches to its values of `{repeat}` and `{fold}`.

    If a placeholder matches a number, it matches only numbers: beside numbered repeats or folds,
    a name such as "mean" or "all" is a summary.
    """
    pattern = ""
    for index, part in enumerate(OPEN_PLACEHOLDER.split(template)):
        if index % 2 == 0:
            pattern += re.escape(part)
        else:
            pattern += f"(?P={part})" if f"(?P<{part}>" in pattern else f"(?P<{part}>[^/]+)"
    expression = re.compile(pattern)
    matches = {name: match.groupdict() for name in names if (match := expression.fullmatch(name))}
    for axis in expression.groupindex:
        numbered = {name: values for name, values in matches.items() if values[axis].isdecimal()}
        matches = numbered or matches
    return matches


def match_repeats(template: str, names: Iterable[str]) -> dict[str, str]:
    """Map each value of `{repeat}` to the name that `template` matches with it."""
    return {values["repeat"]: name for name, values in match_placeholders(template, names).items()}
