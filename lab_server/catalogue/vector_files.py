"""Files of known answers: JSON with `mode`, `cipher` and `vectors`, whose values are hex."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from instruments.bench_file import describe, read_text
from lab_server.catalogue import CIPHERS, MODES, Algorithm
from lab_server.catalogue.entries import Mode, Vector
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
    cipher: str | None
    mode: str
    vectors: list[Vector]

    def algorithms(self, mote: str) -> list[Algorithm]:
        """Every variant of the cipher that the mote has, with every variant of the mode."""
        mode = MODES[self.mode]
        if self.cipher is None:
            return [Algorithm(None, None, mode, variant) for variant in mode.variants_on(mote)]
        cipher = CIPHERS[self.cipher]
        return [
            Algorithm(cipher, cipher_variant, mode, mode_variant)
            for cipher_variant in cipher.variants_on(mote)
            for mode_variant in mode.variants_on(mote)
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
    mode = MODES[parsed.mode]
    if mode.needs_cipher and parsed.cipher not in CIPHERS:
        raise LabError(f"{path}: the cipher {parsed.cipher!r} is not one of {', '.join(CIPHERS)}")
    if not mode.needs_cipher and parsed.cipher:
        raise LabError(f"{path}: {mode.name} takes no cipher, so not {parsed.cipher!r}")

    algorithm = Algorithm.named(parsed.cipher, parsed.mode, "host")
    vectors = [_as_called(mode, Vector.from_hex(**dict(vector))) for vector in parsed.vectors]
    for number, vector in enumerate(vectors, 1):
        if objection := _objection(algorithm, vector):
            raise LabError(f"{path}, vector {number}: {objection}")
    return VectorFile(path, algorithm.cipher_name, parsed.mode, vectors)


def _as_called(mode: Mode, vector: Vector) -> Vector:
    """From the layout of the files to that of the harness."""
    if mode.kind == "mac" and not vector.ciphertext:
        vector = replace(vector, ciphertext=vector.plaintext)
    if mode.implied_nonce and vector.nonce == mode.implied_nonce(vector.header):
        vector = replace(vector, nonce=b"")
    return replace(vector, prepadded=mode.vectors_prepadded and _is_unexpanded(vector))


def _is_unexpanded(vector: Vector) -> bool:
    """Otherwise the plaintext is given as a job would give it, before padding."""
    return len(vector.plaintext) == len(vector.ciphertext)


def _objection(algorithm: Algorithm, vector: Vector) -> str | None:
    if len(vector.key) != algorithm.key_bytes:
        return f"the key should have {algorithm.key_bytes} bytes, not {len(vector.key)}"
    if algorithm.mode.implied_nonce and vector.nonce:
        return f"the nonce is not the one that {algorithm.mode.name} makes from the header"
    size, block_bytes = len(vector.plaintext), algorithm.block_bytes
    if vector.prepadded and size % block_bytes:
        return f"the ciphertext should be whole blocks of {block_bytes} bytes, not {size} bytes"
    bare_block = algorithm.mode.kind == "block"
    if bare_block and size != block_bytes:
        return f"the block should have {block_bytes} bytes, not {size}"
    return algorithm.objection(
        None if bare_block else size, len(vector.header), len(vector.nonce), len(vector.tag)
    )
