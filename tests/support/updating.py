"""A manuscript with explicit links to a ledger of literal values, for tests of `update`."""

import docx
import yaml

from prledger.io import layout
from prledger.io.files import write_text
from prledger.manuscript.commands.check import check_manuscripts
from prledger.manuscript.commands.link import link_manuscript
from prledger.manuscript.commands.update import update_manuscript
from tests.support.linking import MODELS, build_ledger


class LinkedPaper:
    """A paper whose numerals are linked, in order, to `decisions`: statistic keys or statuses."""

    def __init__(self, path, text, values, decisions):
        self.path, self.links_path = path, path.with_name(f"{path.name}.links.yaml")
        ledger = self.write_ledger(values)
        if path.suffix == ".docx":
            document = docx.Document()
            document.add_paragraph(text)
            document.save(path)
        else:
            path.write_text(text, "utf-8")
        self.run_link()
        ids = [(entry.about, entry.id) for entry in ledger.numbers]
        content = yaml.safe_load(self.links_path.read_bytes())
        links = [link for block in content["passages"] for link in block["numbers"]]
        for link, decision in zip(links, decisions, strict=True):
            link["id"] = next((entry_id for key, entry_id in ids if key == decision), decision)
        self.links_path.write_text(yaml.safe_dump(content, width=10_000))
        self.run_link()

    def write_ledger(self, values):
        ledger = build_ledger(values, MODELS)
        write_text(self.path.parent / layout.LEDGER, ledger.model_dump_json(by_alias=True))
        return ledger

    def replace_text(self, old_text, new_text):
        self.path.write_text(self.path.read_text("utf-8").replace(old_text, new_text), "utf-8")

    def run_link(self):
        return link_manuscript(self.path, self.path.parent, None, interactive=False)

    def run_update(self):
        return update_manuscript(self.path, None)

    def run_check(self):
        return check_manuscripts([self.path], None)

    def list_statuses(self):
        return [claim.status for claim in self.run_check().claims]

    def read_files(self):
        paths = self.path.parent.rglob("*")
        return {path: path.is_file() and path.read_bytes() for path in paths}
