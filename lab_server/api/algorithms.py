"""The catalogue."""

from collections.abc import Sequence
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from instruments.boards import BOARDS
from lab_server.api.common import Page
from lab_server.catalogue import CIPHERS, MODES
from lab_server.catalogue.entries import FAST, Cipher, Entry, Mode, Properties, span

DEFAULT_TAG_BYTES = 4

router = APIRouter(tags=["algorithms"])


class VariantInfo(BaseModel):
    name: str
    summary: str
    motes: list[str] = Field(description="Where it can be built. It may still be too large there.")


class Described(BaseModel):
    name: str
    title: str
    variants: list[VariantInfo]
    fast: dict[str, str] = Field(description="What `:fast` stands for on each mote.")
    warnings: list[str] = Field(description="Codes that each of its runs gets.")
    security: str
    validation: str = Field(description="What its answers have been held against.")


class CipherInfo(Described):
    kind: Literal["cipher"] = "cipher"
    block_bytes: int
    key_bytes: int


class Limits(BaseModel):
    """In words, for a 4-byte tag. Null for an input that the mode does not have."""

    block_bytes: int | None
    message_bytes: str | None
    header_bytes: str | None
    nonce_bytes: str | None
    tag_bytes: str | None
    default_nonce_bytes: int | None


class ModeInfo(Described):
    kind: Literal["mode"] = "mode"
    purpose: str
    ciphers: list[str] = Field(description="Those that it is defined over. Ascon takes none.")
    keys: int
    key_bytes: int | None = Field(description="Only for a mode that takes no cipher.")
    has_header: bool
    needs_inverse: bool = Field(description="Whether decrypting calls the cipher's inverse.")
    properties: Properties
    limits: list[Limits] = Field(description="For each block size that it is defined on.")


def _described(entry: Entry) -> Described:
    return Described(
        name=entry.name,
        title=entry.title,
        variants=[
            VariantInfo(name=each.name, summary=each.summary, motes=list(each.motes or BOARDS))
            for each in entry.variants
        ],
        fast={mote: entry.variant(FAST, mote).name for mote in BOARDS},
        warnings=list(entry.warnings),
        security=entry.security,
        validation=entry.validation,
    )


def _cipher(cipher: Cipher) -> CipherInfo:
    return CipherInfo(
        **dict(_described(cipher)), block_bytes=cipher.block_bytes, key_bytes=cipher.key_bytes
    )


def _limits(mode: Mode, block_bytes: int) -> Limits:
    def words(allowed: Sequence[int] | None) -> str | None:
        return span(allowed) if allowed else None

    sizes = mode.sizes(block_bytes, DEFAULT_TAG_BYTES)
    return Limits(
        block_bytes=block_bytes or None,
        message_bytes=words(sizes.message),
        header_bytes=words(sizes.header),
        nonce_bytes=words(sizes.nonce),
        tag_bytes=words(sizes.tag),
        default_nonce_bytes=sizes.default_nonce,
    )


def _mode(mode: Mode) -> ModeInfo:
    limits = [_limits(mode, block_bytes) for block_bytes in mode.block_sizes or [0]]
    return ModeInfo(
        **dict(_described(mode)),
        purpose=mode.kind,
        ciphers=[name for name, cipher in CIPHERS.items() if not mode.objection(cipher)],
        keys=mode.keys,
        key_bytes=mode.own_key_bytes or None,
        has_header=limits[0].header_bytes is not None,
        needs_inverse=mode.needs_inverse,
        properties=mode.properties,
        limits=limits,
    )


@router.get("/algorithms")
def list_algorithms() -> Page[CipherInfo | ModeInfo]:
    return Page(items=[*map(_cipher, CIPHERS.values()), *map(_mode, MODES.values())])
