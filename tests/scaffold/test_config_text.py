"""YAML that `prledger init` writes."""

import pytest

from prledger.config.loading import load_config
from prledger.scaffold.config_text import format_entry

SPECIAL_TEXTS = [
    *["no", "null", "~", "010", "1e3", "1:30", "2020-01-01", "=", "<<", "-", "? a", "a: b"],
    *["a #b", "a, b", "[a]", "{a}", "*a", "&a", "!a", "%a", "it's", '"a"', "a\\b"],
    *["Décès", "阳性", "😀", "a\nb", "a\tb", "a\x85b", "a\u2028b", "word " * 39 + "end"],
]


@pytest.mark.parametrize("text", SPECIAL_TEXTS)
def test_a_value_is_written_on_one_line_and_loads_as_the_same_text(tmp_path, text):
    lines = [
        format_entry("datasets", {"test": {"file": "t.csv", "sheet": text, "where": {text: "1"}}}),
        format_entry("columns", {"outcome": "y"}),
        format_entry("positive", text),
        format_entry("models", {"s": {}}),
    ]
    assert all(len(line.splitlines()) == 1 for line in lines)
    path = tmp_path / "config.yaml"
    path.write_text("".join(f"{line}  # a comment\n" for line in lines), encoding="utf-8")
    config = load_config(path)
    dataset = config.datasets["test"]
    assert (config.positive, dataset.sheet, list(dataset.where)) == (text, text, [text])
