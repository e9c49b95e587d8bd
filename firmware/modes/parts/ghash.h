/* GCM's hash. The top bit of byte 0 is the coefficient of x^0, so times x is a shift right. */
#ifndef GHASH_H
#define GHASH_H

#include <string.h>

#include "block.h"

_Static_assert(BLOCK == 16, "GHASH is defined on 128-bit blocks");

/* The variant sets GHASH_TABLE_BLOCKS and picks the source that has the next two functions. */
struct ghash_key {
    block_t multiples[GHASH_TABLE_BLOCKS];
};

void ghash_setup(struct ghash_key *key, const block_t h);
void ghash_multiply(const struct ghash_key *key, block_t sum);

static inline void ghash_times_x(block_t value)
{
    uint8_t carry = 0;
    for (uint8_t *byte = value; byte != value + BLOCK; byte++) {
        uint8_t old = *byte;
        *byte = (old >> 1) | carry;
        carry = old << 7;
    }
    value[0] ^= (uint8_t)((int8_t)carry >> 7) & 0xe1;
}

/* Reduces a double-length product, which is used up, by x^128 = 1 + x + x^2 + x^7. */
static inline void ghash_reduce(block_t out, uint8_t product[2 * BLOCK])
{
    for (uint8_t i = BLOCK; i--;) {
        uint8_t high = product[BLOCK + i];
        product[i] ^= high ^ (high >> 1) ^ (high >> 2) ^ (high >> 7);
        product[i + 1] ^= (uint8_t)(high << 7) ^ (uint8_t)(high << 6) ^ (uint8_t)(high << 1);
    }
    memcpy(out, product, BLOCK);
}

/* The hash of two strings, each padded with zeros, and of their lengths. */
void ghash(const struct ghash_key *key, block_t sum, const uint8_t *first, size_t first_bytes,
           const uint8_t *second, size_t second_bytes);

#endif
