"""What the catalogue says about a cipher, a mode and their variants."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from instruments.mote.protocol import MAX_HEADER_BYTES, MAX_MESSAGE_BYTES

PORTABLE = "portable"
FAST = "fast"


@dataclass(frozen=True)
class Vector:
    """A known answer. What the algorithm does not use is empty."""

    key: bytes
    plaintext: bytes
    ciphertext: bytes = b""
    nonce: bytes = b""
    header: bytes = b""
    tag: bytes = b""

    @classmethod
    def from_hex(cls, **fields: str) -> "Vector":
        return cls(**{name: bytes.fromhex(text) for name, text in fields.items()})


@dataclass(frozen=True)
class Variant:
    name: str
    summary: str
    sources: tuple[str, ...]
    """Relative to firmware/."""
    defines: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Entry:
    name: str
    title: str
    variants: tuple[Variant, ...]
    fastest: Mapping[str, str] = field(default_factory=dict)
    """For each mote, the variant that `:fast` stands for, where it is not the portable one."""
    warnings: tuple[str, ...] = ()
    """Codes that every run gets."""

    @property
    def spellings(self) -> list[str]:
        suffixes = [*(variant.name for variant in self.variants), FAST]
        return [self.name, *(f"{self.name}:{suffix}" for suffix in suffixes)]

    def variant(self, suffix: str, mote: str) -> Variant:
        name = self.fastest.get(mote, PORTABLE) if suffix == FAST else suffix or PORTABLE
        return next(variant for variant in self.variants if variant.name == name)


@dataclass(frozen=True, kw_only=True)
class Cipher(Entry):
    block_bytes: int
    key_bytes: int
    known_answer: Vector


@dataclass(frozen=True)
class Sizes:
    """The lengths that a mode takes, in bytes. None marks an input that it does not have."""

    message: Sequence[int] | None = range(MAX_MESSAGE_BYTES + 1)
    header: Sequence[int] | None = range(MAX_HEADER_BYTES + 1)
    nonce: Sequence[int] | None = None
    tag: Sequence[int] | None = None
    default_nonce: int | None = None


@dataclass(frozen=True, kw_only=True)
class Mode(Entry):
    kind: Literal["block", "encryption", "mac", "aead"]
    sizes: Callable[[int, int], Sizes]
    """Given the cipher's block and the tag, since one mode's nonce is what the tag leaves."""
    known_answers: Mapping[str, Vector]
    """By cipher."""
    block_sizes: tuple[int, ...] = (8, 12, 16)
    keys: int = 1


def span(allowed: Sequence[int]) -> str:
    """Allowed sizes, in words."""
    if len(allowed) > 2 and allowed[-1] - allowed[0] == len(allowed) - 1:
        return f"{allowed[0]} to {allowed[-1]}"
    return " or ".join(map(str, allowed))
