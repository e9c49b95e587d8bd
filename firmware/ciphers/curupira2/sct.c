#include "cipher.h"
#include "steps.h"

void cipher_sct(uint8_t block[12])
{
    state_byte state[12];
    EACH_COLUMN(load_column, state, block, NO_KEY);
    for (uint8_t left = 4; left; left--) {
        substitute(state);
        EACH_COLUMN(mix_column, state, NO_KEY);
    }
    EACH_COLUMN(store_column, block, state, NO_KEY);
}
