/* The sum at the heart of Marvin and LetterSoup. Each block of data is masked with an offset and
 * goes through four unkeyed rounds of the cipher, which cost far less than a whole call. */
#ifndef MARVIN_H
#define MARVIN_H

#include "block.h"

/* Starts the sum over `size` bytes. Since it holds the tag's length, so does the tag. */
void marvin_start(block_t sum, const block_t seed, size_t size, uint8_t tag_bytes);

/* Multiplies by x^8. The first block's offset is one such step from the seed. */
void marvin_advance(block_t offset);

void marvin_add(block_t sum, const block_t offset, const uint8_t *piece, uint8_t size);

/* The three together. */
void marvin_sum(block_t sum, const block_t seed, const uint8_t *data, size_t size,
                uint8_t tag_bytes);

#endif
