"""Verify a BagIt bag against its manifests, and its zip against a published checksum."""

import re
from collections.abc import Mapping
from pathlib import Path

from prledger.auditing.context import AuditContext
from prledger.auditing.results import Failure, Findings, attribute_errors_to
from prledger.io import layout
from prledger.io.files import compute_digest, compute_sha256
from prledger.publication.bundle import BAG_DECLARATION
from prledger.publication.opening import Publication

MANIFEST_NAME = re.compile(
    r"(?P<tag>tag)?manifest-(?P<algorithm>md5|sha1|sha224|sha256|sha384|sha512)\.txt"
)
REQUIRED_HASHED_TAGS = {"bagit.txt", "bag-info.txt", "manifest-sha256.txt"}
REQUIRED_TAGS = {*REQUIRED_HASHED_TAGS, "tagmanifest-sha256.txt"}


def verify_checksum(publication: Publication, expected_sha256: str) -> Findings:
    """Verify the SHA-256 of the publication's zip."""
    actual_sha256 = compute_sha256(publication.archive or publication.files[layout.BUNDLE])
    if actual_sha256 != expected_sha256:
        file_name = publication.archive.name if publication.archive else layout.BUNDLE
        yield Failure(file_name, "sha256", expected_sha256, actual_sha256)


def verify_hashes(
    digests: Mapping[str, str], paths: Mapping[str, Path], algorithm: str = "sha256"
) -> Findings:
    """Verify that `paths` has exactly the names of `digests`, each with its digest."""
    for name in sorted({*digests, *paths}):
        if name not in paths:
            yield Failure(name, None, "the file", "it missing")
        elif name not in digests:
            yield Failure(name, None, "no such file", "an extra file that no manifest lists")
        elif (actual_digest := compute_digest(paths[name], algorithm)) != digests[name]:
            yield Failure(name, algorithm, digests[name], actual_digest)


def _read_manifest(path: Path) -> dict[str, str]:
    """Return a manifest's digests by file name."""
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line]
    pairs = [re.split(r"[ \t]+\*?", line, maxsplit=1) for line in lines]
    digests = {name: digest.lower() for digest, name in pairs}
    if len(digests) < len(pairs):
        raise ValueError("it lists a file twice")
    return digests


def _verify_manifests(tags: Mapping[str, Path], payload: Mapping[str, Path]) -> Findings:
    """Verify each manifest in full, since a repository may add some in other algorithms."""
    for name in sorted({*REQUIRED_TAGS, *tags}):
        if name not in tags:
            yield Failure(name, None, "the file", "it missing")
        elif match := MANIFEST_NAME.fullmatch(name):
            with attribute_errors_to(name):
                digests, paths = _read_manifest(tags[name]), payload
                if match["tag"]:  # it need not list the manifests that were added later
                    hashed_tags = {*digests, *REQUIRED_HASHED_TAGS}
                    paths = {tag: path for tag, path in tags.items() if tag in hashed_tags}
                yield from verify_hashes(digests, paths, match["algorithm"])
        elif name not in REQUIRED_TAGS:
            yield Failure(name, None, "no such file", "an extra file")


def verify_bag(audit_context: AuditContext) -> Findings:
    """Verify the bag's manifests, its declaration and its stated payload size."""
    tags = audit_context.publication.tags
    payload = {f"data/{name}": path for name, path in audit_context.files.items()}
    yield from _verify_manifests(tags, payload)
    with attribute_errors_to("bagit.txt"):
        declaration = tags["bagit.txt"].read_bytes()
    if declaration.split() != BAG_DECLARATION.split():
        yield Failure("bagit.txt", None, repr(BAG_DECLARATION), repr(declaration[:200]))
    with attribute_errors_to("bag-info.txt"):
        actual_oxum = f"{sum(path.stat().st_size for path in payload.values())}.{len(payload)}"
        bag_info = tags["bag-info.txt"].read_text("utf-8")
    stated_oxums = re.findall(r"(?m)^Payload-Oxum: *(\S+)", bag_info)
    if stated_oxums != [actual_oxum]:
        yield Failure("bag-info.txt", "Payload-Oxum", actual_oxum, ", ".join(stated_oxums))
