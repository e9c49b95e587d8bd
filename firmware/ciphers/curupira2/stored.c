/* CURUPIRA-2 with stored round keys. */
#include "cipher.h"
#include "steps.h"

void cipher_encrypt(const cipher_schedule *schedule, uint8_t out[12], const uint8_t in[12])
{
    state_byte state[12];
    const uint8_t *key = schedule->bytes;
    EACH_COLUMN(load_column, state, in, key);
    for (uint8_t round = 0;; round++) {
        key += 12;
        substitute(state);
        if (round == CURUPIRA_ROUNDS - 1) {
            break;
        }
        EACH_COLUMN(mix_column, state, key);
    }
    EACH_COLUMN(store_column, out, state, key);
}

void cipher_decrypt(const cipher_schedule *schedule, uint8_t out[12], const uint8_t in[12])
{
    state_byte state[12];
    const uint8_t *key = schedule->bytes + 12 * CURUPIRA_ROUNDS;
    EACH_COLUMN(load_column, state, in, key);
    for (uint8_t round = CURUPIRA_ROUNDS - 1;; round--) {
        key -= 12;
        substitute(state);
        if (round == 0) {
            break;
        }
        EACH_COLUMN(unmix_column, state, key);
    }
    EACH_COLUMN(store_column, out, state, key);
}
