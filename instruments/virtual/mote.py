"""A board around an emulated chip: its power, its reset line and its serial line."""

import logging
import math
from abc import ABC, abstractmethod
from collections import deque

from instruments.virtual.chip import Chip, ChipName, State
from instruments.virtual.flaws import Flaws

logger = logging.getLogger(__name__)

BITS_PER_BYTE = 10
BAUD_TOLERANCE = 0.03
PATIENCE_S = 0.25
"""A mote that has been still for this long is not about to reply."""
LONGEST_REPLY_S = 60.0


class VirtualMote(ABC):
    chip_name: ChipName
    brown_out_v: float
    reset_vector: int

    def __init__(self, flaws: Flaws) -> None:
        self.chip = Chip(self.chip_name)
        self.chip.signals.crystal_ratio = 1 + flaws.crystal_error
        self.chip.signals.oscillator_ratio = 1 + flaws.oscillator_error
        self.now_s = 0.0
        self.powered = False
        self.held = False
        """In reset, in its loader, or with no program to run."""
        self.host_baud = 0.0
        self.transmitted = bytearray()
        self._arriving: deque[tuple[float, int]] = deque()
        self._asked_s = self._stirred_s = -math.inf

    @abstractmethod
    def current_at_3v_a(self) -> float:
        """For what the chip is doing now. The current is proportional to the voltage."""

    @abstractmethod
    def pins_changed(self) -> None:
        """Called whenever the chip's activity changes."""

    @property
    def running(self) -> bool:
        return self.powered and not self.held

    def set_power(self, *, on: bool) -> None:
        if on and not self.powered:
            self.held = self._blank()
            self.chip.reset(power_was_lost=True)
        self.powered = on

    def hold(self) -> None:
        self.held = True
        self.chip.reset(power_was_lost=False)

    def release(self) -> None:
        self.held = self._blank()
        self.chip.reset(power_was_lost=False)

    def receive(self, data: bytes, baud: float) -> None:
        self.host_baud = baud
        self._asked_s = self._stirred_s = self.now_s
        due_s = self._arriving[-1][0] if self._arriving else self.now_s
        for byte in data:
            due_s += BITS_PER_BYTE / baud
            self._arriving.append((due_s, byte))

    @property
    def reply_pending(self) -> bool:
        """Whether the host is waiting for what only the passing of time can bring."""
        if self.now_s - self._asked_s > LONGEST_REPLY_S:
            return False
        if self._busy():
            return True
        if self.transmitted or self.now_s - self._stirred_s > PATIENCE_S:
            self._asked_s = -math.inf
        return self._asked_s > -math.inf

    def run(self, until_s: float) -> None:
        """Stops early whenever the current may have changed."""
        if self._arriving:
            until_s = min(until_s, self._arriving[0][0])
        signals = self.chip.signals
        if not self.running or self.chip.activity.state == State.HALTED:
            self.now_s = max(until_s, self.now_s)
        elif until_s > self.now_s:
            self.now_s += self.chip.run(max(until_s - self.now_s, 1e-9))
            if signals.sent >= 0 and self._in_tune():
                self.transmitted.append(signals.sent)
            if signals.fault:
                logger.warning("The virtual mote halted: its program %s", signals.fault.decode())
        while self._arriving and self._arriving[0][0] <= self.now_s:
            byte = self._arriving.popleft()[1]
            if self.running and self._in_tune():
                self.chip.receive(byte)
        if self._busy():
            self._stirred_s = self.now_s

    def _blank(self) -> bool:
        return bytes(self.chip.flash[self.reset_vector :][:2]) == b"\xff\xff"

    def _busy(self) -> bool:
        working = self.chip.activity.state == State.ACTIVE or self.chip.signals.sending
        return bool(self._arriving or (self.running and working))

    def _in_tune(self) -> bool:
        return bool(abs(self.chip.signals.baud - self.host_baud) < BAUD_TOLERANCE * self.host_baud)
