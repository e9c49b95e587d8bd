#include "block.h"

enum { QUADS = BLOCK / QUAD };

void block_clear(block_t out)
{
    for (uint8_t i = 0; i < QUADS; i++) {
        ((quad_t *)out)[i] = 0;
    }
}

void block_copy(block_t out, const block_t in)
{
    for (uint8_t i = 0; i < QUADS; i++) {
        ((quad_t *)out)[i] = ((const quad_t *)in)[i];
    }
}

void block_xor(block_t sum, const block_t term)
{
    for (uint8_t i = 0; i < QUADS; i++) {
        ((quad_t *)sum)[i] ^= ((const quad_t *)term)[i];
    }
}

void block_increment(block_t counter, uint8_t width)
{
    uint8_t *byte = counter + BLOCK;
    while (width-- && ++*--byte == 0) {
    }
}
