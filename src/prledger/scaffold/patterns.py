"""Match and infer names of files and columns that contain {task}, {model} or {repeat}."""

import glob
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from prledger.config.placeholders import PLACEHOLDER
from prledger.errors import InputError

# A name that ends in a repeat's number. The group is the text before the number.
REPEAT_NAME = re.compile(
    r"(.*(?:seed|run|rep|repeat|replicate|trial|fold)[\W_]?|)\d+", re.IGNORECASE
)

PlaceholderValues = dict[str, str]


def match_pattern(pattern: str, names: Iterable[str]) -> dict[str, PlaceholderValues]:
    """Map each name that matches `pattern` to the value of each placeholder."""
    expression = ""
    for index, part in enumerate(PLACEHOLDER.split(pattern)):
        if index % 2 == 0:
            expression += re.escape(part)
        else:
            expression += f"(?P={part})" if f"<{part}>" in expression else f"(?P<{part}>.+?)"
    return {name: match.groupdict() for name in names if (match := re.fullmatch(expression, name))}


def _replace_differing_tokens(paths: Sequence[Path]) -> str:
    """Merge paths into a pattern: numbers that differ become {repeat}, and other tokens {model}.

    Return "" if the paths have different numbers of tokens.
    """
    tokenized_paths = [re.findall(r"[^\W\d_]+|\d+|.", path.as_posix()) for path in paths]
    if len(set(map(len, tokenized_paths))) > 1:
        return ""
    pattern = ""
    for tokens in zip(*tokenized_paths, strict=True):
        if len(set(tokens)) == 1:
            pattern += tokens[0]
        else:
            pattern += "{repeat}" if "".join(tokens).isdigit() else "{model}"
    return pattern


def infer_repeat_file_pattern(paths: Sequence[Path]) -> Path | None:
    """Return a pattern for files whose names differ by a number, and perhaps by a model too."""
    pattern = _replace_differing_tokens(paths)
    if pattern.count("{repeat}") == 2:
        pattern = re.sub(r"(?i)(fold[\W_]?)\{repeat}", r"\1{fold}", pattern, count=1)
    if pattern.count("{repeat}") == 1 and pattern.count("{model}") < 2:
        return Path(pattern)
    # Model names can differ in their number of tokens, as in rf_seed1 and gnn2_big_seed1.
    matches = [REPEAT_NAME.fullmatch(path.stem) for path in paths]
    infixes = {re.sub(r"^.*?(?=[\W_][^\W_]+[\W_]?$)", "", match[1]) for match in matches if match}
    if all(matches) and len(infixes) == len({(path.parent, path.suffix) for path in paths}) == 1:
        return paths[0].with_name(f"{{model}}{infixes.pop()}{{repeat}}{paths[0].suffix}")
    return None


def _measure_common_prefix(token_lists: Sequence[list[str]]) -> int:
    """Return the number of leading tokens that all the lists share."""
    for index, tokens in enumerate(zip(*token_lists, strict=False)):
        if len(set(tokens)) > 1:
            return index
    return min(map(len, token_lists))


def _derive_model_names(paths: Sequence[Path]) -> list[str]:
    """Name each file by the part of its path that differs from the other files' paths."""
    token_lists = [
        re.split(r"([\W_])", path.absolute().with_suffix("").as_posix()) for path in paths
    ]
    prefix_length = _measure_common_prefix(token_lists)
    suffix_length = _measure_common_prefix([tokens[prefix_length:][::-1] for tokens in token_lists])
    names = ["".join(tokens[prefix_length : len(tokens) - suffix_length]) for tokens in token_lists]
    if not all(names):
        names = [path.name for path in paths]
    if len(set(names)) < len(names):
        raise InputError("--predictions names one file twice. Give each model's file once.")
    return names


def expand_paths(paths: Sequence[Path]) -> dict[Path, PlaceholderValues]:
    """Map each file of --predictions to its placeholders' values. Several are one model each."""
    if len(paths) > 1:
        names = _derive_model_names(paths)
        return {path: {"model": name} for path, name in zip(paths, names, strict=True)}
    pattern = paths[0].as_posix()
    if not PLACEHOLDER.search(pattern):
        return {paths[0]: {}}
    wildcard = PLACEHOLDER.sub("*", glob.escape(pattern))
    candidates = glob.glob(wildcard)  # noqa: PTH207 - Path.glob rejects an absolute pattern
    matches = match_pattern(pattern, sorted(Path(name).as_posix() for name in candidates))
    if not matches:
        raise InputError(f"No file matches {pattern}. Check the directory and the spelling.")
    return {Path(name): values for name, values in matches.items()}


def infer_task_patterns(tasks: Sequence[str], column_names: Sequence[str]) -> list[str]:
    """List the patterns, such as p_{task}, that match a column for every one of `tasks`."""
    candidates = (
        f"{name[: match.start()]}{{task}}{name[match.end() :]}"
        for name in column_names
        for match in re.finditer(re.escape(tasks[0]), name)
    )
    return [
        pattern
        for pattern in candidates
        if {pattern.replace("{task}", task) for task in tasks} <= set(column_names)
    ]


def collapse_repeat_columns(column_names: Sequence[str]) -> list[str]:
    """Replace columns such as seed1 and seed2 by one pattern, seed{repeat}."""
    patterns = [
        f"{match[1]}{{repeat}}" if (match := REPEAT_NAME.fullmatch(name)) else name
        for name in column_names
    ]
    pattern_counts = Counter(patterns)
    return list(
        dict.fromkeys(
            pattern if pattern_counts[pattern] > 1 else name
            for pattern, name in zip(patterns, column_names, strict=True)
        )
    )
