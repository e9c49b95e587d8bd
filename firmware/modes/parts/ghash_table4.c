/* GHASH's multiplication with a table of H times every 4-bit polynomial: 256 bytes of RAM. */
#include <string.h>

#include "ghash.h"

void ghash_setup(struct ghash_key *key, const block_t h)
{
    block_t *table = key->multiples;
    memset(table[0], 0, BLOCK);
    memcpy(table[8], h, BLOCK);
    for (uint8_t bit = 4; bit; bit >>= 1) {
        ghash_times_x(memcpy(table[bit], table[2 * bit], BLOCK));
    }
    for (uint8_t bit = 2; bit < 16; bit <<= 1) {
        for (uint8_t rest = 1; rest < bit; rest++) {
            xor_bytes(table[bit + rest], table[bit], table[rest], BLOCK);
        }
    }
}

/* Sums the low nibbles' multiples, shifts that sum by four bits once, then adds the high ones'. */
void ghash_multiply(const struct ghash_key *key, block_t sum)
{
    uint8_t product[2 * BLOCK] = {0};
    for (uint8_t i = 0; i < BLOCK; i++) {
        xor_bytes(product + i, product + i, key->multiples[sum[i] & 0x0f], BLOCK);
    }
    uint8_t carry = 0;
    for (uint8_t *byte = product; byte != product + sizeof product; byte++) {
        uint8_t old = *byte;
        *byte = (old >> 4) | carry;
        carry = old << 4;
    }
    for (uint8_t i = 0; i < BLOCK; i++) {
        xor_bytes(product + i, product + i, key->multiples[sum[i] >> 4], BLOCK);
    }
    ghash_reduce(sum, product);
}
