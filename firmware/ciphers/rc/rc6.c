/* RC6-32/20/16 (Rivest, Robshaw, Sidney and Yin). */
#include "cipher.h"
#include "rotate.h"

enum { ROUNDS = 20, TABLE_WORDS = 2 * ROUNDS + 4 };
_Static_assert(CIPHER_SCHEDULE_BYTES == 4 * TABLE_WORDS, "two words a round, and four more");

INLINE uint32_t scramble(uint32_t x)
{
    return rotate_by_constant(x * (2 * x + 1), 5);
}

void cipher_encrypt(const cipher_schedule *schedule, uint8_t out[16], const uint8_t in[16])
{
    const uint32_t *key = schedule->words;
    uint32_t a = load32_le(in), b = load32_le(in + 4) + *key++;
    uint32_t c = load32_le(in + 8), d = load32_le(in + 12) + *key++;
    for (uint8_t left = ROUNDS; left; left--) {
        uint32_t t = scramble(b), u = scramble(d);
        uint32_t next_d = rotate_left(a ^ t, u) + *key++;
        uint32_t next_b = rotate_left(c ^ u, t) + *key++;
        a = b, b = next_b, c = d, d = next_d;
    }
    store32_le(out, a + key[0]), store32_le(out + 4, b);
    store32_le(out + 8, c + key[1]), store32_le(out + 12, d);
}

void cipher_decrypt(const cipher_schedule *schedule, uint8_t out[16], const uint8_t in[16])
{
    const uint32_t *key = schedule->words + TABLE_WORDS - 2;
    uint32_t a = load32_le(in) - key[0], b = load32_le(in + 4);
    uint32_t c = load32_le(in + 8) - key[1], d = load32_le(in + 12);
    for (uint8_t left = ROUNDS; left; left--) {
        uint32_t t = scramble(a), u = scramble(c);
        uint32_t earlier_c = rotate_right(b - *--key, t) ^ u;
        uint32_t earlier_a = rotate_right(d - *--key, u) ^ t;
        b = a, a = earlier_a, d = c, c = earlier_c;
    }
    store32_le(out + 8, c), store32_le(out + 12, d - *--key);
    store32_le(out, a), store32_le(out + 4, b - *--key);
}
