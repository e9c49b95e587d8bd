/* The offsets of OCB1 and OCB3. */
#ifndef GRAY_H
#define GRAY_H

#include "block.h"

/* The multiples of L that are kept: all that messages of up to seven blocks need. */
enum { GRAY_STEPS = 3 };

/* Fills GRAY_STEPS entries from the first. */
void gray_setup(block_t *steps);

/* Moves `offset` to block `number`, counted from 1, along a Gray code. */
void gray_advance(block_t offset, const block_t *steps, unsigned number);

#endif
