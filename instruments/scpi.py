"""A SCPI instrument at the far end of a VISA resource."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol, cast

import pyvisa
from pyvisa.resources import MessageBasedResource

from instruments.errors import BenchError, GlitchError

logger = logging.getLogger(__name__)

ERROR_QUEUE_DEPTH = 20


class Link(Protocol):
    name: str

    def write(self, line: str) -> None: ...

    def read(self) -> str: ...

    def close(self) -> None: ...


class VisaLink:
    def __init__(self, resource: str, library: str, timeout_s: float) -> None:
        self.name = resource
        try:
            opened = pyvisa.ResourceManager(library).open_resource(resource)
        except Exception as error:  # pyvisa-py raises bare Exceptions as well as its own
            raise BenchError(f"cannot open {resource}: {error}") from error
        self._resource = cast(MessageBasedResource, opened)
        self._resource.timeout = timeout_s * 1000
        self._resource.read_termination = self._resource.write_termination = "\n"

    def write(self, line: str) -> None:
        with self._errors():
            self._resource.write(line)

    def read(self) -> str:
        with self._errors():
            return self._resource.read().strip()

    def close(self) -> None:
        self._resource.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (pyvisa.Error, OSError, UnicodeDecodeError) as error:
            raise GlitchError(
                f"{self.name} does not answer ({error}). Check its power, cable and address"
            ) from error


class Scpi:
    """Commands that are checked against the instrument's error queue."""

    def __init__(self, link: Link, models: tuple[str, ...]) -> None:
        self.link = link
        self.identity = self.query("*IDN?")
        # Only the model is matched: the maker has changed its name twice.
        fields = [field.strip() for field in self.identity.split(",")]
        if len(fields) != 4 or fields[1] not in models:
            raise BenchError(
                f"{link.name} is {self.identity!r}, not a {' or '.join(models)}. "
                "Check the resource in the bench file"
            )
        self.model = fields[1]
        for error in self._pending_errors():
            logger.info("%s had an old error queued: %s", link.name, error)

    def query(self, line: str) -> str:
        self.link.write(line)
        return self.link.read()

    def number(self, line: str) -> float:
        reply = self.query(line)
        try:
            return float(reply)
        except ValueError:
            raise GlitchError(f"the {self.model} answered {line} with {reply!r}") from None

    def command(self, line: str) -> None:
        self.link.write(line)
        self.check(line)

    def check(self, after: str) -> None:
        if errors := self._pending_errors():
            raise BenchError(f"the {self.model} refused {after}: {'; '.join(errors)}")

    def expect(self, line: str, wanted: float) -> None:
        found = self.number(line)
        if abs(found - wanted) > 1e-6 * abs(wanted):
            raise BenchError(f"the {self.model} answered {line} with {found:g}, not {wanted:g}")

    def _pending_errors(self) -> list[str]:
        errors: list[str] = []
        while len(errors) <= ERROR_QUEUE_DEPTH:
            reply = self.query("SYST:ERR?")
            if reply.partition(",")[0] in ("0", "+0"):
                break
            errors.append(reply)
        return errors
