/* MISTY1 and KASUMI work on 32-bit values only as pairs of 16-bit halves. */
#ifndef CIPHER_HALVES_H
#define CIPHER_HALVES_H

#include "words.h"

typedef struct {
    uint16_t left, right;
} halves;

INLINE halves load_halves(const uint8_t in[4])
{
    return (halves){load16_be(in), load16_be(in + 2)};
}

INLINE void store_halves(uint8_t out[4], halves x)
{
    store16_be(out, x.left);
    store16_be(out + 2, x.right);
}

INLINE halves xor_halves(halves x, halves y)
{
    return (halves){x.left ^ y.left, x.right ^ y.right};
}

#endif
