#include "gray.h"

#include "../field/field.h"

void gray_setup(block_t *steps)
{
    for (uint8_t i = 1; i < GRAY_STEPS; i++) {
        block_double(steps[i], steps[i - 1]);
    }
}

void gray_advance(block_t offset, const block_t *steps, unsigned number)
{
    const uint8_t *step = steps[0];
    block_t beyond;
    for (uint8_t zeros = 1; number % 2 == 0; number /= 2, zeros++) {
        if (zeros < GRAY_STEPS) {
            step = steps[zeros];
        } else {
            block_double(beyond, step);
            step = beyond;
        }
    }
    block_xor(offset, step);
}
