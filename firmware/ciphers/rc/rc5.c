/* RC5-32/18/16 (Rivest): 18 rounds, since 12 are broken. */
#include "cipher.h"
#include "rotate.h"

enum { ROUNDS = 18, TABLE_WORDS = 2 * ROUNDS + 2 };
_Static_assert(CIPHER_SCHEDULE_BYTES == 4 * TABLE_WORDS, "two words a round, and two more");

void cipher_encrypt(const cipher_schedule *schedule, uint8_t out[8], const uint8_t in[8])
{
    const uint32_t *key = schedule->words;
    uint32_t a = load32_le(in) + *key++;
    uint32_t b = load32_le(in + 4) + *key++;
    for (uint8_t left = ROUNDS; left; left--) {
        a = rotate_left(a ^ b, b) + *key++;
        b = rotate_left(b ^ a, a) + *key++;
    }
    store32_le(out, a);
    store32_le(out + 4, b);
}

void cipher_decrypt(const cipher_schedule *schedule, uint8_t out[8], const uint8_t in[8])
{
    const uint32_t *key = schedule->words + TABLE_WORDS;
    uint32_t a = load32_le(in), b = load32_le(in + 4);
    for (uint8_t left = ROUNDS; left; left--) {
        b = rotate_right(b - *--key, a) ^ a;
        a = rotate_right(a - *--key, b) ^ b;
    }
    store32_le(out + 4, b - *--key);
    store32_le(out, a - *--key);
}
