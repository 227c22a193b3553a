"""Undo the type conversions that Snakemake applies to `configfile` and `--config`.

Snakemake turns `010` into 8, `no` into False and `1.10` into 1.1, where `config.yaml` keeps the
text. The text is recovered from the files and arguments that Snakemake parsed.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from prledger.config.project import Config
from prledger.config.yaml_parser import format_key_path
from prledger.errors import InputError, quote_value

MAX_DEPTH = 12  # an alias can make a YAML document recursive
MERGE_TAG = "tag:yaml.org,2002:merge"

type TypedPath = tuple[Any, ...]  # the keys and indices that lead to a value, as converted


@dataclass(frozen=True)
class _Scalar:
    """A key or value as it was written, and as Snakemake converted it."""

    path: TypedPath
    text: str
    value: object


def _iter_node_scalars(node: yaml.Node, path: TypedPath) -> Iterator[_Scalar]:
    """Yield each key and value under `node`. The path of a key ends with None."""
    if len(path) > MAX_DEPTH:
        return
    if isinstance(node, yaml.ScalarNode):
        yield _Scalar(path, node.value, yaml.SafeLoader("").construct_object(node))
    elif isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            yield from _iter_node_scalars(item, (*path, index))
    else:
        for key_node, value_node in node.value:
            if key_node.tag != MERGE_TAG:
                for key in _iter_node_scalars(key_node, (*path, None)):
                    yield key
                    yield from _iter_node_scalars(value_node, (*path, key.value))


def _iter_scalars(
    config_paths: Iterable[Path | str], arguments: Iterable[str]
) -> Iterator[_Scalar]:
    """Yield the scalars of the files and then of the `key=value` arguments, which override them."""
    for config_path in config_paths:
        with suppress(OSError, ValueError, yaml.YAMLError):
            if root := yaml.compose(Path(config_path).read_bytes(), Loader=yaml.SafeLoader):
                yield from _iter_node_scalars(root, ())
    for argument in arguments:
        key, _, text = argument.partition("=")
        for number_type in (int, float):
            with suppress(ValueError):
                yield _Scalar((key,), text, number_type(text))


class ConfigOverrides:
    """The settings that a Snakemake workflow passes to prledger, as their author wrote them.

    Parameters
    ----------
    config
        Snakemake's `config`, which for a module may be any part of the workflow's.
    config_paths
        The config files that Snakemake loaded.
    arguments
        The `key=value` arguments of `--config`.

    Attributes
    ----------
    settings
        `config`, with the original text of each key and value that was found at its path.
    """

    def __init__(
        self,
        config: Mapping[str, Any],
        config_paths: Iterable[Path | str],
        arguments: Iterable[str],
    ) -> None:
        self._scalars = list(_iter_scalars(config_paths, arguments))
        self._ambiguous_scalars: list[_Scalar] = []
        self.settings: dict[str, Any] = self._restore_text(config, ())

    def _restore_text(self, value: Any, path: TypedPath) -> Any:
        if isinstance(value, Mapping):
            return {
                self._restore_text(key, (*path, None)): self._restore_text(item, (*path, key))
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._restore_text(item, (*path, index)) for index, item in enumerate(value)]
        if value is None or isinstance(value, str):
            return value
        equal_scalars = [
            scalar
            for scalar in reversed(self._scalars)
            if type(scalar.value) is type(value) and scalar.value == value
        ]
        for scalar in equal_scalars:
            if scalar.path[-len(path) :] == path:
                return scalar.text
        texts = [scalar.text for scalar in equal_scalars]
        if texts and str(value).lower() not in map(str.lower, texts):
            self._ambiguous_scalars.append(_Scalar(path, texts[0], value))
        return value

    def reject_ambiguous_text(self, config: Config) -> None:
        """Raise InputError if a text setting may be a converted value from under another key."""
        for scalar in self._ambiguous_scalars:
            setting: Any = config.model_dump()
            with suppress(LookupError, TypeError):
                for key in scalar.path:
                    setting = setting[key]
            if scalar.path[-1] is None or setting in (str(scalar.value), [str(scalar.value)]):
                name = format_key_path(tuple(key for key in scalar.path if key is not None))
                raise InputError(
                    f"Snakemake's config, {name}: this is text, and Snakemake converted "
                    f"{quote_value(scalar.text)} to {scalar.value}.\nPut the value in quotes."
                )
