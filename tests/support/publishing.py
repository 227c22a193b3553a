"""Publish a few text files, without running the pipeline."""

from prledger.publication.publishing import publish_files, stage_files
from tests.support.projects import write_project

INTEGRITY_TEXTS = {"provenance.json": '{"files": {}}', "bundle.zip.sha256": "0"}


def publish_texts(project, texts):
    """Publish `texts` in `outputs`, by name, and return the backups of edited files."""
    texts = texts | INTEGRITY_TEXTS
    build_directory = write_project(project / "built", None, texts)
    files = {f"outputs/{name}": build_directory / name for name in texts}
    stage_files(project, files, [], project / "journal.json", project / "staged")
    backups = publish_files(project, files, [], project / "journal.json")
    for path in files.values():
        path.unlink()
    return backups
