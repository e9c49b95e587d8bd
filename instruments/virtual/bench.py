"""A whole virtual bench: its parts, its wires, and the one loop that serves them."""

import selectors

from instruments.boards import MoteKind
from instruments.virtual.bsl import Loader, ResetSwitch
from instruments.virtual.circuit import Circuit
from instruments.virtual.e3631a import E3631A
from instruments.virtual.flaws import NOMINAL_LEAD_OHMS, Flaws
from instruments.virtual.hp34401a import HP34401A
from instruments.virtual.mib510 import Mib510
from instruments.virtual.micaz import Micaz
from instruments.virtual.telosb import Telosb
from instruments.virtual.wires import LineWire, PtyWire, Rfc2217Wire

REPLY_SLICE_S = 0.002
POLL_S = 0.05


class VirtualBench:
    def __init__(
        self, kind: MoteKind, flaws: Flaws, *, mains_hz: int = 50, real_time: bool = False
    ) -> None:
        self.kind = kind
        self.stopping = False
        self._mains_hz = mains_hz
        self._real_time = real_time
        self._selector = selector = selectors.DefaultSelector()
        self._waits_s: list[float] = []

        self.mote = mote = Micaz(flaws) if kind == "micaz" else Telosb(flaws)
        self.circuit = circuit = Circuit(mote, flaws, real_time=real_time)
        self.supply = E3631A(circuit)
        self.meter = HP34401A(circuit, mains_hz)

        self.supply_wire = LineWire(selector, self.supply.execute)
        self.meter_wire = LineWire(selector, self.meter.execute)
        self._clock_wire = LineWire(selector, lambda line: self._waits_s.append(float(line)))
        self.mote_wire: PtyWire | Rfc2217Wire
        if isinstance(mote, Micaz):
            self.mote_wire = PtyWire(selector, Mib510(circuit, mote).receive)
            self.mote_port = self.mote_wire.path
        else:
            loader = Loader(circuit, mote)
            switch = ResetSwitch(circuit, loader)
            self.mote_wire = Rfc2217Wire(selector, loader.receive, switch.set_lines)
            self.mote_port = f"rfc2217://127.0.0.1:{self.mote_wire.port}"

    def bench_file(self, name: str) -> str:
        """The TOML that reaches this bench."""
        clock = f'\n[clock]\nurl = "tcp://127.0.0.1:{self._clock_wire.port}"\n'
        return f"""\
name = "{name}"
mains_hz = {self._mains_hz}

[supply]
model = "e3631a"
resource = "TCPIP0::127.0.0.1::{self.supply_wire.port}::SOCKET"

[meter]
model = "34401a"
resource = "TCPIP0::127.0.0.1::{self.meter_wire.port}::SOCKET"
lead_ohms = {NOMINAL_LEAD_OHMS}

[mote]
kind = "{self.kind}"
id = "simulated-{self.kind}"
port = "{self.mote_port}"
wiring = "tethered"
{"" if self._real_time else clock}"""

    def serve(self) -> None:
        try:
            while not self.stopping:
                self._step()
        finally:
            for wire in (self.supply_wire, self.meter_wire, self._clock_wire, self.mote_wire):
                wire.close()
            self._selector.close()

    def _step(self) -> None:
        """Wires come first, so that all that the lab sent before it waited has taken effect."""
        time_is_wanted = self._waits_s or self.mote.reply_pending
        if self.mote.transmitted and not self.mote.reply_pending:
            self.mote_wire.send(bytes(self.mote.transmitted))
            self.mote.transmitted.clear()

        ready = self._selector.select(0 if time_is_wanted else POLL_S)
        self.circuit.keep_up_with_wall_clock()
        for key, _ in ready:
            key.data()
        if ready:
            return
        if self._waits_s:
            self.circuit.advance(self._waits_s.pop(0))
            self._clock_wire.write(f"{self.circuit.now_s}\n".encode())
        elif time_is_wanted:
            self.circuit.advance(REPLY_SLICE_S)
