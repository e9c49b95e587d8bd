/* The steps of CURUPIRA-2 with a 96-bit key, in place. Byte r + 3c is row r, column c.
 * Every index is a constant, so that a state that is a local variable can live in registers. */
#ifndef CURUPIRA_STEPS_H
#define CURUPIRA_STEPS_H

#include "../words.h"
#include "tables.h"

enum { CURUPIRA_ROUNDS = 10 };

#define EACH_COLUMN(step, ...)                                                                     \
    (step(0, __VA_ARGS__), step(3, __VA_ARGS__), step(6, __VA_ARGS__), step(9, __VA_ARGS__))

static const uint8_t NO_KEY[12];

INLINE void load_column(uint8_t at, state_byte *state, const uint8_t *in, const uint8_t *key)
{
    state[at] = in[at] ^ key[at];
    state[at + 1] = in[at + 1] ^ key[at + 1];
    state[at + 2] = in[at + 2] ^ key[at + 2];
}

INLINE void store_column(uint8_t at, uint8_t *out, const state_byte *state, const uint8_t *key)
{
    out[at] = state[at] ^ key[at];
    out[at + 1] = state[at + 1] ^ key[at + 1];
    out[at + 2] = state[at + 2] ^ key[at + 2];
}

INLINE void substitute_and_swap(state_byte *a, state_byte *b)
{
    uint8_t held = *a;
    *a = curupira_sbox[*b];
    *b = curupira_sbox[held];
}

/* The layers gamma and pi, which together are their own inverse. */
INLINE void substitute(state_byte s[12])
{
    s[0] = curupira_sbox[s[0]], s[3] = curupira_sbox[s[3]];
    s[6] = curupira_sbox[s[6]], s[9] = curupira_sbox[s[9]];
    substitute_and_swap(s + 1, s + 4);
    substitute_and_swap(s + 7, s + 10);
    substitute_and_swap(s + 2, s + 8);
    substitute_and_swap(s + 5, s + 11);
}

/* The layer theta, which is its own inverse too. */
INLINE void mix(state_byte column[3], const uint8_t key_before[3], const uint8_t key_after[3])
{
    uint8_t a = column[0] ^ key_before[0];
    uint8_t b = column[1] ^ key_before[1];
    uint8_t c = column[2] ^ key_before[2];
    uint8_t twice = curupira_times_2[a ^ b ^ c], four_times = curupira_times_2[twice];
    column[0] = a ^ twice ^ key_after[0];
    column[1] = b ^ four_times ^ key_after[1];
    column[2] = c ^ twice ^ four_times ^ key_after[2];
}

INLINE void mix_column(uint8_t at, state_byte *state, const uint8_t *key)
{
    mix(state + at, NO_KEY, key + at);
}

INLINE void unmix_column(uint8_t at, state_byte *state, const uint8_t *key)
{
    mix(state + at, key + at, NO_KEY);
}

#endif
