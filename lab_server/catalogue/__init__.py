"""The algorithms that the lab can build. A new one is its C source and an entry here."""

from dataclasses import dataclass

from lab_server.catalogue import ciphers, modes
from lab_server.catalogue.entries import Cipher, Mode, Sizes, Variant, span

CIPHERS = {cipher.name: cipher for cipher in ciphers.CIPHERS}
MODES = {mode.name: mode for mode in modes.MODES}


@dataclass(frozen=True)
class Algorithm:
    """A mode over a cipher, each in one variant: what a firmware image holds."""

    cipher: Cipher
    cipher_variant: Variant
    mode: Mode
    mode_variant: Variant

    @classmethod
    def named(cls, cipher: str, mode: str, mote: str) -> "Algorithm":
        """From names as a job spells them, such as `gcm:table4`."""
        cipher_name, _, cipher_suffix = cipher.partition(":")
        mode_name, _, mode_suffix = mode.partition(":")
        found_cipher, found_mode = CIPHERS[cipher_name], MODES[mode_name]
        return cls(
            found_cipher,
            found_cipher.variant(cipher_suffix, mote),
            found_mode,
            found_mode.variant(mode_suffix, mote),
        )

    def __str__(self) -> str:
        return (
            f"{self.mode.name}:{self.mode_variant.name} over "
            f"{self.cipher.name}:{self.cipher_variant.name}"
        )

    @property
    def key_bytes(self) -> int:
        return self.mode.keys * self.cipher.key_bytes

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.cipher.warnings + self.mode.warnings

    def sizes(self, tag_bytes: int | None = None) -> Sizes:
        return self.mode.sizes(self.cipher.block_bytes, tag_bytes or 1)

    def objection(
        self, message: int | None, header: int | None, nonce: int | None, tag: int | None
    ) -> str | None:
        """Why it cannot take these sizes, if there is a reason. None stands for any size."""
        if self.cipher.block_bytes not in self.mode.block_sizes:
            return (
                f"{self.mode.name} needs a block of {span(self.mode.block_sizes)} bytes, and "
                f"{self.cipher.name} has {self.cipher.block_bytes}"
            )
        sizes = self.sizes(tag)
        for name, size, allowed in (
            ("tag", tag, sizes.tag),
            ("nonce", nonce, sizes.nonce),
            ("header", header, sizes.header),
            ("message", message, sizes.message),
        ):
            if size is not None and size not in (allowed or [0]):
                return (
                    f"{self.mode.name} over {self.cipher.name} takes a {name} of "
                    f"{span(allowed or [0])} bytes, not {size}"
                )
        return None
