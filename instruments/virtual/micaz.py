"""The MICAz's current, from the figures in Crossbow's manual and the parts' data sheets."""

from instruments.virtual.chip import State
from instruments.virtual.flaws import Flaws
from instruments.virtual.mote import VirtualMote

PORT_A = 0
LED_PINS, FLASH_SELECT_PIN, RADIO_REGULATOR_PIN = (0, 1, 2), 3, 5

CPU_A = {State.ACTIVE: 8e-3, State.HALTED: 8e-3, State.IDLE: 3.3e-3, State.ASLEEP: 10e-6}
LED_A = 2.2e-3
RADIO_IDLE_A = 0.43e-3
FLASH_STANDBY_A, FLASH_SELECTED_A = 2e-6, 4e-3
EEPROM_WRITE_A = 2.5e-3


class Micaz(VirtualMote):
    chip_name = "atmega128"
    brown_out_v = 2.5
    reset_vector = 0x0000

    def __init__(self, flaws: Flaws) -> None:
        super().__init__(flaws)
        self.fuses = {"low": 0xFF, "high": 0xD9, "extended": 0xFF}

    def cpu_a(self, state: int, clock_hz: float) -> float:
        return CPU_A[State(state)]

    def board_a(self) -> float:
        chip = self.chip
        return (
            LED_A * sum(chip.drives(PORT_A, pin, high=False) for pin in LED_PINS)
            + RADIO_IDLE_A * (not chip.drives(PORT_A, RADIO_REGULATOR_PIN, high=False))
            + FLASH_SELECTED_A * chip.drives(PORT_A, FLASH_SELECT_PIN, high=False)
            + EEPROM_WRITE_A * bool(chip.activity.writing_memory)
            + FLASH_STANDBY_A
        )

    def pins_changed(self) -> None:
        """Nothing on this board remembers what its pins did."""
