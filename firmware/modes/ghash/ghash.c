#include "ghash.h"

static void absorb(const struct ghash_key *key, block_t sum, const uint8_t *data, size_t size)
{
    for (size_t done = 0; done < size; done += BLOCK) {
        xor_bytes(sum, sum, data + done, next_piece(size - done));
        ghash_multiply(key, sum);
    }
}

void ghash(const struct ghash_key *key, block_t sum, const uint8_t *first, size_t first_bytes,
           const uint8_t *second, size_t second_bytes)
{
    block_clear(sum);
    absorb(key, sum, first, first_bytes);
    absorb(key, sum, second, second_bytes);
    xor_bit_length(sum + BLOCK / 2, first_bytes);
    xor_bit_length(sum + BLOCK, second_bytes);
    ghash_multiply(key, sum);
}

void ghash_times_x(block_t value)
{
    uint8_t carry = 0;
    for (uint8_t *byte = value; byte != value + BLOCK; byte++) {
        uint8_t old = *byte;
        *byte = (old >> 1) | carry;
        carry = old << 7;
    }
    value[0] ^= (uint8_t)((int8_t)carry >> 7) & 0xe1;
}

void ghash_fill_rows(block_t *rows, block_t h, uint8_t bits)
{
    const unsigned count = 1U << bits;
    for (unsigned bit = count / 2; bit; bit /= 2) {
        block_copy(rows[bit - 1], h);
        ghash_times_x(h);
    }
    for (unsigned bit = 2; bit < count; bit *= 2) {
        for (unsigned rest = 1; rest < bit; rest++) {
            xor_bytes(rows[bit + rest - 1], rows[bit - 1], rows[rest - 1], BLOCK);
        }
    }
}
