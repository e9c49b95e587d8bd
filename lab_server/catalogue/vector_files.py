"""Files of known answers: JSON with `mode`, `cipher` and `vectors`, whose values are hex."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from instruments.bench_file import describe, read_text
from lab_server.catalogue import CIPHERS, MODES, Algorithm
from lab_server.catalogue.entries import Vector
from lab_server.errors import LabError

Hex = Annotated[str, AfterValidator(lambda text: bytes.fromhex(text).hex())]
Name = Annotated[str, AfterValidator(lambda text: text.strip().lower())]


class _Vector(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt field must not pass for an empty one

    key: Hex
    plaintext: Hex = ""
    ciphertext: Hex = ""
    nonce: Hex = ""
    header: Hex = ""
    tag: Hex = ""


class _File(BaseModel):
    mode: Name
    cipher: Name | None = None
    vectors: list[_Vector] = Field(min_length=1)


@dataclass(frozen=True)
class VectorFile:
    path: Path
    cipher: str
    mode: str
    vectors: list[Vector]

    def algorithms(self) -> list[Algorithm]:
        """Every variant of the cipher, with every variant of the mode."""
        cipher, mode = CIPHERS[self.cipher], MODES[self.mode]
        return [
            Algorithm(cipher, cipher_variant, mode, mode_variant)
            for cipher_variant in cipher.variants
            for mode_variant in mode.variants
        ]


def load_vector_file(path: Path) -> VectorFile:
    try:
        parsed = _File.model_validate(json.loads(read_text(path)))
    except ValidationError as error:
        raise LabError(f"{path}: {describe(error)}") from error
    except (OSError, ValueError, RecursionError) as error:
        raise LabError(f"cannot read {path}: {error}") from error
    if parsed.mode not in MODES:
        raise LabError(f"{path}: the mode {parsed.mode!r} is not one of {', '.join(MODES)}")
    if parsed.cipher not in CIPHERS:
        raise LabError(f"{path}: the cipher {parsed.cipher!r} is not one of {', '.join(CIPHERS)}")

    vectors = [Vector.from_hex(**dict(vector)) for vector in parsed.vectors]
    file = VectorFile(path, parsed.cipher, parsed.mode, vectors)
    for number, vector in enumerate(vectors, 1):
        if objection := _objection(file.algorithms()[0], vector):
            raise LabError(f"{path}, vector {number}: {objection}")
    return file


def _objection(algorithm: Algorithm, vector: Vector) -> str | None:
    if len(vector.key) != algorithm.key_bytes:
        return f"the key should have {algorithm.key_bytes} bytes, not {len(vector.key)}"
    message: int | None = len(vector.plaintext)
    if algorithm.mode.kind == "block":
        if message != algorithm.cipher.block_bytes:
            return f"the block should have {algorithm.cipher.block_bytes} bytes, not {message}"
        message = None
    return algorithm.objection(message, len(vector.header), len(vector.nonce), len(vector.tag))
