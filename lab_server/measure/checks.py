"""What an image must get right before any of its energy is measured."""

import random
from dataclasses import replace

from instruments.mote.harness import Harness, Sealed
from instruments.mote.protocol import Loaded, Operation, Workload
from lab_server.catalogue import Algorithm
from lab_server.catalogue.entries import Vector
from lab_server.errors import LabError

SEED = 0x6D4A6F75
"""Every run loops over the same inputs, so that runs compare."""


class WrongAnswerError(LabError):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what}. Suspect the compiler, the mote's supply voltage or its clock")


def mismatch(harness: Harness, vector: Vector) -> str | None:
    """Tries a vector in both directions, and with a changed tag."""
    inputs = (vector.key, vector.nonce, vector.header)
    wanted = Sealed(vector.ciphertext, vector.tag)
    sealed = harness.encrypt(*inputs, vector.plaintext, len(vector.tag))
    if sealed.ciphertext != wanted.ciphertext:
        return f"the ciphertext is {sealed.ciphertext.hex()}, not {wanted.ciphertext.hex()}"
    if sealed.tag != wanted.tag:
        return f"the tag is {sealed.tag.hex()}, not {wanted.tag.hex()}"
    opened = harness.decrypt(*inputs, wanted)
    if opened != vector.plaintext:
        return "the right tag is rejected" if opened is None else f"decryption gives {opened.hex()}"
    if vector.tag:
        # The last bit, which a comparison that stopped short would miss.
        forged = replace(wanted, tag=vector.tag[:-1] + bytes([vector.tag[-1] ^ 1]))
        if harness.decrypt(*inputs, forged) is not None:
            return "a changed tag is accepted"
    return None


def check_known_answers(mote: Harness, algorithm: Algorithm) -> None:
    block = algorithm.cipher.known_answer
    if (found := mote.encrypt_block(block.key, block.plaintext)) != block.ciphertext:
        raise WrongAnswerError(
            f"{algorithm.cipher.name} gives {found.hex()}, not the known answer "
            f"{block.ciphertext.hex()}"
        )
    vector = algorithm.mode.known_answers.get(algorithm.cipher.name)
    if vector and (problem := mismatch(mote, vector)):
        raise WrongAnswerError(f"{algorithm} fails its known answer: {problem}")


def check_against_host(
    mote: Harness, host: Harness, algorithm: Algorithm, workload: Workload
) -> None:
    """At the run's own sizes. A set-up has none, and the known answers have covered it."""
    if workload.operation == Operation.SETUP:
        return
    draw = random.Random(SEED).randbytes
    key, nonce = draw(algorithm.key_bytes), draw(workload.nonce_bytes)
    header, plaintext = draw(workload.header_bytes), draw(workload.input_bytes)
    sealed = host.encrypt(key, nonce, header, plaintext, workload.tag_bytes)
    vector = Vector(key, plaintext, sealed.ciphertext, nonce, header, sealed.tag)
    if problem := mismatch(mote, vector):
        raise WrongAnswerError(f"the mote disagrees with the host build: {problem}")


def load_workload(mote: Harness, host: Harness, workload: Workload) -> Loaded:
    """Loads the inputs that will be timed, and checks what each of them gives."""
    loaded, reference = mote.load(workload, SEED), host.load(workload, SEED)
    if (loaded.digest, loaded.inputs) != (reference.digest, reference.inputs):
        raise WrongAnswerError("the mote disagrees with the host build on the inputs to be timed")
    return replace(loaded, cipher_calls=reference.cipher_calls)
