"""Measuring loops of single instructions."""

from sqlalchemy.orm import Session

from lab_server.errors import RefusalError
from lab_server.jobs.plans import Plan
from lab_server.jobs.progress import Progress
from lab_server.sweep.fields import Request


class InstructionJobRequest(Request):
    instructions: str


def plan(session: Session, request: InstructionJobRequest) -> Plan:
    raise RefusalError("body", None, "this kind of job is not supported")


def run(progress: Progress) -> None:
    raise NotImplementedError
