/* CURUPIRA-2 with round keys made on the fly. The schedule is the key register before the first
 * round, then after the last. */
#include <string.h>

#include "cipher.h"
#include "round_keys.h"

_Static_assert(SCHEDULE_BYTES == (MODE_NEEDS_INVERSE ? 24 : 12), "a register a direction");

void cipher_setup(cipher_schedule *schedule, const uint8_t key[12])
{
    memcpy(schedule->bytes, key, 12);
#if MODE_NEEDS_INVERSE
    uint8_t tape[TAPE_BYTES], *window = memcpy(tape, key, 12);
    for (uint8_t round = 0; round < CURUPIRA_ROUNDS; round++) {
        slide_forward(window++, round);
    }
    memcpy(schedule->bytes + 12, window, 12);
#endif
}

void cipher_encrypt(const cipher_schedule *schedule, uint8_t out[12], const uint8_t in[12])
{
    state_byte state[12];
    _Alignas(block_half) uint8_t tape[TAPE_BYTES];
    uint8_t key[12], *window = memcpy(tape, schedule->bytes, 12);
    select_round_key(key, window);
    EACH_COLUMN(load_column, state, in, key);
    for (uint8_t round = 0;; round++) {
        slide_forward(window++, round);
        select_round_key(key, window);
        substitute(state);
        if (round == CURUPIRA_ROUNDS - 1) {
            break;
        }
        EACH_COLUMN(mix_column, state, key);
    }
    EACH_COLUMN(store_column, out, state, key);
}

/* Without the last register it does not exist, so a wrongly catalogued mode fails to link. */
#if MODE_NEEDS_INVERSE
void cipher_decrypt(const cipher_schedule *schedule, uint8_t out[12], const uint8_t in[12])
{
    state_byte state[12];
    _Alignas(block_half) uint8_t tape[TAPE_BYTES];
    uint8_t key[12], *window = memcpy(tape + CURUPIRA_ROUNDS, schedule->bytes + 12, 12);
    select_round_key(key, window);
    EACH_COLUMN(load_column, state, in, key);
    for (uint8_t round = CURUPIRA_ROUNDS - 1;; round--) {
        slide_back(--window, round);
        select_round_key(key, window);
        substitute(state);
        if (round == 0) {
            break;
        }
        EACH_COLUMN(unmix_column, state, key);
    }
    EACH_COLUMN(store_column, out, state, key);
}
#endif
