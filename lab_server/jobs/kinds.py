"""Which kind of job a request is. A new kind is one module, and an entry here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Discriminator, Tag, TypeAdapter
from sqlalchemy.orm import Session

from instruments.bench_file import lower
from lab_server.jobs import host, images, instructions, sweeps
from lab_server.jobs.plans import Plan
from lab_server.jobs.progress import Progress
from lab_server.jobs.queue import HOST
from lab_server.sweep.fields import Request
from lab_server.sweep.host import HostJobRequest
from lab_server.sweep.images import ImageJobRequest
from lab_server.sweep.instructions import InstructionJobRequest
from lab_server.sweep.request import JobRequest


@dataclass(frozen=True)
class Kind:
    request: type[Request]
    plan: Callable[[Session, Any], Plan]
    run: Callable[[Progress], None]


KINDS = {
    "sweep": Kind(JobRequest, sweeps.plan, sweeps.run),
    "host": Kind(HostJobRequest, host.plan, host.run),
    "instructions": Kind(InstructionJobRequest, instructions.plan, instructions.run),
    "image": Kind(ImageJobRequest, images.plan, images.run),
}


def kind_of(request: Any) -> str:
    """Of a request, or of the JSON that is to be one."""
    fields = dict(request) if isinstance(request, dict | BaseModel) else {}
    if lower(fields.get("mote")) == HOST:
        return "host"
    return next((kind for kind in ("image", "instructions") if kind in fields), "sweep")


AnyRequest = Annotated[
    Annotated[JobRequest, Tag("sweep")]
    | Annotated[HostJobRequest, Tag("host")]
    | Annotated[InstructionJobRequest, Tag("instructions")]
    | Annotated[ImageJobRequest, Tag("image")],
    Discriminator(kind_of),
]
parse_request: Callable[[Any], Request] = TypeAdapter(AnyRequest).validate_python
