"""Which version of an uploaded algorithm a job means: chosen at submission, and then kept."""

from collections.abc import Iterable

from sqlalchemy.orm import Session

from lab_server.catalogue import Uploads
from lab_server.catalogue.entries import FAST, Cipher, Mode
from lab_server.errors import RefusalError
from lab_server.storage.algorithms import AlgorithmVersion, versions_by_name
from lab_server.sweep.points import Point
from lab_server.sweep.request import JobRequest


def current_uploads(session: Session, request: JobRequest) -> Uploads:
    """A name that is not an upload's is left out."""
    asked = [("ciphers", each) for each in request.ciphers or []]
    asked += [("modes", each) for each in request.modes]
    known = versions_by_name(session, {spelling.partition(":")[0] for _, spelling in asked})
    uploads: dict[str, Cipher | Mode] = {}
    for field, spelling in asked:
        name, _, suffix = spelling.partition(":")
        if name in known:
            versions = {each.version: each for each in known[name]}
            if suffix not in ("", FAST, *versions):
                spellings = ", ".join([name, *(f"{name}:{version}" for version in versions)])
                raise RefusalError(field, spelling, f"should be one of {spellings}")
            uploads[spelling] = versions.get(suffix, known[name][0]).read().entry
    return uploads


def pinned_uploads(session: Session, points: Iterable[Point]) -> Uploads:
    versions = {point.cipher or point.mode: point.version for point in points if point.version}
    return {
        spelling: session.get_one(AlgorithmVersion, (spelling.partition(":")[0], version))
        .read()
        .entry
        for spelling, version in versions.items()
    }
