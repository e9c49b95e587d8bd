/* The rotations on which RC5 and RC6 spend most of their time. Counts are taken modulo 32. */
#ifndef RC_ROTATE_H
#define RC_ROTATE_H

#include "../words.h"

/* `bits` is 1 to 31. */
INLINE uint32_t rotate_by_shifts(uint32_t x, uint8_t bits)
{
    return x << bits | x >> (32 - bits);
}

/* The usual idiom compiles to loops of single shifts on both motes, so each has its own C. */
#ifdef __AVR__

INLINE uint32_t rotate_left(uint32_t x, uint8_t bits)
{
    if (bits & 16) {
        x = rotate_by_shifts(x, 16);
    }
    if (bits & 8) {
        x = rotate_by_shifts(x, 8);
    }
    for (bits &= 7; bits; bits--) {
        x = rotate_by_shifts(x, 1);
    }
    return x;
}

/* `bits` is 1 to 7. GCC knows how to rotate by a byte, and by a bit either way. */
INLINE uint32_t rotate_by_constant(uint32_t x, uint8_t bits)
{
    if (bits <= 4) {
        return rotate_left(x, bits);
    }
    for (x = rotate_by_shifts(x, 8); bits < 8; bits++) {
        x = rotate_by_shifts(x, 31);
    }
    return x;
}

#else

INLINE uint32_t rotate_by_constant(uint32_t x, uint8_t bits)
{
    return rotate_by_shifts(x, bits);
}

/* Two shifts that clang does not see as a rotation go to the library, and so to the multiplier. */
INLINE uint32_t rotate_left(uint32_t x, uint8_t bits)
{
    return x << (bits & 31) ^ x >> 1 >> (~bits & 31);
}

#endif

INLINE uint32_t rotate_right(uint32_t x, uint8_t bits)
{
    return rotate_left(x, -bits);
}

#endif
