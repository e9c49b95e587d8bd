/* Skipjack, in the byte order of the 1998 specification's example and of TinySec. */
#include "../words.h"
#include "cipher.h"
#include "tables.h"

/* Rules A and B take turns, for eight rounds each. */
enum { ROUNDS = 32, RUN = 8 };

INLINE uint16_t g(uint16_t word, const uint8_t key[4])
{
    uint8_t high = word >> 8, low = word;
    high ^= skipjack_f[low ^ key[0]];
    low ^= skipjack_f[high ^ key[1]];
    high ^= skipjack_f[low ^ key[2]];
    low ^= skipjack_f[high ^ key[3]];
    return join_bytes(high, low);
}

INLINE uint16_t inverse_g(uint16_t word, const uint8_t key[4])
{
    uint8_t high = word >> 8, low = word;
    low ^= skipjack_f[high ^ key[3]];
    high ^= skipjack_f[low ^ key[2]];
    low ^= skipjack_f[high ^ key[1]];
    high ^= skipjack_f[low ^ key[0]];
    return join_bytes(high, low);
}

INLINE const uint8_t *next_key(const cipher_schedule *schedule, const uint8_t *key)
{
    return key + (key < schedule->bytes + 6 ? 4 : 4 - 10);
}

INLINE const uint8_t *previous_key(const cipher_schedule *schedule, const uint8_t *key)
{
    return key - (key >= schedule->bytes + 4 ? 4 : 4 - 10);
}

void cipher_encrypt(const cipher_schedule *schedule, uint8_t out[8], const uint8_t in[8])
{
    uint16_t w1 = load16_be(in), w2 = load16_be(in + 2);
    uint16_t w3 = load16_be(in + 4), w4 = load16_be(in + 6);
    const uint8_t *key = schedule->bytes;
    for (uint8_t counter = 1; counter <= ROUNDS;) {
        for (uint8_t end = counter + RUN; counter != end; counter++) {
            uint16_t permuted = g(w1, key);
            w1 = permuted ^ w4 ^ counter, w4 = w3, w3 = w2, w2 = permuted;
            key = next_key(schedule, key);
        }
        for (uint8_t end = counter + RUN; counter != end; counter++) {
            uint16_t permuted = g(w1, key), mixed = w1 ^ w2 ^ counter;
            w1 = w4, w4 = w3, w3 = mixed, w2 = permuted;
            key = next_key(schedule, key);
        }
    }
    store16_be(out, w1), store16_be(out + 2, w2), store16_be(out + 4, w3), store16_be(out + 6, w4);
}

void cipher_decrypt(const cipher_schedule *schedule, uint8_t out[8], const uint8_t in[8])
{
    uint16_t w1 = load16_be(in), w2 = load16_be(in + 2);
    uint16_t w3 = load16_be(in + 4), w4 = load16_be(in + 6);
    const uint8_t *key = schedule->bytes + 4 * (ROUNDS - 1) % 10;
    for (uint8_t counter = ROUNDS; counter;) {
        for (uint8_t end = counter - RUN; counter != end; counter--) {
            uint16_t restored = inverse_g(w2, key);
            w2 = restored ^ w3 ^ counter, w3 = w4, w4 = w1, w1 = restored;
            key = previous_key(schedule, key);
        }
        for (uint8_t end = counter - RUN; counter != end; counter--) {
            uint16_t restored = inverse_g(w2, key), unmixed = w1 ^ w2 ^ counter;
            w2 = w3, w3 = w4, w4 = unmixed, w1 = restored;
            key = previous_key(schedule, key);
        }
    }
    store16_be(out, w1), store16_be(out + 2, w2), store16_be(out + 4, w3), store16_be(out + 6, w4);
}
