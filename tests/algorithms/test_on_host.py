"""The portable C, under ASan and UBSan, against an independent library and against itself."""

import random
from dataclasses import replace

import pytest
from Crypto.Cipher import AES

from instruments.mote.harness import Sealed
from instruments.mote.protocol import Operation, Workload
from lab_server.catalogue import Algorithm
from lab_server.measure.checks import check_known_answers
from tests.support.hosts import sanitized

AEAD_MODES = ["eax", "gcm", "gcm:table4", "ocb2", "ccfb-h"]
LENGTHS = [0, 1, 11, 12, 13, 15, 16, 17, 24, 31, 32, 33, 100, 256]


def flipped(data, draw):
    index = draw.randrange(len(data))
    return data[:index] + bytes([data[index] ^ 1 << draw.randrange(8)]) + data[index + 1 :]


def test_aes_agrees_with_pycryptodome():
    draw = random.Random(1)
    with sanitized("aes128", "ecb") as host:
        for _ in range(100):
            key, block = draw.randbytes(16), draw.randbytes(16)
            sealed = Sealed(AES.new(key, AES.MODE_ECB).encrypt(block), b"")
            assert host.encrypt(key, b"", b"", block, 0) == sealed
            assert host.decrypt(key, b"", b"", sealed) == block


@pytest.mark.parametrize(
    ("mode", "theirs"), [("eax", AES.MODE_EAX), ("gcm", AES.MODE_GCM), ("gcm:table4", AES.MODE_GCM)]
)
def test_modes_agree_with_pycryptodome(mode, theirs):
    draw = random.Random(2)
    with sanitized("aes128", mode) as host:
        for _ in range(150):
            key, nonce = draw.randbytes(16), draw.randbytes(draw.choice([1, 8, 12, 16, 17, 64]))
            header = draw.randbytes(draw.choice(LENGTHS))
            message = draw.randbytes(draw.choice([*LENGTHS, 512]))
            tag_bytes = draw.randint(4, 16)
            cipher = AES.new(key, theirs, nonce=nonce, mac_len=tag_bytes)
            cipher.update(header)
            sealed = Sealed(*cipher.encrypt_and_digest(message))
            assert host.encrypt(key, nonce, header, message, tag_bytes) == sealed
            assert host.decrypt(key, nonce, header, sealed) == message


@pytest.mark.parametrize("mode", AEAD_MODES)
def test_round_trip_and_every_kind_of_forgery(mode):
    """The harness raises if a rejected message leaves plaintext behind."""
    draw = random.Random(3)
    algorithm = Algorithm.named("aes128", mode, "host")
    with sanitized("aes128", mode) as host:
        check_known_answers(host, algorithm)
        for size in LENGTHS[1:]:
            key, nonce = draw.randbytes(16), draw.randbytes(algorithm.sizes(8).default_nonce)
            header, message = draw.randbytes(draw.choice(LENGTHS[1:])), draw.randbytes(size)
            sealed = host.encrypt(key, nonce, header, message, 8)
            assert host.decrypt(key, nonce, header, sealed) == message
            assert host.decrypt(key, flipped(nonce, draw), header, sealed) is None
            assert host.decrypt(key, nonce, flipped(header, draw), sealed) is None
            for part in ("ciphertext", "tag"):
                forged = replace(sealed, **{part: flipped(getattr(sealed, part), draw)})
                assert host.decrypt(key, nonce, header, forged) is None


@pytest.mark.parametrize("operation", Operation)
def test_the_largest_workload_stays_inside_the_arena(operation):
    with sanitized("aes128", "eax") as host:
        assert host.load(Workload(operation, 64, 256, 512, 16), seed=1).inputs >= 1


@pytest.mark.parametrize(
    ("mode", "calls"),
    [("ocb2", [4, 5, 5]), ("ccfb-h", [3, 4, 5]), ("eax", [4, 6, 6]), ("gcm", [2, 3, 3])],
)
@pytest.mark.parametrize("operation", [Operation.ENCRYPT, Operation.DECRYPT])
def test_cipher_calls_are_those_that_bauer_counted(mode, calls, operation):
    nonce_bytes = Algorithm.named("aes128", mode, "host").sizes(4).default_nonce
    with sanitized("aes128", mode) as host:
        loads = [host.load(Workload(operation, nonce_bytes, 8, size, 4), 1) for size in (1, 17, 29)]
    assert [load.cipher_calls / load.inputs for load in loads] == calls
