/* GHASH's multiplication with no table. */
#include <string.h>

#include "ghash.h"

void ghash_setup(struct ghash_key *key, const block_t h)
{
    memcpy(key->multiples[0], h, BLOCK);
}

/* Takes bit j of all 16 bytes in one pass, so H is shifted 7 times and not 127. The product is
 * reduced once, at the end. */
void ghash_multiply(const struct ghash_key *key, block_t sum)
{
    uint8_t product[2 * BLOCK] = {0};
    block_t shifted;
    memcpy(shifted, key->multiples[0], BLOCK);
    for (uint8_t bit = 0x80;; ghash_times_x(shifted)) {
        for (uint8_t i = 0; i < BLOCK; i++) {
            if (sum[i] & bit) {
                xor_bytes(product + i, product + i, shifted, BLOCK);
            }
        }
        if (!(bit >>= 1)) {
            break;
        }
    }
    ghash_reduce(sum, product);
}
