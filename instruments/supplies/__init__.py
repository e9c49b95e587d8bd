"""Bench supplies. The module named as the bench file's `model` has a `Driver` class."""

from typing import Protocol


class Supply(Protocol):
    identity: str

    @staticmethod
    def tolerance_v(volts: float) -> float:
        """How far the output may be from this setting."""

    def switch_on(self, volts: float, limit_a: float) -> None:
        """Sets both limits and reads them back before the output goes on."""

    def switch_off(self) -> None: ...

    def check_regulation(self) -> None:
        """Raises unless the output has held its voltage since it went on or was last checked."""
