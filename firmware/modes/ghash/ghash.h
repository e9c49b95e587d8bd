/* GCM's hash. The top bit of byte 0 is the coefficient of x^0, so times x is a shift right. */
#ifndef GHASH_H
#define GHASH_H

#include "../parts/block.h"

_Static_assert(BLOCK == 16, "GHASH is defined on 128-bit blocks");

/* The variant sets GHASH_TABLE_BLOCKS, and picks the sources that have the next two functions. */
struct ghash_key {
    block_t multiples[GHASH_TABLE_BLOCKS];
};

/* `h` is used up. */
void ghash_setup(struct ghash_key *key, block_t h);
void ghash_multiply(const struct ghash_key *key, block_t sum);

/* The hash of two strings, each padded with zeros, and of their lengths. */
void ghash(const struct ghash_key *key, block_t sum, const uint8_t *first, size_t first_bytes,
           const uint8_t *second, size_t second_bytes);

/* For the variants. */

void ghash_times_x(block_t value);

/* Writes `h` times every polynomial but zero of `bits` bits: rows[n - 1] is n times `h`. It leaves
 * `h` multiplied by x^bits. */
void ghash_fill_rows(block_t *rows, block_t h, uint8_t bits);

#endif
