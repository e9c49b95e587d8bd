/* GHASH's multiplication a byte at a time, from a table of 4 KiB. */
#include "product.h"

void ghash_multiply(const struct ghash_key *key, block_t sum)
{
    struct product product = {0};
    for (uint8_t i = 0; i < BLOCK; i++) {
        product_add(&product, i, key->multiples[sum[i]]);
    }
    product_reduce(sum, &product);
}
