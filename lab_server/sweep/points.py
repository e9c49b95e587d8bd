"""Expanding a request into the points that can be measured, and those that cannot."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from instruments.boards import BOARDS
from instruments.meters.hp34401a import SHUNT_OHMS
from instruments.mote.protocol import Operation, Workload
from instruments.supplies import e3631a
from lab_server.catalogue import CIPHERS, MODES, Algorithm, Uploads, find_mode
from lab_server.catalogue.entries import Cipher, Mode
from lab_server.errors import RefusalError
from lab_server.sweep.fields import OperationName, Optimize
from lab_server.sweep.request import BenchRequest, JobRequest

MAX_POINTS = 10_000


@dataclass(frozen=True)
class Point:
    cipher: str | None
    mode: str
    optimize: Optimize
    supply_v: float
    clock_hz: int
    operation: OperationName
    tag_bytes: int | None
    nonce_bytes: int | None
    header_bytes: int | None
    message_bytes: int | None
    version: str | None = None
    """Of the cipher or the mode, if it is an upload."""

    def algorithm(self, mote: str, uploads: Uploads | None = None) -> Algorithm:
        return Algorithm.named(self.cipher, self.mode, mote, uploads)

    def workload(self, algorithm: Algorithm) -> Workload:
        bare_block = algorithm.mode.kind == "block"
        return Workload(
            Operation[self.operation.upper()],
            nonce_bytes=self.nonce_bytes or 0,
            header_bytes=self.header_bytes or 0,
            input_bytes=algorithm.block_bytes if bare_block else self.message_bytes or 0,
            tag_bytes=self.tag_bytes or 0,
        )


@dataclass(frozen=True)
class Sweep:
    points: list[Point]
    """Those that share an image, and then a voltage, are next to each other."""
    skipped: list[tuple[Point, str]]


def expand(request: JobRequest, uploads: Uploads | None = None) -> Sweep:
    uploads = uploads or {}
    _check_names(request, uploads)
    check_board_limits(request)
    count = _count(request, uploads)
    if count > MAX_POINTS:
        raise RefusalError(
            "body", count, f"the sweep has {count} points, and a job may have {MAX_POINTS}"
        )

    sweep = Sweep([], [])
    for point in _points(request, uploads):
        sizes = (point.message_bytes, point.header_bytes, point.nonce_bytes, point.tag_bytes)
        algorithm = point.algorithm(request.mote, uploads)
        if reason := algorithm.absence(request.mote) or algorithm.objection(*sizes):
            sweep.skipped.append((point, reason))
        else:
            sweep.points.append(point)
    if not sweep.points:
        raise RefusalError(
            "modes", request.modes, f"no point of the sweep is possible: {sweep.skipped[0][1]}"
        )
    return sweep


def _check_names(request: JobRequest, uploads: Uploads) -> None:
    for field, spellings, built_in, kind, other_field in (
        ("ciphers", request.ciphers or [], CIPHERS, Cipher, "modes"),
        ("modes", request.modes, MODES, Mode, "ciphers"),
    ):
        for spelling in spellings:
            if spelling in uploads and not isinstance(uploads[spelling], kind):
                raise RefusalError(field, spelling, f"is an upload that belongs in {other_field}")
            if spelling not in uploads and spelling.partition(":")[0] not in built_in:
                allowed = f"{', '.join(built_in)}, or the name of an upload"
                raise RefusalError(field, spelling, f"should be one of {allowed}")


def clocks_hz(request: BenchRequest) -> list[int]:
    return request.clock_hz or [BOARDS[request.mote].default_clock_hz]


def check_board_limits(request: BenchRequest) -> None:
    """On the reference bench. The worker checks again, with its own instruments and leads."""
    board = BOARDS[request.mote]
    low_hz, high_hz = board.clock_range_hz
    for clock_hz in clocks_hz(request):
        if not low_hz <= clock_hz <= high_hz:
            allowed = low_hz if low_hz == high_hz else f"from {low_hz} to {high_hz}"
            raise RefusalError("clock_hz", clock_hz, f"should be {allowed} on a {board.kind}")
    for volts in request.supply_v:
        tolerance_v = e3631a.Driver.tolerance_v(volts)
        if objection := board.objection(volts, tolerance_v, SHUNT_OHMS, max(clocks_hz(request))):
            raise RefusalError("supply_v", volts, objection)


def _pairs(request: JobRequest, uploads: Uploads) -> list[tuple[str | None, str]]:
    """A mode that takes no cipher comes once, however many ciphers the job names."""
    with_cipher = [mode for mode in request.modes if find_mode(mode, uploads).needs_cipher]
    if with_cipher and not request.ciphers:
        raise RefusalError("ciphers", None, f"is required, since {with_cipher[0]} needs a cipher")
    return [
        *itertools.product(request.ciphers or [], with_cipher),
        *((None, mode) for mode in request.modes if mode not in with_cipher),
    ]


def _size_axes(
    request: JobRequest, algorithm: Algorithm, operation: OperationName
) -> list[Sequence[int | None]]:
    """A size that does not apply has the one value None, so that it makes no duplicates."""
    sizes = algorithm.sizes()
    return [
        asked if asked and allowed and operation != "setup" else [None]
        for asked, allowed in (
            (request.tag_bytes, sizes.tag),
            (request.nonce_bytes, sizes.nonce),
            (request.header_bytes, sizes.header),
            (request.message_bytes, sizes.message),
        )
    ]


def _count(request: JobRequest, uploads: Uploads) -> int:
    conditions = len(request.optimize) * len(request.supply_v) * len(clocks_hz(request))
    algorithms = [
        Algorithm.named(*pair, request.mote, uploads) for pair in _pairs(request, uploads)
    ]
    return conditions * sum(
        math.prod(map(len, _size_axes(request, algorithm, operation)))
        for algorithm in algorithms
        for operation in request.operations
    )


def _points(request: JobRequest, uploads: Uploads) -> Iterator[Point]:
    axes = (request.optimize, request.supply_v, clocks_hz(request), request.operations)
    for cipher, mode in _pairs(request, uploads):
        algorithm = Algorithm.named(cipher, mode, request.mote, uploads)
        version = algorithm.upload.name if algorithm.upload else None
        for optimize, supply_v, clock_hz, operation in itertools.product(*axes):
            for tag, nonce, header, message in itertools.product(
                *_size_axes(request, algorithm, operation)
            ):
                by_default = nonce is None and operation != "setup"
                nonce_bytes = algorithm.sizes(tag).default_nonce if by_default else nonce
                sizes = (tag, nonce_bytes, header, message)
                yield Point(cipher, mode, optimize, supply_v, clock_hz, operation, *sizes, version)
