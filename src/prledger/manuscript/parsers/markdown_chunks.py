"""Decide whether an executable code chunk prints text that its source does not contain."""

import re

# `include=FALSE`, `#| eval: false` or `results="hide"`
SILENCING_OPTION = re.compile(
    r"""\b(?:include|eval|output|results)[ ]*[=:][ ]*["']?(?:FALSE|F|[fF]alse|hide)\b"""
)
FIGURE_OPTION = re.compile(r"\bfig[-.](?:sub)?cap\b|\blabel:[ ]*fig-|\binclude_graphics\(")
PRINTING_CALL = re.compile(r"\b(?:print|cat|kable|kbl|gt|flextable|display|Markdown)\(")
# A comment, a continuation, an assignment, an import or a setting.
SILENT_LINE = re.compile(
    r"""$|[\s#)}\]]|[\w.$\[\]"', ]+(?:<<?-|=(?!=))|(?:import|from|def)\s"""
    r"|(?:library|require|source|load|options|set\.seed|suppress\w+|[\w:]*opts_\w+\$set)\("
)


def has_text_output(info_string: str, code: str) -> bool:
    """Return whether a chunk may print text. One that only draws a figure does not."""
    options = "\n".join([info_string, *re.findall(r"(?m)^\s*(?:#|//|%%)\|.*", code)])
    if SILENCING_OPTION.search(options):
        return False
    if FIGURE_OPTION.search(info_string + code):
        return bool(PRINTING_CALL.search(code))
    return not all(map(SILENT_LINE.match, code.splitlines()))
