/* From one round key of AES-128 to its neighbour. */
#ifndef AES_ROUND_KEYS_H
#define AES_ROUND_KEYS_H

#include "../words.h"
#include "tables.h"

static ROM uint8_t ROUND_CONSTANTS[10] = {1, 2, 4, 8, 0x10, 0x20, 0x40, 0x80, 0x1b, 0x36};

/* The first column of one key from that of the other. `last` is the earlier key's last column. */
INLINE void step_first_column(uint8_t out[4], const uint8_t in[4], const uint8_t last[4],
                              uint8_t round)
{
    out[0] = in[0] ^ aes_sbox[last[1]] ^ ROUND_CONSTANTS[round];
    out[1] = in[1] ^ aes_sbox[last[2]];
    out[2] = in[2] ^ aes_sbox[last[3]];
    out[3] = in[3] ^ aes_sbox[last[0]];
}

/* Makes the key that follows that of `round`. `next` may be `key`. */
INLINE void next_round_key(uint8_t next[16], const uint8_t key[16], uint8_t round)
{
    step_first_column(next, key, key + 12, round);
    uint32_t column = load32_le(next);
    store32_le(next + 4, column ^= load32_le(key + 4));
    store32_le(next + 8, column ^= load32_le(key + 8));
    store32_le(next + 12, column ^ load32_le(key + 12));
}

/* Takes that step back, to the key of `round`. */
INLINE void previous_round_key(uint8_t key[16], uint8_t round)
{
    store32_le(key + 12, load32_le(key + 12) ^ load32_le(key + 8));
    store32_le(key + 8, load32_le(key + 8) ^ load32_le(key + 4));
    store32_le(key + 4, load32_le(key + 4) ^ load32_le(key));
    step_first_column(key, key, key + 12, round);
}

#endif
