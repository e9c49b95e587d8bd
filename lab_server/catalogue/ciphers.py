"""The block ciphers."""

from lab_server.catalogue.entries import PORTABLE, Cipher, Variant, Vector

CIPHERS = (
    Cipher(
        name="aes128",
        title="AES-128",
        block_bytes=16,
        key_bytes=16,
        variants=(
            Variant(
                PORTABLE,
                "C, a byte at a time, with stored round keys",
                ("ciphers/aes128.c", "ciphers/aes_tables.c"),
                {"CIPHER_SCHEDULE_BYTES": 176},
            ),
        ),
        # FIPS 197, appendix C.1
        known_answer=Vector.from_hex(
            key="000102030405060708090a0b0c0d0e0f",
            plaintext="00112233445566778899aabbccddeeff",
            ciphertext="69c4e0d86a7b0430d8cdb78070b4c55a",
        ),
    ),
)
