"""Rewrite everything that is generated: python -m docs.generators."""

import json

from docs.generators.gallery import write_gallery
from docs.generators.sections import DOCS_DIRECTORY, regenerate_sections
from prledger.auditing.documents.exports import RELEASED_DIGESTS_PATH
from prledger.config.project import Config
from prledger.documents.fixed_texts import LEDGER_SCHEMA, compute_fixed_digests
from prledger.ledger.schema import Ledger


def write_schemas():
    """Write the JSON Schemas of the config and the ledger."""
    models = {DOCS_DIRECTORY.parent / "config.schema.json": Config, LEDGER_SCHEMA: Ledger}
    for path, model in models.items():
        schema = json.dumps(model.model_json_schema(), indent=1, ensure_ascii=False)
        path.write_text(schema + "\n", "utf-8")


def record_fixed_texts():
    """Append the digests of the current fixed texts, so that later releases accept them."""
    recorded = RELEASED_DIGESTS_PATH.read_text("utf-8")
    digests = compute_fixed_digests().items()
    new_lines = (f"{digest} {name}\n" for name, digest in digests if digest not in recorded)
    RELEASED_DIGESTS_PATH.write_text(recorded + "".join(new_lines), "utf-8")


if __name__ == "__main__":
    for page in DOCS_DIRECTORY.glob("*.md"):
        page.write_text(regenerate_sections(page.read_text("utf-8")), "utf-8")
    write_schemas()
    record_fixed_texts()
    write_gallery(DOCS_DIRECTORY / "images")
