/* Small steps that the modes share. */
#ifndef BLOCK_H
#define BLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cipher.h"
#include "mode.h"

enum { BLOCK = CIPHER_BLOCK_BYTES };

/* Aligned, so that a cipher variant may load it by words. */
typedef uint8_t block_t[BLOCK] __attribute__((aligned(__alignof__(uint32_t))));

/* How much of `remaining` bytes the next block holds. */
static inline uint8_t next_piece(size_t remaining)
{
    return remaining < BLOCK ? remaining : BLOCK;
}

/* `out` may be `a` or `b`. */
void xor_bytes(uint8_t *out, const uint8_t *a, const uint8_t *b, uint8_t count);

/* Multiplies by x in GF(2^n), highest coefficient first. `out` may be `in`. */
void block_double(block_t out, const block_t in);

/* Adds one to the big-endian number in the last `width` bytes. */
void block_increment(block_t counter, uint8_t width);

/* Takes the same time wherever the two differ. */
bool tags_match(const uint8_t *a, const uint8_t *b, uint8_t count);

/* Ends a decryption that has written its output before it knows the tag: returns `output_bytes`,
 * or wipes them and returns MODE_REJECTED. */
int release_if_authentic(const struct packet *packet, const uint8_t *tag, size_t output_bytes);

#endif
