"""Render the numpydoc docstrings of the public names as Markdown."""

import annotationlib
import inspect
import re
import textwrap
from functools import cached_property
from itertools import batched

import prledger

SECTION_HEADING = re.compile(r"(?m)^([A-Z][A-Za-z ]+)\n-{3,}\n")
LIST_SECTIONS = {"Parameters", "Attributes", "Returns", "Raises", "Warns"}


def format_definition_list(text):
    """Return a bullet for each unindented term in `text`, followed by its description."""
    bullets = []
    for entry in re.split(r"\n(?=\S)", text):
        term, _, description = entry.partition("\n")
        name, _, type_name = term.partition(" : ")
        label = f"`{name}`" + (f" ({type_name})" if type_name else "")
        bullets.append(f"- {label}: {' '.join(description.split())}".removesuffix(": "))
    return "\n".join(bullets)


def format_section(title, text):
    text = textwrap.dedent(text).strip()
    if title in LIST_SECTIONS:
        text = format_definition_list(text)
    elif title == "Examples":
        text = f"```pycon\n{text}\n```"
    elif title == "References":
        citations = re.split(r"(?m)^\.\. \[\w+\] |\n\n", text)
        text = "\n".join(f"- {' '.join(citation.split())}" for citation in citations if citation)
    return f"**{title}**\n\n{text}"


def format_docstring(target):
    summary, *sections = SECTION_HEADING.split(inspect.getdoc(target))
    blocks = [
        summary.strip(),
        *(format_section(*section) for section in batched(sections, 2, strict=True)),
    ]
    return re.sub(r" \[\d+\]_", "", "\n\n".join(blocks))


def format_signature(name, function):
    """Return the call syntax without annotations, which the parameter list gives in words."""
    signature = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    call = name + str(inspect.Signature(parameters))
    return f"```text\n{textwrap.fill(call, 100, subsequent_indent='    ')}\n```"


def iter_documented_members(cls):
    """Yield the properties of `cls`, and the methods that have a numpydoc example."""
    for name, member in vars(cls).items():
        is_property = isinstance(member, property | cached_property)
        has_example = ">>>" in (inspect.getdoc(getattr(cls, name, None)) or "")
        if not name.startswith("_") and (
            is_property or (has_example and callable(getattr(cls, name)))
        ):
            yield name, getattr(cls, name)


def format_entry(name, target, level):
    blocks = [f"{'#' * level} `{name}`"]
    if inspect.isroutine(target) and not isinstance(target, cached_property):
        blocks.append(format_signature(name, target))
    blocks.append(format_docstring(target))
    if inspect.isclass(target):
        members = iter_documented_members(target)
        blocks += [format_entry(f"{name}.{key}", member, level + 1) for key, member in members]
    return "\n\n".join(blocks)


def list_public_objects():
    """Return the functions in `prledger.__all__`, then the classes, by name."""
    objects = {name: getattr(prledger, name) for name in prledger.__all__}
    names = sorted(objects, key=lambda name: inspect.isclass(objects[name]))
    return {name: objects[name] for name in names if callable(objects[name])}


def format_api_reference():
    entries = (format_entry(name, target, 2) for name, target in list_public_objects().items())
    return "\n\n".join(entries) + "\n"
