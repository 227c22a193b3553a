"""Write small manuscripts, edit them, and collect the results of `check`."""

import json
import re

import docx

from prledger.manuscript.document import NON_PROSE_KINDS, Edit
from tests.support.projects import run_cli

SENTENCES = [
    "The clinical model had an AP of {clinical_ap:.3f} in the test set.",
    "Mean age was 63.2 years, and 41% of them smoked.",
    "The extended model had an AUROC of {extended_auroc:.2f} and a sensitivity of "
    "{extended_recall:.1%}.",
]


def write_manuscript(path, sentences, values):
    """Write one paragraph per sentence, filled with `values`, in the format of the suffix."""
    paragraphs = [sentence.format_map(values) for sentence in sentences]
    if path.suffix == ".docx":
        document = docx.Document()
        for paragraph in paragraphs:
            document.add_paragraph(paragraph)
        document.save(path)
    else:
        text = "\r\n\r\n".join(paragraphs) + "\r\n"
        if path.suffix == ".tex":
            text = "\\begin{document}\r\n" + text.replace("%", "\\%") + "\\end{document}\r\n"
        path.write_bytes(text.encode())
    return path


def list_passage_texts(manuscript):
    return [passage.text for passage in manuscript.passages if passage.kind not in NON_PROSE_KINDS]


def build_edits(manuscript, pattern, replacement):
    """Return an edit for every match of `pattern` in the manuscript."""
    return [
        Edit(passage, *match.span(), replacement)
        for passage in manuscript.passages
        for match in re.finditer(pattern, passage.text)
        if passage.kind not in NON_PROSE_KINDS
    ]


def check_claims(*arguments):
    """Run `check --json`, and return its exit status and each claim's text, status and id."""
    result = run_cli("check", *arguments, "--json")
    claims = json.loads(result.stdout)["claims"]
    return result.status, [(claim["typed"], claim["status"], claim["id"]) for claim in claims]


def acknowledge_open_numbers(paper_path):
    """Set `others: not ours` in every block of the paper's links file."""
    links_path = paper_path.with_name(paper_path.name + ".links.yaml")
    links_path.write_text(links_path.read_text().replace('others: "?"', "others: not ours"))
