"""A simulated 34461A."""

from instruments.virtual.hp34401a import HP34401A
from instruments.virtual.scpi import Handler, pattern

ABORT = "ABORt"


class Truevolt(HP34401A):
    model = "34461A"
    autozero_header = "[SENSe:]CURRent[:DC]:ZERO:AUTO"
    memory_readings = 10_000
    shunt_ohms = 2.5  # within what the data sheet allows, and not what the driver assumes

    def commands(self) -> dict[str, Handler]:
        return super().commands() | {ABORT: self.device_clear}

    def before_command(self, header: str) -> None:
        if not pattern(ABORT).fullmatch(header):
            super().before_command(header)
