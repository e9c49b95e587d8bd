/* Words in and out of blocks, which start at even addresses. Keys may start anywhere. */
#ifndef CIPHER_WORDS_H
#define CIPHER_WORDS_H

#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "both motes are little-endian");

/* For what is smaller than a call, or must see constants. -Os would not always inline it. */
#define INLINE static inline __attribute__((always_inline))

/* For a step with a loop's worth of live values. Merged into its caller, it would spill them. */
#define OUT_OF_LINE static __attribute__((noinline))

/* A byte of a state of 12 or 16. The AVR has registers for all of them. The MSP430 has not, and
 * clang's spills cost it more than leaving the state in memory does. */
#ifdef __MSP430__
typedef volatile uint8_t state_byte;
#else
typedef uint8_t state_byte;
#endif

typedef uint16_t __attribute__((may_alias)) block_half;
typedef uint32_t __attribute__((may_alias, aligned(2))) block_word;

INLINE uint16_t load16_be(const uint8_t *in)
{
    return __builtin_bswap16(*(const block_half *)in);
}

INLINE void store16_be(uint8_t *out, uint16_t value)
{
    *(block_half *)out = __builtin_bswap16(value);
}

INLINE uint32_t load32_le(const uint8_t *in)
{
    return *(const block_word *)in;
}

INLINE void store32_le(uint8_t *out, uint32_t value)
{
    *(block_word *)out = value;
}

INLINE uint16_t join_bytes(uint8_t high, uint8_t low)
{
    return (uint16_t)high << 8 | low;
}

/* `size` is even and not zero. */
INLINE void xor_blocks(uint8_t *out, const uint8_t *a, const uint8_t *b, uint8_t size)
{
    for (const uint8_t *end = a + size; a != end; out += 2, a += 2, b += 2) {
        *(block_half *)out = *(const block_half *)a ^ *(const block_half *)b;
    }
}

#endif
