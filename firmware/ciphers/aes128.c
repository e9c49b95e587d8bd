/* AES-128 (FIPS 197), a byte at a time, with stored round keys. Byte r + 4c is row r, column c. */
#include <string.h>

#include "aes_tables.h"
#include "cipher.h"

enum { ROUNDS = 10 };
_Static_assert(CIPHER_SCHEDULE_BYTES == 16 * (ROUNDS + 1), "one key for each round, and one more");

#define INLINE static inline __attribute__((always_inline))

INLINE uint8_t times_two(uint8_t x)
{
    return (uint8_t)(x << 1) ^ ((uint8_t)((int8_t)x >> 7) & 0x1b);
}

void cipher_setup(cipher_schedule *schedule, const uint8_t key[16])
{
    uint8_t *previous = memcpy(schedule->bytes, key, 16);
    uint8_t round_constant = 1;
    for (uint8_t round = 0; round < ROUNDS; round++, previous += 16) {
        previous[16] = previous[0] ^ aes_sbox[previous[13]] ^ round_constant;
        previous[17] = previous[1] ^ aes_sbox[previous[14]];
        previous[18] = previous[2] ^ aes_sbox[previous[15]];
        previous[19] = previous[3] ^ aes_sbox[previous[12]];
        for (uint8_t *byte = previous + 4; byte != previous + 16; byte++) {
            byte[16] = byte[0] ^ byte[12];
        }
        round_constant = times_two(round_constant);
    }
}

static void add_key(uint8_t out[16], const uint8_t in[16], const uint8_t key[16])
{
    for (uint8_t left = 16; left; left--) {
        *out++ = *in++ ^ *key++;
    }
}

INLINE void substitute_and_shift(uint8_t s[16], ROM uint8_t box[256], uint8_t left, uint8_t right)
{
    uint8_t held;
    s[0] = box[s[0]], s[4] = box[s[4]], s[8] = box[s[8]], s[12] = box[s[12]];
    held = s[2], s[2] = box[s[10]], s[10] = box[held];
    held = s[6], s[6] = box[s[14]], s[14] = box[held];

    /* Rows 1 and 3 turn by one place, in opposite directions; decryption swaps their parts. */
    uint8_t *row = s + left;
    held = row[0], row[0] = box[row[4]], row[4] = box[row[8]], row[8] = box[row[12]];
    row[12] = box[held];
    row = s + right;
    held = row[12], row[12] = box[row[8]], row[8] = box[row[4]], row[4] = box[row[0]];
    row[0] = box[held];
}

INLINE void mix_column(uint8_t out[4], uint8_t a, uint8_t b, uint8_t c, uint8_t d)
{
    uint8_t sum = a ^ b ^ c ^ d;
    out[0] = a ^ sum ^ times_two(a ^ b);
    out[1] = b ^ sum ^ times_two(b ^ c);
    out[2] = c ^ sum ^ times_two(c ^ d);
    out[3] = d ^ sum ^ times_two(d ^ a);
}

void cipher_encrypt(const cipher_schedule *schedule, uint8_t out[16], const uint8_t in[16])
{
    const uint8_t *key = schedule->bytes;
    add_key(out, in, key);
    for (uint8_t left = ROUNDS; left--;) {
        substitute_and_shift(out, aes_sbox, 1, 3);
        for (uint8_t *column = out; left && column != out + 16; column += 4) {
            mix_column(column, column[0], column[1], column[2], column[3]);
        }
        add_key(out, out, key += 16);
    }
}

void cipher_decrypt(const cipher_schedule *schedule, uint8_t out[16], const uint8_t in[16])
{
    const uint8_t *key = schedule->bytes + 16 * ROUNDS;
    add_key(out, in, key);
    for (uint8_t left = ROUNDS; left--;) {
        substitute_and_shift(out, aes_inverse_sbox, 3, 1);
        add_key(out, out, key -= 16);
        for (uint8_t *column = out; left && column != out + 16; column += 4) {
            /* The inverse of MixColumns is MixColumns after a multiplication by 4x^2 + 5. */
            uint8_t even = times_two(times_two(column[0] ^ column[2]));
            uint8_t odd = times_two(times_two(column[1] ^ column[3]));
            mix_column(column, column[0] ^ even, column[1] ^ odd, column[2] ^ even,
                       column[3] ^ odd);
        }
    }
}
