#include "cts.h"

#include <string.h>

void cts_encrypt(const cipher_schedule *cipher, uint8_t *out, const uint8_t *in, size_t size,
                 const block_t iv)
{
    const uint8_t *chain = iv;
    do {
        xor_bytes(out, in, chain, BLOCK);
        cipher_encrypt(cipher, out, out);
        chain = out;
        in += BLOCK, out += BLOCK, size -= BLOCK;
    } while (size > BLOCK);

    if (size) {
        uint8_t *previous = out - BLOCK;
        memcpy(out, previous, size);
        xor_bytes(previous, previous, in, size);
        cipher_encrypt(cipher, previous, previous);
    }
}

void cts_decrypt(const cipher_schedule *cipher, uint8_t *out, const uint8_t *in, size_t size,
                 const block_t iv)
{
    const uint8_t *chain = iv;
    for (; size > 2 * BLOCK; chain = in, in += BLOCK, out += BLOCK, size -= BLOCK) {
        cipher_decrypt(cipher, out, in);
        block_xor(out, chain);
    }

    cipher_decrypt(cipher, out, in);
    if (size > BLOCK) {
        /* `out` holds the last piece under its mask, and then the bytes that were stolen. */
        xor_bytes(out + BLOCK, in + BLOCK, out, size - BLOCK);
        memcpy(out, in + BLOCK, size - BLOCK);
        cipher_decrypt(cipher, out, out);
    }
    block_xor(out, chain);
}
