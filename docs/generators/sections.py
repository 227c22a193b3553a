"""Fill each `<!-- generated: NAME -->` section of a page from the source."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

from docs.generators.api_reference import format_api_reference
from prledger.auditing.checks import CHECKS
from prledger.config.combinations import CONSTRAINTS, FEATURES
from prledger.config.project import Config
from prledger.metrics.confusion import THRESHOLD_METRICS
from prledger.metrics.registry import METRICS

DOCS_DIRECTORY = Path(__file__).parents[1]
GENERATED_SECTION = re.compile(r"(?s)(<!-- generated: (\w+) -->\n).*?(<!-- end -->)")


def format_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def format_threshold_metrics():
    optimum = {"max": "highest", "min": "lowest", None: "neither"}
    rows = [
        [f"`{name}`", m.text, optimum[m.best], "yes" if m.depends_on_prevalence else "no"]
        for name, m in THRESHOLD_METRICS.items()
    ]
    return format_table(["Metric", "Formula", "Best", "Depends on prevalence"], rows)


def format_metric_registry():
    requirements = {
        "risks": "risks",
        "operating_point": "`operating_point`",
        "deployment_prevalence": "`deployment_prevalence`",
    }
    rows = [
        [
            f"`{name}`",
            metric.description[0].upper() + metric.description[1:],
            ", ".join(f"`{key}`" for key in metric.parameters),
            ", ".join(requirements[requirement] for requirement in metric.requirements),
            {"max": "highest", "min": "lowest", None: ""}[metric.best],
        ]
        for name, metric in METRICS.items()
    ]
    return format_table(["Metric", "Meaning", "Parameters", "Needs", "Best"], rows)


def describe_choices(field):
    options = [field, field.get("items", {}), *field.get("anyOf", [])]
    choices = next((option["enum"] for option in options if "enum" in option), [])
    return " One of " + ", ".join(f"`{choice}`" for choice in choices) + "." if choices else ""


def iter_setting_rows(schema, section, prefix):
    for name, field in section["properties"].items():
        if reference := re.search(r"#/\$defs/(\w+)", json.dumps(field)):
            key = ".KEY" if "additionalProperties" in field else ""
            subsection = schema["$defs"][reference[1]]
            yield from iter_setting_rows(schema, subsection, f"{prefix}{name}{key}.")
            continue
        default = field.get("default")
        default_text = "" if default in (None, [], {}) else f"`{json.dumps(default)}`"
        yield [
            f"`{prefix}{name}`",
            "required" if name in section.get("required", []) else default_text,
            field["description"] + describe_choices(field),
        ]


def format_settings():
    schema = Config.model_json_schema()
    return format_table(["Key", "Default", "Meaning"], iter_setting_rows(schema, schema, ""))


def format_checks():
    return format_table(["Check", "Passes when"], CHECKS.items())


def format_combinations():
    labels = defaultdict(lambda: {"needs": [], "excludes": []})
    for constraint in CONSTRAINTS:
        labels[constraint.feature][constraint.relation].append(FEATURES[constraint.other].label)
    rows = [
        [feature.label, *("; ".join(others) for others in labels[name].values())]
        for name, feature in FEATURES.items()
        if name in labels
    ]
    return format_table(["Feature", "Needs", "Cannot be combined with"], rows)


def format_rule_graph():
    """Return the demo's rule graph in Mermaid, without the edges that a longer path implies."""
    command = [sys.executable, "-m", "snakemake", "--rulegraph"]
    dot = subprocess.check_output(
        command, cwd=DOCS_DIRECTORY.parent, text=True, stderr=subprocess.DEVNULL
    )
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    edges = {
        (names[source], names[target]) for source, target in re.findall(r"(\d+) -> (\d+)", dot)
    }

    @cache
    def find_descendants(rule):
        children = {target for source, target in edges if source == rule}
        return children.union(*map(find_descendants, children))

    direct_edges = [
        (source, target)
        for source, target in edges
        if not any(target in find_descendants(rule) for rule in find_descendants(source))
    ]
    direct_edges.sort(key=lambda edge: (-len(find_descendants(edge[0])), edge))
    lines = "".join(f"  {a} --> {b}\n" for a, b in direct_edges if b != "project")
    return f"```mermaid\nflowchart LR\n{lines}```\n"


GENERATORS = {
    "api": format_api_reference,
    "checks": format_checks,
    "combinations": format_combinations,
    "metrics": format_threshold_metrics,
    "registry": format_metric_registry,
    "rules": format_rule_graph,
    "settings": format_settings,
}


def regenerate_sections(page_text):
    """Return `page_text` with each generated section rewritten."""
    return GENERATED_SECTION.sub(lambda m: m[1] + GENERATORS[m[2]]() + m[3], page_text)
