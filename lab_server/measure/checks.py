"""What an image must get right before any of its energy is measured."""

import random
from dataclasses import replace

from instruments.mote.harness import Framing, Harness, Sealed
from instruments.mote.protocol import Loaded, Operation, Workload
from lab_server.catalogue import Algorithm
from lab_server.catalogue.entries import Vector
from lab_server.errors import LabError

SEED = 0x6D4A6F75
"""Every run loops over the same inputs, so that runs compare."""
TYPICAL_HEADER_BYTES, TYPICAL_MESSAGE_BYTES, TYPICAL_TAG_BYTES = 8, 29, 4


class WrongAnswerError(LabError):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what}. Suspect the compiler, the mote's supply voltage or its clock")


def mismatch(harness: Harness, vector: Vector) -> str | None:
    """Tries a vector in both directions, and with a changed tag."""
    inputs = (vector.key, vector.nonce, vector.header)
    framing = Framing(len(vector.plaintext), vector.prepadded)
    wanted = Sealed(vector.ciphertext, vector.tag)
    sealed = harness.encrypt(*inputs, vector.plaintext, len(vector.tag), framing)
    if sealed.ciphertext != wanted.ciphertext:
        return f"the ciphertext is {sealed.ciphertext.hex()}, not {wanted.ciphertext.hex()}"
    if sealed.tag != wanted.tag:
        return f"the tag is {sealed.tag.hex()}, not {wanted.tag.hex()}"
    opened = harness.decrypt(*inputs, wanted, framing)
    if opened != vector.plaintext:
        return "the right tag is rejected" if opened is None else f"decryption gives {opened.hex()}"
    if vector.tag:
        # The last bit, which a comparison that stopped short would miss.
        forged = replace(wanted, tag=vector.tag[:-1] + bytes([vector.tag[-1] ^ 1]))
        if harness.decrypt(*inputs, forged, framing) is not None:
            return "a changed tag is accepted"
    return None


def check_known_answers(mote: Harness, algorithm: Algorithm) -> None:
    if cipher := algorithm.cipher:
        block = cipher.known_answer
        if (found := mote.encrypt_block(block.key, block.plaintext)) != block.ciphertext:
            raise WrongAnswerError(
                f"{cipher.name} gives {found.hex()}, not the known answer {block.ciphertext.hex()}"
            )
    vector = algorithm.known_answer
    if vector and (problem := mismatch(mote, vector)):
        raise WrongAnswerError(f"{algorithm} fails its known answer: {problem}")


def typical_workload(algorithm: Algorithm, operation: Operation = Operation.ENCRYPT) -> Workload:
    """TinySec's packet, which every mode takes, less the inputs that this one does not have."""
    sizes = algorithm.sizes(TYPICAL_TAG_BYTES)
    return Workload(
        operation,
        nonce_bytes=sizes.default_nonce or 0,
        header_bytes=TYPICAL_HEADER_BYTES if sizes.header else 0,
        input_bytes=TYPICAL_MESSAGE_BYTES if sizes.message else algorithm.block_bytes,
        tag_bytes=TYPICAL_TAG_BYTES if sizes.tag else 0,
    )


def check_against_host(
    mote: Harness, host: Harness, algorithm: Algorithm, workload: Workload
) -> None:
    """At the run's own sizes. A set-up has none, so a typical packet shows what it computed."""
    if workload.operation == Operation.SETUP:
        workload = typical_workload(algorithm)
    draw = random.Random(SEED).randbytes
    key, nonce = draw(algorithm.key_bytes), draw(workload.nonce_bytes)
    header, plaintext = draw(workload.header_bytes), draw(workload.input_bytes)
    sealed = host.encrypt(key, nonce, header, plaintext, workload.tag_bytes)
    vector = Vector(key, plaintext, sealed.ciphertext, nonce, header, sealed.tag)
    if problem := mismatch(mote, vector):
        raise WrongAnswerError(f"the mote disagrees with the host build: {problem}")


def load_workload(mote: Harness, host: Harness | None, workload: Workload) -> Loaded:
    """Loads the inputs that will be timed, and checks what each of them gives."""
    loaded = mote.load(workload, SEED)
    if host is None:
        return loaded
    reference = host.load(workload, SEED)
    if (loaded.digest, loaded.inputs) != (reference.digest, reference.inputs):
        raise WrongAnswerError("the mote disagrees with the host build on the inputs to be timed")
    return replace(loaded, cipher_calls=reference.cipher_calls)
