#include "feistel.h"

#include "tables.h"

void camellia_feistel(uint8_t to[8], const uint8_t from[8], const uint8_t key[8])
{
    uint8_t y1 = camellia_s1[from[0] ^ key[0]], y2 = camellia_s2[from[1] ^ key[1]];
    uint8_t y3 = camellia_s3[from[2] ^ key[2]], y4 = camellia_s4[from[3] ^ key[3]];
    uint8_t y5 = camellia_s2[from[4] ^ key[4]], y6 = camellia_s3[from[5] ^ key[5]];
    uint8_t y7 = camellia_s4[from[6] ^ key[6]], y8 = camellia_s1[from[7] ^ key[7]];

    /* The P-function as a network, which leaves its halves swapped. */
    y1 ^= y6, y2 ^= y7, y3 ^= y8, y4 ^= y5;
    y5 ^= y3, y6 ^= y4, y7 ^= y1, y8 ^= y2;
    y1 ^= y8, y2 ^= y5, y3 ^= y6, y4 ^= y7;
    y5 ^= y4, y6 ^= y1, y7 ^= y2, y8 ^= y3;
    to[0] ^= y5, to[1] ^= y6, to[2] ^= y7, to[3] ^= y8;
    to[4] ^= y1, to[5] ^= y2, to[6] ^= y3, to[7] ^= y4;
}
