/* AES-128 with round keys made on the fly. The schedule is the first key, then the last one. */
#include <string.h>

#include "cipher.h"
#include "round_keys.h"
#include "steps.h"

_Static_assert(SCHEDULE_BYTES == (MODE_NEEDS_INVERSE ? 32 : 16), "a key a direction");

OUT_OF_LINE void advance(uint8_t key[16], uint8_t round)
{
    next_round_key(key, key, round);
}

void cipher_setup(cipher_schedule *schedule, const uint8_t key[16])
{
    memcpy(schedule->bytes, key, 16);
#if MODE_NEEDS_INVERSE
    uint8_t *last = memcpy(schedule->bytes + 16, key, 16);
    for (uint8_t round = 0; round < AES_ROUNDS; round++) {
        advance(last, round);
    }
#endif
}

/* `middle` is a constant null in the plain functions, so the tap costs them nothing. */
INLINE void encrypt(const uint8_t *first, uint8_t out[16], const uint8_t in[16], uint8_t *middle)
{
    state_byte state[16];
    _Alignas(block_half) uint8_t key[16];
    memcpy(key, first, 16);
    EACH_COLUMN(load_column, state, in, key);
    for (uint8_t round = 1;; round++) {
        advance(key, round - 1);
        substitute(state);
        if (round == AES_ROUNDS) {
            break;
        }
        EACH_COLUMN(mix_column, state, key);
        if (middle && round == AES_TAPPED_ROUND) {
            EACH_COLUMN(store_column, middle, state, NO_KEY);
        }
    }
    EACH_COLUMN(store_column, out, state, key);
}

void cipher_encrypt(const cipher_schedule *schedule, uint8_t out[16], const uint8_t in[16])
{
    encrypt(schedule->bytes, out, in, NULL);
}

void cipher_encrypt_tapped(const cipher_schedule *schedule, uint8_t out[16], const uint8_t in[16],
                           uint8_t middle[16])
{
    encrypt(schedule->bytes, out, in, middle);
}

/* Without the last key these do not exist, so a mode that is wrongly catalogued fails to link. */
#if MODE_NEEDS_INVERSE

OUT_OF_LINE void retreat(uint8_t key[16], uint8_t round)
{
    previous_round_key(key, round);
}

INLINE void decrypt(const uint8_t *last, uint8_t out[16], const uint8_t in[16], uint8_t *middle)
{
    state_byte state[16];
    _Alignas(block_half) uint8_t key[16];
    memcpy(key, last, 16);
    EACH_COLUMN(load_column, state, in, key);
    for (uint8_t round = AES_ROUNDS - 1;; round--) {
        retreat(key, round);
        unsubstitute(state);
        if (round == 0) {
            break;
        }
        if (middle && round == AES_TAPPED_ROUND) {
            EACH_COLUMN(store_column, middle, state, NO_KEY);
        }
        EACH_COLUMN(unmix_column, state, key);
    }
    EACH_COLUMN(store_column, out, state, key);
}

void cipher_decrypt(const cipher_schedule *schedule, uint8_t out[16], const uint8_t in[16])
{
    decrypt(schedule->bytes + 16, out, in, NULL);
}

void cipher_decrypt_tapped(const cipher_schedule *schedule, uint8_t out[16], const uint8_t in[16],
                           uint8_t middle[16])
{
    decrypt(schedule->bytes + 16, out, in, middle);
}

#endif
