"""What an operation really costs on a virtual bench, worked out without the lab's analysis."""

from dataclasses import dataclass

from instruments.virtual.chip import State
from tests.support.benches import symbols


@dataclass
class Truth:
    cycles: float
    energy_uj: float


class Witness:
    """Takes the power from the circuit, and the cycles from the emulator, in every window.

    It watches the empty function and the timed one by turns, as the firmware goes through them.
    """

    def __init__(self, virtual, image, operation):
        self._circuit, self._chip = virtual.circuit, virtual.mote.chip
        self._addresses = symbols(image)["timed_nothing"], symbols(image)[f"timed_{operation}"]
        self._run = virtual.mote.run
        self._asleep_w = self._empty_cycles = None
        self.windows = []
        self._chip.signals.watch.address = self._addresses[0]
        virtual.mote.run = self._observe

    def _observe(self, until_s):
        circuit, watch, activity = self._circuit, self._chip.signals.watch, self._chip.activity
        power_w, state, clock_hz = (
            circuit.mote_v * circuit.current_a,
            activity.state,
            activity.clock_hz,
        )
        calls, cycles = watch.calls, watch.cycles
        self._run(until_s)
        if state == State.ASLEEP and circuit.mote.running and watch.calls:
            if self._empty_cycles is None:
                self._empty_cycles = watch.cycles / watch.calls
                watch.address = self._addresses[1]
            self._asleep_w = power_w
        elif self._asleep_w is not None and watch.calls > calls:
            net_cycles = watch.cycles - cycles - self._empty_cycles * (watch.calls - calls)
            net_uj = (power_w - self._asleep_w) * net_cycles / clock_hz * 1e6
            self.windows.append((watch.calls - calls, net_cycles, net_uj))

    @property
    def calls(self):
        return sum(calls for calls, _, _ in self.windows)

    @property
    def truth(self):
        _, cycles, energy_uj = map(sum, zip(*self.windows, strict=True))
        return Truth(cycles / self.calls, energy_uj / self.calls)
