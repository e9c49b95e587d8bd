#include "field.h"

void block_double(block_t out, const block_t in)
{
    const uint8_t *from = in + BLOCK;
    uint8_t *to = out + BLOCK, carry = 0;
    do {
        uint8_t byte = *--from;
        *--to = (uint8_t)(byte << 1) | carry;
        carry = byte >> 7;
    } while (from != in);
    uint8_t overflowed = -carry;
    to[BLOCK - 2] ^= overflowed & (LOW_TERMS >> 8);
    to[BLOCK - 1] ^= overflowed & (LOW_TERMS & 0xff);
}
