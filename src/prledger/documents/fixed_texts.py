"""The texts that are the same in every publication: notices, the schema and the report's shell."""

import hashlib
import re

from prledger.documents.macros import PREAMBLE, QUARTO_NOTE
from prledger.fit.simulation import NOTICE
from prledger.io import layout
from prledger.publication.environment import PACKAGE_DIRECTORY

REPORT_TEMPLATE = PACKAGE_DIRECTORY / "templates" / "report.html.jinja"
LEDGER_SCHEMA = PACKAGE_DIRECTORY / "templates" / "numbers.schema.json"
_QUOTED = r'"(?:[^"\\\n]|\\.)*"'
# The parts of a file that do vary. Everything around them is fixed text.
VARIABLE_PARTS = {
    layout.REPORT: re.compile(
        r"(?s)<title>(?P<title>[^<]*)</title>|(?P<main><main>.*</main>)"
        r'|<script type="application/json" id="numbers">(?P<numbers>[^<]*)</script>'
    ),
    layout.MACROS: re.compile(r"(?m)^\\ledgerdefine\{([^{}\\%]*)\}\{(.*)\}\n"),
    # YAML writes a key of over 128 bytes as `? "key"`, and then its value as `: "value"`.
    layout.VARIABLES: re.compile(rf"(?m)^ *(?:[?:] ){{0,2}}{_QUOTED}(?::(?: {_QUOTED})?)?\n"),
}


def read_report_template() -> str:
    """Return the report's template with its style and scripts inlined, as the page has them."""
    return re.sub(
        r'\{% include "(.+)" %\}\n',
        lambda include: (REPORT_TEMPLATE.parent / include[1]).read_text("utf-8"),
        REPORT_TEMPLATE.read_text("utf-8"),
    )


def extract_fixed_text(name: str, text: str) -> str:
    """Remove the variable parts from the text of the file `name`.

    A named group is replaced by its name, so that its position is part of the fixed text.
    """
    if name not in VARIABLE_PARTS:
        return text
    return VARIABLE_PARTS[name].sub(lambda match: match.lastgroup or "", text)


def compute_fixed_digest(name: str, text: str) -> str:
    """Return the SHA-256 digest of the fixed text of the file `name`."""
    return hashlib.sha256(extract_fixed_text(name, text).encode()).hexdigest()


def compute_fixed_digests() -> dict[str, str]:
    """Return the digests of this release's fixed texts, by file name within a bundle."""
    texts = {
        "README.md": (PACKAGE_DIRECTORY / "templates" / "README.txt").read_text("utf-8"),
        layout.NOTICE: NOTICE,
        layout.LEDGER_SCHEMA: LEDGER_SCHEMA.read_text("utf-8"),
        layout.MACROS: PREAMBLE,
        layout.VARIABLES: QUARTO_NOTE,
        layout.REPORT: read_report_template(),
    }
    return {name: compute_fixed_digest(name, text) for name, text in texts.items()}
