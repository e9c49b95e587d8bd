/* Camellia with a 128-bit key (RFC 3713), a byte at a time. */
#include "../words.h"
#include "cipher.h"
#include "feistel.h"

/* FL is these two steps, and its inverse is the same two in the other order. */
OUT_OF_LINE void fl_and(uint8_t x[8], const uint8_t key[8])
{
    uint16_t high = load16_be(x) & load16_be(key), low = load16_be(x + 2) & load16_be(key + 2);
    store16_be(x + 4, load16_be(x + 4) ^ (high << 1 | low >> 15));
    store16_be(x + 6, load16_be(x + 6) ^ (low << 1 | high >> 15));
}

INLINE void fl_or(uint8_t x[8], const uint8_t key[8])
{
    store32_le(x, load32_le(x) ^ (load32_le(x + 4) | load32_le(key + 4)));
}

OUT_OF_LINE void add_subkey(uint8_t out[8], const uint8_t in[8], const uint8_t key[8])
{
    xor_blocks(out, in, key, 8);
}

/* Decryption is encryption with the subkeys in reverse, but for the order within each whitening. */
OUT_OF_LINE void transform(uint8_t out[16], const uint8_t in[16], const uint8_t *first_whitening,
                           const uint8_t *last_whitening, const uint8_t *key, int step)
{
    _Alignas(block_half) uint8_t left[8], right[8];
    add_subkey(left, in, first_whitening);
    add_subkey(right, in + 8, first_whitening + 8);
    for (uint8_t pair = 1; pair <= 9; pair++) {
        camellia_feistel(right, left, key), key += step;
        camellia_feistel(left, right, key), key += step;
        if (pair == 3 || pair == 6) {
            fl_and(left, key), fl_or(left, key), key += step;
            fl_or(right, key), fl_and(right, key), key += step;
        }
    }
    add_subkey(out, right, last_whitening);
    add_subkey(out + 8, left, last_whitening + 8);
}

void cipher_encrypt(const cipher_schedule *schedule, uint8_t out[16], const uint8_t in[16])
{
    const uint8_t *first = schedule->bytes, *last = first + CIPHER_SCHEDULE_BYTES - 16;
    transform(out, in, first, last, first + 16, 8);
}

void cipher_decrypt(const cipher_schedule *schedule, uint8_t out[16], const uint8_t in[16])
{
    const uint8_t *first = schedule->bytes, *last = first + CIPHER_SCHEDULE_BYTES - 16;
    transform(out, in, last, first, last - 8, -8);
}
