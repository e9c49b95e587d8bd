/* What KASUMI's rounds and its key schedule share. */
#ifndef KASUMI_SUBKEYS_H
#define KASUMI_SUBKEYS_H

#include "../words.h"

/* Where a round's subkeys lie among its words. */
enum { KL = 0, KO = 2, KI = 5, ROUND_WORDS = 8, ROUNDS = 8 };
_Static_assert(CIPHER_SCHEDULE_BYTES == 2 * ROUND_WORDS * ROUNDS, "eight subkeys a round");

INLINE uint16_t rotate(uint16_t x, uint8_t bits)
{
    return x << bits | x >> (16 - bits);
}

#endif
