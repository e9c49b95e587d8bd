/* Steps on whole blocks. */
#ifndef BLOCK_H
#define BLOCK_H

#include "bytes.h"
#include "cipher.h"
#include "mode.h"

enum { BLOCK = CIPHER_BLOCK_BYTES };

/* Aligned, so that it may be taken by words. So is every block of a packet's buffers. */
typedef uint8_t block_t[BLOCK] __attribute__((aligned(ALIGNMENT)));

/* How much of `remaining` bytes the next block holds. */
static inline uint8_t next_piece(size_t remaining)
{
    return remaining < BLOCK ? remaining : BLOCK;
}

/* Adds a length to the big-endian number that ends just before `end`. */
static inline void xor_length(uint8_t *end, uint16_t length)
{
    end[-2] ^= length >> 8;
    end[-1] ^= length;
}

/* The same for a length in bits. Only the host takes messages that need a third byte. */
static inline void xor_bit_length(uint8_t *end, size_t bytes)
{
    xor_length(end, 8 * bytes);
#if SIZE_MAX > UINT16_MAX
    end[-3] ^= 8 * bytes >> 16;
#endif
}

void block_clear(block_t out);
void block_copy(block_t out, const block_t in);
void block_xor(block_t sum, const block_t term);

/* Adds one to the big-endian number in the last `width` bytes. */
void block_increment(block_t counter, uint8_t width);

#endif
