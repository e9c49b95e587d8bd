#include "ghash.h"

#include <string.h>

static void absorb(const struct ghash_key *key, block_t sum, const uint8_t *data, size_t size)
{
    for (size_t done = 0; done < size; done += BLOCK) {
        xor_bytes(sum, sum, data + done, next_piece(size - done));
        ghash_multiply(key, sum);
    }
}

/* Three bytes hold the bit length of anything under 2 MiB. */
static void add_bit_length(uint8_t field[8], size_t bytes)
{
    field[5] ^= bytes >> 13;
    field[6] ^= bytes >> 5;
    field[7] ^= bytes << 3;
}

void ghash(const struct ghash_key *key, block_t sum, const uint8_t *first, size_t first_bytes,
           const uint8_t *second, size_t second_bytes)
{
    memset(sum, 0, BLOCK);
    absorb(key, sum, first, first_bytes);
    absorb(key, sum, second, second_bytes);
    add_bit_length(sum, first_bytes);
    add_bit_length(sum + 8, second_bytes);
    ghash_multiply(key, sum);
}
