/* GHASH's multiplication from a table for each of the 32 nibbles, with no shift and no reduction.
 *
 * These are the "8 KB tables". Their rows of zeros are left out, which is what lets them fit a
 * TelosB, and makes the time depend on the data. */
#include "ghash.h"

enum { NIBBLES = 2 * BLOCK, ROWS = GHASH_TABLE_BLOCKS / NIBBLES };

void ghash_setup(struct ghash_key *key, block_t h)
{
    for (uint8_t nibble = 0; nibble < NIBBLES; nibble++) {
        ghash_fill_rows(key->multiples + nibble * ROWS, h, 4);
    }
}

static void add_row(block_t product, const block_t *rows, uint8_t nibble)
{
    if (nibble) {
        block_xor(product, rows[nibble - 1]);
    }
}

void ghash_multiply(const struct ghash_key *key, block_t sum)
{
    const block_t *rows = key->multiples;
    block_t product;
    block_clear(product);
    for (const uint8_t *byte = sum; byte != sum + BLOCK; byte++, rows += 2 * ROWS) {
        add_row(product, rows, *byte >> 4);
        add_row(product, rows + ROWS, *byte & 0x0f);
    }
    block_copy(sum, product);
}
