/* GHASH's multiplication with no table. Its time depends on the data. */
#include "product.h"

void ghash_setup(struct ghash_key *key, block_t h)
{
    block_copy(key->multiples[0], h);
}

/* Takes one bit of all 16 bytes in a pass, so H is shifted 7 times and not 127. */
void ghash_multiply(const struct ghash_key *key, block_t sum)
{
    struct product product = {0};
    block_t shifted;
    block_copy(shifted, key->multiples[0]);
    for (uint8_t bit = 0x80;; ghash_times_x(shifted)) {
        for (uint8_t i = 0; i < BLOCK; i++) {
            if (sum[i] & bit) {
                product_add(&product, i, shifted);
            }
        }
        if (!(bit >>= 1)) {
            break;
        }
    }
    product_reduce(sum, &product);
}
