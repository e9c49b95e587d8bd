"""Known answers as NIST writes them: lines of `Field = hex`, as in LWC_AEAD_KAT and .rsp files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lab_server.catalogue.entries import Vector
from lab_server.catalogue.vector_files import parse_hex
from lab_server.errors import LabError

FIELDS = {"count": "Count", "key": "Key", "nonce": "Nonce", "pt": "PT", "ad": "AD", "ct": "CT"}
FIELDS |= {"plaintext": "PT", "ciphertext": "CT"}
REQUIRED = ("Key", "PT", "CT")
COMMENT = re.compile(r"#.*|//.*|^\s*\[.*\]\s*$")


@dataclass
class _Record:
    line: int
    values: dict[str, str] = field(default_factory=dict)


def parse_kat(text: str, name: str) -> list[Vector]:
    """The tag is what `CT` has beyond the length of `PT`. `name` is for the errors."""
    vectors = [_vector(record, name) for record in _records(text, name)]
    if not vectors:
        raise LabError(f"{name} holds no vectors")
    return vectors


def _records(text: str, name: str) -> Iterator[_Record]:
    """One ends where a field comes again, so that blank lines may be missing or doubled."""
    record = None
    for number, line in enumerate(text.split("\n"), 1):
        spelling, equals, value = (part.strip() for part in COMMENT.sub("", line).partition("="))
        if not spelling and not equals:
            continue
        if not equals or not (key := FIELDS.get(spelling.lower())):
            raise LabError(
                f"{name}, line {number}: should be `Field = hex`, with a field of Count, Key, "
                f"Nonce, PT, AD or CT, not {line.strip()[:60]!r}"
            )
        if record and (key in record.values or key == "Count"):
            yield record
            record = None
        record = record or _Record(number)
        record.values[key] = value
    if record:
        yield record


def _vector(record: _Record, name: str) -> Vector:
    label = f"{name}, line {record.line}"
    if (count := record.values.pop("Count", "")).isdecimal():
        label += f" (Count = {count[:20]})"
    if missing := [key for key in REQUIRED if key not in record.values]:
        raise LabError(f"{label}: the vector has no {missing[0]}")
    values = {"Nonce": b"", "AD": b""}
    for key, text in record.values.items():
        try:
            values[key] = parse_hex(text)
        except ValueError as error:
            raise LabError(f"{label}: {key} {error}") from error
    size, sealed = len(values["PT"]), values["CT"]
    if len(sealed) < size:
        raise LabError(f"{label}: CT is shorter than PT")
    return Vector(
        key=values["Key"],
        plaintext=values["PT"],
        ciphertext=sealed[:size],
        nonce=values["Nonce"],
        header=values["AD"],
        tag=sealed[size:],
        label=label,
    )
