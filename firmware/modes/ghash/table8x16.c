/* GHASH's multiplication from a table for each of the 16 bytes: 64 KiB, which no mote has. */
#include "ghash.h"

enum { ROWS = GHASH_TABLE_BLOCKS / BLOCK };

void ghash_setup(struct ghash_key *key, block_t h)
{
    for (block_t *rows = key->multiples; rows != key->multiples + BLOCK * ROWS; rows += ROWS) {
        block_clear(rows[0]);
        ghash_fill_rows(rows + 1, h, 8);
    }
}

void ghash_multiply(const struct ghash_key *key, block_t sum)
{
    block_t product;
    block_clear(product);
    for (uint8_t i = 0; i < BLOCK; i++) {
        block_xor(product, key->multiples[i * ROWS + sum[i]]);
    }
    block_copy(sum, product);
}
