"""The CC2420 of both motes, modelled from its data sheet (SWRS041). Nothing here is measured."""

from lab_server.recommend.needs import Needs

BYTE_S = 8 / 250_000
CURRENT_MA = {"encrypt": 17.4, "decrypt": 18.8}
"""Sending at 0 dBm, and receiving."""
PREAMBLE_BYTES = 6
"""With the start of the frame and its length."""
CHECKSUM_BYTES = 2
MAX_FRAME_BYTES = 127


def radio_uj(needs: Needs, size_bytes: float) -> float:
    current_ma = sum(CURRENT_MA[operation] for operation in needs.operations)
    return 1e3 * size_bytes * BYTE_S * current_ma * needs.supply_v


def battery_days(needs: Needs, idle_ma: float, added_uj: float) -> float:
    """For a mote that only sleeps and handles these packets, each dearer by `added_uj`."""
    message_bytes = sum(size * share for size, share in needs.shares.items())
    frame_bytes = PREAMBLE_BYTES + needs.header_bytes + message_bytes + CHECKSUM_BYTES
    packet_uj = radio_uj(needs, frame_bytes) + added_uj
    packets_ma = 1e-3 * packet_uj / needs.supply_v * needs.packets_per_hour / 3600
    return needs.battery_mah / (idle_ma + packets_ma) / 24
