"""A job as a researcher submits it."""

import re
from typing import Annotated

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator

from instruments.bench_file import lower
from instruments.boards import ABSOLUTE_MAX_V, MoteKind
from instruments.mote.protocol import (
    MAX_HEADER_BYTES,
    MAX_MESSAGE_BYTES,
    MAX_NONCE_BYTES,
    MAX_TAG_BYTES,
)
from lab_server.catalogue import CIPHERS, MODES, UPLOAD_NAME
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


class BenchRequest(Request):
    """What every job that is measured on a bench has."""

    mote: Annotated[MoteKind, AnyCase]
    supply_v: Swept[Annotated[float, Between(1.8, ABSOLUTE_MAX_V)]] = [3.0]
    clock_hz: Swept[Annotated[int, Between(1_000_000, 8_000_000)]] | None = Field(
        None, description="By default, the board's own. Only a TelosB's can be changed."
    )
    precision: Annotated[float, Between(0.00001, 0.5)] = Field(
        0.002, description="The relative half-width that repeatability should reach."
    )
    temperature_c: Annotated[float, Between(-40, 85)] | None = Field(
        None, description="Recorded with each run, in place of the bench file's."
    )
    min_repeats: Annotated[int, Between(3, 100)] = 3
    window_s: Annotated[float, Between(0.2, 60)] = 0.5


def _or_an_upload(value: object, built_in: ValidatorFunctionWrapHandler) -> object:
    """Only the database knows the uploads, so such a name is checked as the sweep is expanded."""
    match = isinstance(value, str) and re.fullmatch(rf"({UPLOAD_NAME})(:\w{{1,40}})?", lower(value))
    return match[0] if match and match[1] not in CIPHERS | MODES else built_in(value)


OrAnUpload = WrapValidator(_or_an_upload)


class JobRequest(BenchRequest):
    """Every list is swept, and a single value stands for a list of one."""

    ciphers: Swept[Annotated[CipherName, OrAnUpload]] | None = Field(None, examples=[["aes128"]])
    modes: Swept[Annotated[ModeName, OrAnUpload]] = Field(examples=[["eax", "gcm:table4"]])
    operations: Swept[Annotated[OperationName, AnyCase]] = ["encrypt"]
    message_bytes: Swept[Annotated[int, Between(0, MAX_MESSAGE_BYTES)]] = [29]
    header_bytes: Swept[Annotated[int, Between(0, MAX_HEADER_BYTES)]] = [8]
    tag_bytes: Swept[Annotated[int, Between(1, MAX_TAG_BYTES)]] = [4]
    nonce_bytes: Swept[Annotated[int, Between(0, MAX_NONCE_BYTES)]] | None = Field(
        None, description="By default, each mode's own."
    )
    optimize: Swept[Annotated[Optimize, AnyCase]] = ["size"]
