/* A product of double length, summed from blocks at any byte position and reduced only once. */
#ifndef GHASH_PRODUCT_H
#define GHASH_PRODUCT_H

#include "ghash.h"

enum { PRODUCT_BYTES = 2 * BLOCK };

/* Lane k takes the blocks that lie k bytes past an aligned position, so that every block can be
 * added by words. It starts from {0}. */
struct product {
    _Alignas(ALIGNMENT) uint8_t lanes[ALIGNMENT][PRODUCT_BYTES];
};

/* Adds `term` times x^(8 position). */
static inline void product_add(struct product *product, uint8_t position, const block_t term)
{
    block_xor(product->lanes[position % ALIGNMENT] + (position & -ALIGNMENT), term);
}

/* Moves every lane into the first, and returns that. */
static inline uint8_t *product_gather(struct product *product)
{
    uint8_t *sum = product->lanes[0];
    for (uint8_t lane = 1; lane < ALIGNMENT; lane++) {
        xor_bytes(sum + lane, sum + lane, product->lanes[lane], PRODUCT_BYTES - ALIGNMENT);
        block_clear(product->lanes[lane]);
        block_clear(product->lanes[lane] + BLOCK);
    }
    return sum;
}

/* By x^128 = 1 + x + x^2 + x^7. The product is used up. */
static inline void product_reduce(block_t out, struct product *product)
{
    uint8_t *sum = product_gather(product);
    for (uint8_t *low = sum + BLOCK; low-- != sum;) {
        const uint8_t high = low[BLOCK];
        low[0] ^= high ^ (high >> 1) ^ (high >> 2) ^ (high >> 7);
        low[1] ^= (uint8_t)(high << 7) ^ (uint8_t)(high << 6) ^ (uint8_t)(high << 1);
    }
    block_copy(out, sum);
}

#endif
