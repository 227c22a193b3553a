"""Edit an unzipped bundle as a forger would, and then repair every checksum."""

import json
import pickle
import re
import zipfile

import pypdf

from prledger import __version__
from prledger.auditing import checks
from prledger.auditing.context import AuditContext
from prledger.io.files import list_files
from prledger.publication.environment import compute_source_digest
from prledger.publication.opening import open_publication
from tests.support.projects import hash_file, hash_files

NUMBER_CHECKS = {"source data", "refit", "resamples", "recomputed", "re-derived", "ledger"}
FIGURE_CHECKS = {"figure text", "drawing", "raster files"}


def unzip_bundle(project, directory):
    """Extract the project's bundle into `directory`, and return the root of the bag."""
    with zipfile.ZipFile(project / "outputs/bundle.zip") as archive:
        archive.extractall(directory)
    return directory / "bundle"


def run_audit_stage(path, check_name):
    """Return the report of the integrity checks and of the stage that includes `check_name`.

    The stages are the numbers, the documents, and the documents with the figures.
    """
    with open_publication(path) as publication:
        context = AuditContext(publication)
        if check_name in NUMBER_CHECKS:
            number_report = checks.check_numbers(context)
            return checks.merge_reports(number_report, checks.check_integrity(context))
        findings = checks.start_figure_checks(context) if check_name in FIGURE_CHECKS else []
        return pickle.loads(pickle.dumps(checks.check_files(context, findings)))  # as from a worker


def update_json(path, **fields):
    """Set top-level fields of a JSON file."""
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields), encoding="utf-8")


def forge_environment(bag):
    """Claim, consistently, that another prledger, platform and libraries wrote the bag."""
    payload = bag / "data"
    provenance_path = payload / "outputs/provenance.json"
    edit_file(payload / "workflow/prledger/__init__.py", lambda text: text + "# another version\n")
    edit_file(
        payload / "outputs/report.html",
        make_replacement(f"by prledger {__version__}.", "by prledger 9.9.9."),
    )
    source_paths = list_files(payload / "workflow/prledger")
    libraries = json.loads(provenance_path.read_bytes())["libraries"]
    update_json(
        provenance_path,
        prledger="9.9.9",
        platform="darwin arm64",
        python="3.99.0",
        libraries=dict.fromkeys(libraries, "0.0.1"),
        source_sha256=compute_source_digest(
            {name: path.read_bytes() for name, path in source_paths.items()}
        ),
    )
    (payload / "requirements.txt").write_text("".join(f"{name}==0.0.1\n" for name in libraries))
    return bag


def _write_manifest(path, digests, prefix=""):
    path.write_text("".join(f"{digest}  {prefix}{name}\n" for name, digest in digests.items()))


def _repair_ledger_digest(outputs):
    report_path, ledger_path = outputs / "report.html", outputs / "numbers.json"
    if report_path.is_file() and ledger_path.is_file():
        digest = hash_file(ledger_path).encode()
        pattern = rb"(?<=SHA-256 of numbers\.json: )\w{64}"
        report_path.write_bytes(re.sub(pattern, digest, report_path.read_bytes()))


def repair_checksums(bag, *, include_report=True):
    """Update the digests in the report, the provenance and the tag files to match the files."""
    payload = bag / "data"
    if include_report:
        _repair_ledger_digest(payload / "outputs")
    provenance_path = payload / "outputs/provenance.json"
    digests, listed_names = hash_files(payload), json.loads(provenance_path.read_bytes())["files"]
    update_json(
        provenance_path, files={name: digests[name] for name in listed_names if name in digests}
    )
    digests["outputs/provenance.json"] = hash_file(provenance_path)
    byte_count = sum((payload / name).stat().st_size for name in digests)
    (bag / "bag-info.txt").write_text(f"Payload-Oxum: {byte_count}.{len(digests)}\n")
    _write_manifest(bag / "manifest-sha256.txt", digests, "data/")
    tag_digests = {
        path.name: hash_file(path)
        for path in sorted(bag.iterdir())
        if path.is_file() and not path.name.startswith("tag")
    }
    _write_manifest(bag / "tagmanifest-sha256.txt", tag_digests)
    return bag


def edit_file(path, transform):
    """Apply `transform` to a text file or to a PDF's content stream. It must change something."""
    if path.suffix == ".pdf":
        writer = pypdf.PdfWriter(clone_from=path)
        stream = writer.pages[0].get_contents()
        original_text = stream.get_data().decode("latin-1")
        edited_text = transform(original_text)
        stream.set_data(edited_text.encode("latin-1"))
        writer.pages[0].replace_contents(stream)
        writer.write(path)
    else:
        original_text = path.read_text("utf-8")
        edited_text = transform(original_text)
        path.write_text(edited_text, "utf-8")
    assert edited_text != original_text


def make_swap(first, second):
    """Return a transform that exchanges every occurrence of two strings."""
    return lambda text: text.replace(first, "\1").replace(second, first).replace("\1", second)


def make_replacement(old, new):
    """Return a transform that replaces the first occurrence of `old`."""
    return lambda text: text.replace(old, new, 1)
