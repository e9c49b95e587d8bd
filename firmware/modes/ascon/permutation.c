/* The permutation in limbs as wide as the CPU's registers. Neither mote's compiler keeps a 64-bit
 * word in registers through a rotation, which it leaves to a library loop. */
#include "permutation.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "limbs are laid over the state's bytes");

#ifdef __AVR__
typedef uint8_t limb_t;
#else
typedef uint16_t limb_t __attribute__((may_alias));
#endif

enum { LIMB_BITS = 8 * sizeof(limb_t), LIMBS = 64 / LIMB_BITS };
enum { LAST_CONSTANT = 0x4b, CONSTANT_STEP = 0x0f };

typedef limb_t word_t[LIMBS];

/* Rotation counts must reach the shifts as constants. */
#define INLINE static inline __attribute__((always_inline))

/* Inlined, it would crowd the rotations out of the registers. */
static __attribute__((noinline)) void substitute(word_t *state)
{
    for (limb_t *x = (limb_t *)state, *end = x + LIMBS; x != end; x++) {
        limb_t x0 = x[0], x1 = x[LIMBS], x2 = x[2 * LIMBS], x3 = x[3 * LIMBS], x4 = x[4 * LIMBS];
        x0 ^= x4, x4 ^= x3, x2 ^= x1;
        limb_t y0 = x0 ^ (~x1 & x2), y1 = x1 ^ (~x2 & x3), y2 = x2 ^ (~x3 & x4),
               y3 = x3 ^ (~x4 & x0), y4 = x4 ^ (~x0 & x1);
        x[0] = y0 ^ y4;
        x[LIMBS] = y1 ^ y0;
        x[2 * LIMBS] = ~y2;
        x[3 * LIMBS] = y3 ^ y2;
        x[4 * LIMBS] = y4;
    }
}

/* Limb `i` of a word that is rotated right by `count`. */
INLINE limb_t rotated(const word_t word, uint8_t i, uint8_t count)
{
    const uint8_t first = i + count / LIMB_BITS, bits = count % LIMB_BITS;
    const limb_t low = word[first % LIMBS], high = word[(first + 1) % LIMBS];
#ifdef __AVR__
    /* It multiplies in two cycles, and shifts a bit at a time. The empty statement hides the
     * factor, which the compiler would turn back into shifts. */
    uint8_t factor = 0x100 >> bits;
    __asm__("" : "+r"(factor));
    return (unsigned)low * factor >> 8 ^ (unsigned)high * factor;
#else
    return low >> bits | high << (LIMB_BITS - bits);
#endif
}

INLINE void diffuse_limb(word_t out, const word_t in, uint8_t i, uint8_t first, uint8_t second)
{
    if (i < LIMBS) {
        out[i] = in[i] ^ rotated(in, i, first) ^ rotated(in, i, second);
    }
}

/* Written out, so that `old` can live in registers. */
INLINE void diffuse(word_t word, uint8_t first, uint8_t second)
{
#ifdef __AVR__
    const word_t old = {word[0], word[1], word[2], word[3], word[4], word[5], word[6], word[7]};
#else
    const word_t old = {word[0], word[1], word[2], word[3]};
#endif
    diffuse_limb(word, old, 0, first, second);
    diffuse_limb(word, old, 1, first, second);
    diffuse_limb(word, old, 2, first, second);
    diffuse_limb(word, old, 3, first, second);
    diffuse_limb(word, old, 4, first, second);
    diffuse_limb(word, old, 5, first, second);
    diffuse_limb(word, old, 6, first, second);
    diffuse_limb(word, old, 7, first, second);
}

void ascon_permute(ascon_state state, uint8_t rounds)
{
    word_t *x = (word_t *)state;
    while (rounds--) {
        x[2][0] ^= LAST_CONSTANT + CONSTANT_STEP * rounds;
        substitute(x);
        diffuse(x[0], 19, 28);
        diffuse(x[1], 61, 39);
        diffuse(x[2], 1, 6);
        diffuse(x[3], 10, 17);
        diffuse(x[4], 7, 41);
    }
}
