"""The modes."""

from instruments.mote.protocol import MAX_NONCE_BYTES
from lab_server.catalogue.entries import PORTABLE, Mode, Sizes, Variant, Vector

ANY_NONCE = range(1, MAX_NONCE_BYTES + 1)


def _sources(mode: str, *parts: str) -> tuple[str, ...]:
    return (f"modes/{mode}.c", *(f"modes/parts/{part}.c" for part in parts))


def _portable(mode: str, *parts: str) -> tuple[Variant]:
    return (Variant(PORTABLE, "C", _sources(mode, *parts)),)


MODES = (
    Mode(
        name="ecb",
        title="The bare cipher, on one block",
        kind="block",
        sizes=lambda block, tag: Sizes(message=None, header=None),
        variants=_portable("ecb"),
        known_answers={},
    ),
    Mode(
        name="eax",
        title="EAX",
        kind="aead",
        sizes=lambda block, tag: Sizes(
            nonce=range(MAX_NONCE_BYTES + 1), default_nonce=8, tag=range(1, block + 1)
        ),
        variants=_portable("eax", "block", "cmac", "counter"),
        known_answers={
            # From the paper by Bellare, Rogaway and Wagner
            "aes128": Vector.from_hex(
                key="91945d3f4dcbee0bf45ef52255f095a4",
                nonce="becaf043b0a23d843194ba972c66debd",
                header="fa3bfd4806eb53fa",
                plaintext="f7fb",
                ciphertext="19dd",
                tag="5c4c9331049d0bdab0277408f67967e5",
            ),
        },
    ),
    Mode(
        name="gcm",
        title="GCM",
        kind="aead",
        block_sizes=(16,),
        sizes=lambda block, tag: Sizes(nonce=ANY_NONCE, default_nonce=12, tag=range(1, 17)),
        variants=(
            Variant(
                PORTABLE,
                "C, with no table",
                _sources("gcm", "block", "counter", "ghash", "ghash_bitwise"),
                {"GHASH_TABLE_BLOCKS": 1},
            ),
            Variant(
                "table4",
                "C, with a 256-byte table for each key",
                _sources("gcm", "block", "counter", "ghash", "ghash_table4"),
                {"GHASH_TABLE_BLOCKS": 16},
            ),
        ),
        fastest={"micaz": "table4", "telosb": "table4"},
        known_answers={
            # Test case 2 of the specification by McGrew and Viega
            "aes128": Vector.from_hex(
                key="00000000000000000000000000000000",
                nonce="000000000000000000000000",
                header="",
                plaintext="00000000000000000000000000000000",
                ciphertext="0388dace60b6a392f328c2b971b2fe78",
                tag="ab6e47d42cec13bdf53a67b21257bddf",
            ),
        },
    ),
    Mode(
        name="ocb2",
        title="OCB2",
        kind="aead",
        sizes=lambda block, tag: Sizes(nonce=[block], default_nonce=block, tag=range(1, block + 1)),
        variants=_portable("ocb2", "block", "pmac"),
        warnings=("broken_algorithm",),
        known_answers={
            # From draft-krovetz-ocb-00
            "aes128": Vector.from_hex(
                key="000102030405060708090a0b0c0d0e0f",
                nonce="000102030405060708090a0b0c0d0e0f",
                header="0001020304050607",
                plaintext="0001020304050607",
                ciphertext="c636b3a868f429bb",
                tag="8d059589ec3b6ac00ca31624bc3af2c6",
            ),
        },
    ),
    Mode(
        name="ccfb-h",
        title="CCFB+H",
        kind="aead",
        sizes=lambda block, tag: Sizes(
            nonce=range(1, block - tag + 1), default_nonce=block - tag, tag=range(1, block - 3)
        ),
        variants=_portable("ccfb_h", "block", "cmac"),
        warnings=("reconstructed_algorithm",),
        known_answers={
            # Computed from the same reconstruction, so it shows only that we follow that.
            "aes128": Vector.from_hex(
                key="b980cf70d31db7bfadc43a815709c846",
                nonce="844fa9d437bef21cf5d8ca81",
                header="0901c249414407b5",
                plaintext="3bd0b11a4878ddb9f0642be18d1b9b7ec1",
                ciphertext="1823e2e62cc4b50809db61fab860856ece",
                tag="2213e19e",
            ),
        },
    ),
)
