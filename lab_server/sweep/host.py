"""A sweep of the host build, which has no supply or clock to set, and room for long messages."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from instruments.mote.protocol import (
    MAX_HEADER_BYTES,
    MAX_MESSAGE_BYTES,
    MAX_NONCE_BYTES,
    MAX_TAG_BYTES,
    Operation,
    Workload,
)
from lab_server.catalogue import MODES, Algorithm
from lab_server.errors import RefusalError
from lab_server.sweep.fields import (
    AnyCase,
    Between,
    CipherName,
    ModeName,
    OperationName,
    Optimize,
    Request,
    Swept,
)
from lab_server.sweep.points import MAX_POINTS

LONGEST_MESSAGE_BYTES = 16_384


class HostJobRequest(Request):
    """Time per operation on a worker's own computer. Every list is swept."""

    mote: Annotated[Literal["host"], AnyCase]
    ciphers: Swept[CipherName] | None = Field(None, examples=[["aes128"]])
    modes: Swept[ModeName] = Field(examples=[["ocb1", "gcm:table8x16"]])
    operations: Swept[Annotated[OperationName, AnyCase]] = ["encrypt"]
    message_bytes: Swept[Annotated[int, Between(0, LONGEST_MESSAGE_BYTES)]] = [29]
    header_bytes: Swept[Annotated[int, Between(0, MAX_HEADER_BYTES)]] = [8]
    tag_bytes: Swept[Annotated[int, Between(1, MAX_TAG_BYTES)]] = [4]
    nonce_bytes: Swept[Annotated[int, Between(0, MAX_NONCE_BYTES)]] | None = None
    optimize: Swept[Annotated[Optimize, AnyCase]] = ["size"]


@dataclass(frozen=True)
class HostPoint:
    cipher: str | None
    mode: str
    optimize: Optimize
    operation: OperationName
    tag_bytes: int | None
    nonce_bytes: int | None
    header_bytes: int | None
    message_bytes: int | None

    @property
    def algorithm(self) -> Algorithm:
        return Algorithm.named(self.cipher, self.mode, "host")

    @property
    def workload(self) -> Workload:
        algorithm = self.algorithm
        size = algorithm.block_bytes if algorithm.mode.kind == "block" else self.message_bytes
        sizes = (self.nonce_bytes, self.header_bytes, size, self.tag_bytes)
        return Workload(Operation[self.operation.upper()], *(each or 0 for each in sizes))

    def objection(self) -> str | None:
        algorithm, message = self.algorithm, self.message_bytes
        # A mode that takes a mote's longest message is limited only by the mote.
        if message and MAX_MESSAGE_BYTES in (algorithm.sizes(self.tag_bytes).message or ()):
            message = min(message, MAX_MESSAGE_BYTES)
        return algorithm.absence("host") or algorithm.objection(
            message, self.header_bytes, self.nonce_bytes, self.tag_bytes
        )


def host_points(request: HostJobRequest) -> list[HostPoint]:
    """Possible or not. Those that share a build are next to each other."""
    points = list(itertools.islice(_points(request), MAX_POINTS + 1))
    if len(points) > MAX_POINTS:
        raise RefusalError("body", None, f"the sweep has over the {MAX_POINTS} points of a job")
    return points


def _points(request: HostJobRequest) -> Iterator[HostPoint]:
    for mode in request.modes:
        for cipher, optimize, operation in itertools.product(
            _ciphers(request, mode), request.optimize, request.operations
        ):
            for sizes in _sizes(request, Algorithm.named(cipher, mode, "host"), operation):
                yield HostPoint(cipher, mode, optimize, operation, *sizes)


def _ciphers(request: HostJobRequest, mode: str) -> Sequence[str | None]:
    if not MODES[mode.partition(":")[0]].needs_cipher:
        return [None]
    if not request.ciphers:
        raise RefusalError("ciphers", None, f"is required, since {mode} needs a cipher")
    return request.ciphers


def _sizes(
    request: HostJobRequest, algorithm: Algorithm, operation: OperationName
) -> Iterator[tuple[int | None, int | None, int | None, int | None]]:
    """Tag, nonce, header and message. One that does not apply is None, and makes no duplicates."""

    def axis(asked: list[int] | None, allowed: Sequence[int] | None) -> Sequence[int | None]:
        return asked if asked and allowed else [None]

    if operation == "setup":
        yield None, None, None, None
        return
    sizes = algorithm.sizes()
    for tag in axis(request.tag_bytes, sizes.tag):
        by_default = [algorithm.sizes(tag).default_nonce]
        yield from itertools.product(
            [tag],
            request.nonce_bytes if request.nonce_bytes and sizes.nonce else by_default,
            axis(request.header_bytes, sizes.header),
            axis(request.message_bytes, sizes.message),
        )
