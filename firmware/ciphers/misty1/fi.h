/* What MISTY1's rounds and its key schedule share. */
#ifndef MISTY1_FI_H
#define MISTY1_FI_H

#include "../words.h"
#include "tables.h"

/* The key words K, then the derived words K'. Each list is there twice, so that no index wraps. */
enum { K = 0, K_PRIME = 16 };
_Static_assert(CIPHER_SCHEDULE_BYTES == 64, "two lists of eight words, twice");

INLINE uint16_t fi(uint16_t x, uint16_t key)
{
    uint8_t seven = x & 0x7f;
    uint16_t nine = misty1_s9[x >> 7] ^ seven;
    seven = (misty1_s7[seven] ^ nine ^ key >> 9) & 0x7f;
    nine = misty1_s9[(nine ^ key) & 0x1ff] ^ seven;
    return join_bytes(seven << 1, 0) | nine;
}

#endif
