/* CURUPIRA-2's key register is multiplied by x^8 each round, which moves it along by a byte. So it
 * is kept as a window that slides over a longer array, and a step touches only three bytes. */
#ifndef CURUPIRA_ROUND_KEYS_H
#define CURUPIRA_ROUND_KEYS_H

#include "../words.h"
#include "steps.h"
#include "tables.h"

/* The register of round r is bytes r to r + 11. */
enum { TAPE_BYTES = 12 + CURUPIRA_ROUNDS };

/* Modulo x^96 + x^16 + x^13 + x^11 + 1, what fell off the front comes back in these two bytes and
 * in the one after them. */
INLINE void reduce(uint8_t window[13], uint8_t fallen)
{
    window[10] ^= fallen ^ (uint8_t)(fallen ^ fallen >> 2) >> 3;
    window[11] ^= (uint8_t)(fallen ^ fallen << 2) << 3;
}

/* Both take the window of `round`: one makes the next from it, and the other restores it. */
INLINE void slide_forward(uint8_t window[13], uint8_t round)
{
    uint8_t fallen = window[0] ^ curupira_sbox[round];
    reduce(window, fallen);
    window[12] = fallen;
}

INLINE void slide_back(uint8_t window[13], uint8_t round)
{
    uint8_t fallen = window[12];
    reduce(window, fallen);
    window[0] = fallen ^ curupira_sbox[round];
}

INLINE void select_column(uint8_t key[3], const uint8_t window[3])
{
    key[0] = curupira_sbox[window[0]], key[1] = window[1], key[2] = window[2];
}

/* A round key is the register with its first row substituted. */
INLINE void select_round_key(uint8_t key[12], const uint8_t window[12])
{
    select_column(key, window);
    select_column(key + 3, window + 3);
    select_column(key + 6, window + 6);
    select_column(key + 9, window + 9);
}

#endif
