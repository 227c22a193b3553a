"""The manifests and checksums that the audit accepts."""

import hashlib

import bagit
import pytest

import prledger
from prledger.auditing.context import AuditContext
from prledger.auditing.integrity.bag import verify_bag
from prledger.publication.opening import open_publication
from tests.support.forgery import unzip_bundle
from tests.support.projects import run_cli


def list_bag_failures(directory):
    with open_publication(directory) as publication:
        return {(failure.file, failure.id) for failure in verify_bag(AuditContext(publication))}


def test_manifests_that_an_archive_adds_are_accepted_and_verified(demo, tmp_path):
    archived = bagit.Bag(str(directory := unzip_bundle(demo, tmp_path)))
    archived.algorithms += ["sha512", "md5"]
    archived.save(manifests=True)
    assert bagit.Bag(str(directory)).validate()
    assert not list_bag_failures(directory)
    manifest = directory / "manifest-sha512.txt"
    digest = hashlib.sha512((directory / "data/config.yaml").read_bytes()).hexdigest()
    manifest.write_text(manifest.read_text().replace(digest, "0" * 128))
    (directory / "manifest-notes.txt").write_text("AP = 0.99")
    assert list_bag_failures(directory) >= {
        ("data/config.yaml", "sha512"),
        ("manifest-sha512.txt", "md5"),
        ("manifest-notes.txt", None),
    }


def test_the_checksum_may_be_given_as_a_file(demo, tmp_path):
    archive, checksum_file = demo / "outputs/bundle.zip", tmp_path / "SHA256SUMS"
    assert run_cli("audit", archive, "--sha256", f"{archive}.sha256").status == 0
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    checksum_file.write_text(f"{digest}  old-bundle.zip\r\n{'0' * 64} *bundle.zip\r\n", "utf-16")
    assert [failure.id for failure in prledger.audit(archive, sha256=checksum_file).failures] == [
        "sha256"
    ]
    checksum_file.write_text(f"{digest}  a.zip\n{'0' * 64}  b.zip\n")
    for checksum, message in (
        (checksum_file, "exactly one"),
        (tmp_path / "no", "nor a file"),
        ("", "nor a"),
    ):
        with pytest.raises(prledger.InputError, match=message):
            prledger.audit(archive, sha256=checksum)
