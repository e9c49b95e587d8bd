/* The set-up for one table, of H times every polynomial of 4 bits or of 8. */
#include "ghash.h"

void ghash_setup(struct ghash_key *key, block_t h)
{
    block_clear(key->multiples[0]);
    ghash_fill_rows(key->multiples + 1, h, GHASH_TABLE_BLOCKS == 16 ? 4 : 8);
}
