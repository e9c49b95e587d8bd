import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from instruments.errors import BenchError
from instruments.mote.link import MoteLink
from instruments.mote.protocol import Command, decode_reply, encode_request

IMAGE = 0x11223344


def reply(sequence, boot_count=7, body=b""):
    payload = struct.pack("<IHHI", IMAGE, boot_count, sequence, 0) + body
    payload += struct.pack("<I", zlib.crc32(payload))
    return b"\xc0" + payload.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") + b"\xc0"


class Answers:
    """Gives the next of its answers to each request."""

    in_waiting = 0

    def __init__(self, *answers):
        self.answers, self.ready = list(answers), b""

    def write(self, data):
        self.ready = self.answers.pop(0)

    def read(self, size):
        data, self.ready = self.ready[:size], self.ready[size:]
        return data


def ask(link):
    return link.ask(Command.REPORT, b"", timeout_s=0.1).body


def test_a_requests_bytes():
    assert encode_request(0xDBC0, Command.PING, b"").startswith(bytes.fromhex("c0 dbdc dbdd 0000"))


@given(st.binary(max_size=40))
def test_any_body_survives_framing(body):
    assert decode_reply(reply(1, body=body)[1:-1]).body == body


def test_every_flipped_bit_is_caught():
    frame = reply(1, body=struct.pack("<II", 3_686_400, 460_800))[1:-1]
    for bit in range(8 * len(frame)):
        damaged = bytearray(frame)
        damaged[bit // 8] ^= 1 << bit % 8
        assert decode_reply(bytes(damaged)) is None


def test_a_damaged_reply_is_asked_for_again_but_not_for_ever():
    damaged = reply(1, body=b"a").replace(b"a", b"b")
    assert ask(MoteLink(Answers(damaged, reply(2, body=b"a")), IMAGE)) == b"a"
    with pytest.raises(BenchError, match="checksum"):
        ask(MoteLink(Answers(*[damaged] * 3), IMAGE))


def test_a_late_reply_is_not_taken_for_the_answer():
    assert ask(MoteLink(Answers(reply(0, body=b"old") + reply(1, body=b"new")), IMAGE)) == b"new"


def test_a_reset_is_noticed():
    link = MoteLink(Answers(reply(1), reply(2, boot_count=8)), IMAGE)
    ask(link)
    with pytest.raises(BenchError, match="has reset"):
        ask(link)
