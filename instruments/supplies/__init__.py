"""Bench supplies. Each module here has `MODELS`, and a `Driver` that is a `Supply`."""

from typing import Protocol


class Supply(Protocol):
    identity: str

    @staticmethod
    def tolerance_v(volts: float) -> float:
        """How far the output may be from this setting."""

    @staticmethod
    def stability_v(volts: float) -> float:
        """How far it may wander from what a calibration found."""

    def switch_on(self, volts: float, limit_a: float) -> None:
        """Sets both limits and reads them back before the output goes on."""

    def adjust(self, volts: float, limit_a: float) -> None:
        """Changes the output without interrupting it."""

    def switch_off(self) -> None: ...

    def check_regulation(self) -> None:
        """Raises unless the output has held its voltage since it went on or was last checked."""
