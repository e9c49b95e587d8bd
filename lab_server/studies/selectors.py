"""How a study's file points at one figure of one run."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from lab_server.catalogue import Algorithm
from lab_server.catalogue.entries import FAST
from lab_server.jobs.queue import HOST
from lab_server.studies.quantities import QuantityName
from lab_server.sweep.fields import CipherName, ModeName, Optimize

Part = Literal["cipher", "mode"]
PARTS: tuple[Part, ...] = ("cipher", "mode")


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Selector(Strict):
    """Built up from a study's, a table's, a column's and a row's. The last to set a field wins."""

    mote: str | None = None
    cipher: CipherName | None = None
    mode: ModeName | None = None
    operation: str | None = None
    optimize: Optimize | None = None
    message_bytes: int | None = None
    header_bytes: int | None = None
    nonce_bytes: int | None = None
    tag_bytes: int | None = None
    supply_v: float | None = None
    clock_hz: int | None = None

    quantity: QuantityName | None = None
    keep: tuple[Part, ...] = ()
    """Where the variant is itself the subject, so that `:fast` must not replace it."""
    reason: str | None = None
    """Why the lab has no such figure."""

    def __or__(self, other: "Selector") -> Self:
        return self.model_copy(update=other.model_dump(exclude_unset=True))

    def fast(self) -> Self:
        names = {part: getattr(self, part) for part in replaceable(self.mote, self.keep)}
        return self.model_copy(update={part: fast(name) for part, name in names.items() if name})

    def columns(self) -> dict[str, Any]:
        """Those of the run that is meant, without any that do not apply to it."""
        columns = self.model_dump(exclude={"quantity", "keep", "reason"}, exclude_none=True)
        if self.mode and self.mote:
            algorithm = Algorithm.named(self.cipher, self.mode, self.mote)
            for size in ("message", "header", "nonce", "tag"):
                if self.operation == "setup" or not getattr(algorithm.sizes(), size):
                    columns.pop(f"{size}_bytes", None)
            if not algorithm.cipher:
                columns.pop("cipher", None)
        return columns


def replaceable(mote: str | None, keep: tuple[Part, ...]) -> list[Part]:
    """The host has no `:fast` of its own: there it is only another name for the plain variant."""
    return [] if mote == HOST else [part for part in PARTS if part not in keep]


def fast(name: str) -> str:
    return f"{name.partition(':')[0]}:{FAST}"
