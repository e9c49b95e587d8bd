/* A block as an element of GF(2^n), highest coefficient first. `out` may be `in`. */
#ifndef FIELD_H
#define FIELD_H

#include "../parts/block.h"
#include "polynomial.h"

/* Multiplies by x. The variant picks the source that has this. */
void block_double(block_t out, const block_t in);

static inline void block_halve(block_t out, const block_t in)
{
    uint8_t odd = -(in[BLOCK - 1] & 1), carry = odd & 0x80;
    for (uint8_t i = 0; i < BLOCK; i++) {
        uint8_t byte = in[i];
        out[i] = carry | (byte >> 1);
        carry = byte << 7;
    }
    out[BLOCK - 2] ^= odd & (LOW_TERMS >> 9);
    out[BLOCK - 1] ^= odd & (LOW_TERMS >> 1 & 0xff);
}

#endif
