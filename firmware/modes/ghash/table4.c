/* GHASH's multiplication a nibble at a time, from a table of 256 bytes. */
#include "product.h"

/* Sums the low nibbles' multiples, shifts that sum by four bits once, then adds the high ones'. */
void ghash_multiply(const struct ghash_key *key, block_t sum)
{
    struct product product = {0};
    for (uint8_t i = 0; i < BLOCK; i++) {
        product_add(&product, i, key->multiples[sum[i] & 0x0f]);
    }
    uint8_t carry = 0;
    for (uint8_t *byte = product_gather(&product), *end = byte + PRODUCT_BYTES; byte != end;) {
        uint8_t old = *byte;
        *byte++ = (old >> 4) | carry;
        carry = old << 4;
    }
    for (uint8_t i = 0; i < BLOCK; i++) {
        product_add(&product, i, key->multiples[sum[i] >> 4]);
    }
    product_reduce(sum, &product);
}
