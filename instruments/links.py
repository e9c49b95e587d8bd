"""The ways to reach an instrument through VISA, each with its own way to clear it."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, cast

import pyvisa
from pyvisa.constants import BufferOperation, Parity, StopBits
from pyvisa.resources import MessageBasedResource, SerialInstrument

from instruments.errors import BenchError, GlitchError

if TYPE_CHECKING:
    from instruments.bench_file import LinkSection

DRAIN_S = 0.3
CTRL_C = b"\x03"


def _open(manager: pyvisa.ResourceManager, resource: str) -> MessageBasedResource:
    try:
        return cast(MessageBasedResource, manager.open_resource(resource))
    except Exception as error:  # pyvisa-py raises bare Exceptions as well as its own
        raise GlitchError(f"cannot open {resource}: {error}") from error


def _underlying(resource: MessageBasedResource) -> Any:
    """pyvisa-py's own socket or serial port, for what VISA's interface cannot do with it."""
    session = getattr(resource.visalib, "sessions", {}).get(resource.session)
    return getattr(session, "interface", None)


class Link:
    """GPIB, VXI-11 and HiSLIP, which have a real device clear."""

    things_to_check = "its power, cable and address"
    byte_s = 1 / 16_000
    needs_remote = False

    def __init__(self, manager: pyvisa.ResourceManager, section: "LinkSection") -> None:
        self.name = section.resource
        self._manager = manager
        self._section = section
        self._connect()

    def write(self, line: str) -> None:
        with self._errors():
            self._resource.write(line)

    def read(self, expected_bytes: int = 0) -> str:
        with self._errors():
            self._set_timeout(self._section.timeout_s + expected_bytes * self.byte_s)
            return self._resource.read().strip()

    def clear(self) -> None:
        """Tries to stop what the instrument is doing, and to drop any reply on its way."""
        with self._errors():
            self._clear()

    def close(self) -> None:
        with suppress(pyvisa.Error, OSError):
            self._resource.close()

    def _connect(self) -> None:
        self._resource = _open(self._manager, self.name)
        self._resource.read_termination = self._resource.write_termination = "\n"

    def _set_timeout(self, seconds: float) -> None:
        self._resource.timeout = seconds * 1000

    def _clear(self) -> None:
        self._resource.clear()

    def _drain(self) -> None:
        self._set_timeout(DRAIN_S)
        with suppress(pyvisa.VisaIOError):
            for _ in range(100):
                self._resource.read_raw()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (pyvisa.Error, OSError, UnicodeDecodeError) as error:
            raise GlitchError(
                f"{self.name} does not answer ({error}). Check {self.things_to_check}"
            ) from error


class UsbLink(Link):
    """USBTMC. A vendor's VISA can clear it; with pyvisa-py, reading out is all there is."""

    def _clear(self) -> None:
        with suppress(pyvisa.VisaIOError, NotImplementedError):
            self._resource.clear()
        self._drain()


class SocketLink(Link):
    """A raw socket has no device clear, but a late reply cannot follow us to a new one."""

    def _clear(self) -> None:
        self.close()
        self._connect()


class SerialLink(Link):
    """RS-232, with no flow control: each line is short, and is answered before the next."""

    things_to_check = (
        "that it has a null-modem cable, that its panel is set to RS-232 with the bench file's "
        "baud and parity and two stop bits, and that it takes SYST:REM"
    )
    needs_remote = True

    def _connect(self) -> None:
        super()._connect()  # opening raises DTR, without which the instrument sends nothing
        port, section = cast(SerialInstrument, self._resource), self._section
        self.byte_s = 11 / section.baud
        try:
            port.baud_rate, port.stop_bits = section.baud, StopBits.two
            if section.parity != "none":
                port.data_bits, port.parity = 7, Parity[section.parity]
        except Exception as error:  # termios.error, among others
            self.close()
            raise BenchError(f"{self.name} refuses its baud or parity: {error}") from error

    def close(self) -> None:
        with suppress(BenchError):
            self.write("SYST:LOC")  # or the panel stays locked
        super().close()

    def _clear(self) -> None:
        """Never VISA's clear, which has frozen such instruments. Ctrl-C needs DTR to be low."""
        self._set_dtr(high=False)
        self._resource.write_raw(CTRL_C)
        time.sleep(DRAIN_S)
        self._set_dtr(high=True)
        self._drain()
        self._resource.flush(BufferOperation.discard_read_buffer)

    def _set_dtr(self, *, high: bool) -> None:
        with suppress(OSError, pyvisa.Error):  # not every port has the line
            if port := _underlying(self._resource):
                port.dtr = high
            else:
                attribute = pyvisa.constants.ResourceAttribute.asrl_dtr_state
                self._resource.set_visa_attribute(attribute, int(high))


class PrologixAdapter:
    """A GPIB controller on USB or Ethernet, shared by the instruments on its bus."""

    def __init__(self, manager: pyvisa.ResourceManager, resource: str) -> None:
        self._manager = manager
        self._name = resource
        self.generation = 0
        self._connect()

    def _connect(self) -> None:
        self.resource = _open(self._manager, self._name)
        self.generation += 1
        try:
            if isinstance(connection := _underlying(self.resource), socket.socket):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # The longest there is. pyvisa-py's 50 ms would miss the end of a burst.
            self.resource.write_raw(b"++read_tmo_ms 3000\n")
        except (pyvisa.Error, OSError) as error:
            raise GlitchError(f"the adapter {self._name} does not answer ({error})") from error

    def check_connected(self) -> None:
        """pyvisa-py would spin for ever, draining a socket that has closed."""
        connection = _underlying(self.resource)
        with suppress(BlockingIOError):
            peek = socket.MSG_PEEK | socket.MSG_DONTWAIT
            if isinstance(connection, socket.socket) and not connection.recv(1, peek):
                raise ConnectionError("the adapter has hung up")

    def reconnect(self) -> None:
        self.close()
        self._connect()

    def close(self) -> None:
        with suppress(pyvisa.Error, OSError):
            self.resource.close()


class PrologixLink(Link):
    things_to_check = "its power and GPIB address, and the adapter's cable"

    def __init__(
        self, manager: pyvisa.ResourceManager, section: "LinkSection", adapter: PrologixAdapter
    ) -> None:
        self._adapter = adapter
        super().__init__(manager, section)

    def write(self, line: str) -> None:
        if self._generation != self._adapter.generation:
            self._connect()
        with self._errors():
            self._adapter.check_connected()
        super().write(line)

    def _connect(self) -> None:
        self._resource = _open(self._manager, self.name)  # which takes no termination
        self._generation = self._adapter.generation

    def _set_timeout(self, seconds: float) -> None:
        self._adapter.resource.timeout = seconds * 1000  # the instrument's own is ignored

    def _clear(self) -> None:
        self._adapter.reconnect()
        self._connect()
        self._resource.clear()


def open_link(
    manager: pyvisa.ResourceManager, section: "LinkSection", adapter: PrologixAdapter | None
) -> Link:
    name = section.resource.upper()
    if name.startswith("GPIB") and adapter:
        return PrologixLink(manager, section, adapter)
    if name.endswith("::SOCKET"):
        return SocketLink(manager, section)
    if name.startswith(("ASRL", "COM")):
        return SerialLink(manager, section)
    return (UsbLink if name.startswith("USB") else Link)(manager, section)
