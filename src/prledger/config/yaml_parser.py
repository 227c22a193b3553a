"""Parse the config's YAML into text values, and record the line of each."""

from dataclasses import dataclass, field
from typing import Any

import yaml

from prledger.errors import InputError, quote_value

MAX_VALUES = 50_000
MAX_DEPTH = 8

KeyPath = tuple[str | int, ...]  # the keys and list indices that lead to a value


def format_key_path(key_path: KeyPath) -> str:
    """Return a dotted name such as `models.net.label`."""
    return ".".join(map(str, key_path))


@dataclass
class _NodeConverter:
    """Converts YAML nodes to dicts, lists and strings, filling in `line_numbers`."""

    source: str
    line_numbers: dict[KeyPath, int] = field(default_factory=dict)

    def convert_node(self, node: yaml.Node, key_path: KeyPath) -> Any:
        self.line_numbers.setdefault(key_path, node.start_mark.line + 1)
        if len(self.line_numbers) > MAX_VALUES or len(key_path) > MAX_DEPTH:
            raise InputError(
                f"{self.source} is nested too deeply or has over {MAX_VALUES:,} values."
            )
        if isinstance(node, yaml.SequenceNode):
            items = enumerate(node.value)
            return [self.convert_node(item, (*key_path, index)) for index, item in items]
        if isinstance(node, yaml.ScalarNode):
            return self._convert_scalar(node, key_path)
        return self._convert_mapping(node, key_path)

    def _convert_scalar(self, node: yaml.ScalarNode, key_path: KeyPath) -> Any:
        if node.style or node.value not in ("", "~", "null"):
            return node.value
        if not node.value and key_path[:-1] != ("models",):
            raise InputError(
                f"{self.source}, line {self.line_numbers[key_path]}: {format_key_path(key_path)} "
                "has no value.\n"
                "Give it one or remove it. A value that starts with # needs quotes, as in "
                '"#66C2A5".'
            )
        return None

    def _convert_mapping(self, node: yaml.Node, key_path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            line_number = key.start_mark.line + 1
            location = f"{self.source}, line {line_number}"
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{location}: put a value that starts with {{ in quotes.")
            if key.value in mapping:
                raise InputError(f"{location}: {quote_value(key.value)} is given twice.")
            self.line_numbers[*key_path, key.value] = line_number
            mapping[key.value] = self.convert_node(value, (*key_path, key.value))
        return mapping


def parse_yaml(text: str, source: str) -> tuple[dict[str, Any], dict[KeyPath, int]]:
    """Return the settings in `text`, and the line number of each. `source` names it in errors.

    Scalars stay strings, for pydantic to convert. YAML's implicit types would turn the label `no`
    into False and the column `010` into 8.
    """
    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        location = f"{source}, line {mark.line + 1}" if mark else source
        raise InputError(
            f"{location}: this is not valid YAML ({problem}).\n"
            "Indent with spaces, and quote text that holds a colon or starts with a brace."
        ) from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{source} holds no settings. `prledger init` writes an example.")
    converter = _NodeConverter(source)
    return converter.convert_node(root, ()), converter.line_numbers
