"""Timing the host build."""

from sqlalchemy.orm import Session

from lab_server.errors import RefusalError
from lab_server.jobs.plans import Plan
from lab_server.jobs.progress import Progress
from lab_server.sweep.fields import Request


class HostJobRequest(Request):
    pass


def plan(session: Session, request: HostJobRequest) -> Plan:
    raise RefusalError("body", None, "this kind of job is not supported")


def run(progress: Progress) -> None:
    raise NotImplementedError
