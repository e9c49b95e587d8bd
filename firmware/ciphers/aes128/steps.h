/* The steps of AES-128 (FIPS 197), a byte at a time and in place. Byte r + 4c is row r, column c.
 * Every index is a constant, so that a state that is a local variable can live in registers. */
#ifndef AES_STEPS_H
#define AES_STEPS_H

#include "../words.h"
#include "tables.h"

enum { AES_ROUNDS = 10, AES_TAPPED_ROUND = 5 };

#define EACH_COLUMN(step, ...)                                                                     \
    (step(0, __VA_ARGS__), step(4, __VA_ARGS__), step(8, __VA_ARGS__), step(12, __VA_ARGS__))

static const uint8_t NO_KEY[16];

INLINE void load_column(uint8_t at, state_byte *state, const uint8_t *in, const uint8_t *key)
{
    state[at] = in[at] ^ key[at], state[at + 1] = in[at + 1] ^ key[at + 1];
    state[at + 2] = in[at + 2] ^ key[at + 2], state[at + 3] = in[at + 3] ^ key[at + 3];
}

INLINE void store_column(uint8_t at, uint8_t *out, const state_byte *state, const uint8_t *key)
{
    out[at] = state[at] ^ key[at], out[at + 1] = state[at + 1] ^ key[at + 1];
    out[at + 2] = state[at + 2] ^ key[at + 2], out[at + 3] = state[at + 3] ^ key[at + 3];
}

/* The four outputs have the same sum as the inputs, which saves the last doubling. */
INLINE void mix(state_byte out[4], uint8_t a, uint8_t b, uint8_t c, uint8_t d, const uint8_t key[4])
{
    uint8_t sum = a ^ b ^ c ^ d;
    a ^= sum ^ aes_times_2[a ^ b];
    b ^= sum ^ aes_times_2[b ^ c];
    c ^= sum ^ aes_times_2[c ^ d];
    out[0] = a ^ key[0];
    out[1] = b ^ key[1];
    out[2] = c ^ key[2];
    out[3] = sum ^ a ^ b ^ c ^ key[3];
}

/* MixColumns, then AddRoundKey. */
INLINE void mix_column(uint8_t at, state_byte *state, const uint8_t *key)
{
    mix(state + at, state[at], state[at + 1], state[at + 2], state[at + 3], key + at);
}

/* The inverse of MixColumns is MixColumns after a multiplication by 4x^2 + 5. */
INLINE void unmix_column(uint8_t at, state_byte *state, const uint8_t *key)
{
    uint8_t a = state[at] ^ key[at], b = state[at + 1] ^ key[at + 1];
    uint8_t c = state[at + 2] ^ key[at + 2], d = state[at + 3] ^ key[at + 3];
    uint8_t even = aes_times_4[a ^ c], odd = aes_times_4[b ^ d];
    mix(state + at, a ^ even, b ^ odd, c ^ even, d ^ odd, NO_KEY);
}

/* SubBytes and ShiftRows. Rows 1 and 3 turn by one place in opposite directions, and the inverse
 * swaps their parts. */
INLINE void substitute_with(ROM uint8_t box[256], state_byte *s, state_byte *left,
                            state_byte *right)
{
    uint8_t held;
    s[0] = box[s[0]], s[4] = box[s[4]], s[8] = box[s[8]], s[12] = box[s[12]];
    held = s[2], s[2] = box[s[10]], s[10] = box[held];
    held = s[6], s[6] = box[s[14]], s[14] = box[held];

    held = left[0], left[0] = box[left[4]], left[4] = box[left[8]];
    left[8] = box[left[12]], left[12] = box[held];

    held = right[12], right[12] = box[right[8]], right[8] = box[right[4]];
    right[4] = box[right[0]], right[0] = box[held];
}

INLINE void substitute(state_byte state[16])
{
    substitute_with(aes_sbox, state, state + 1, state + 3);
}

INLINE void unsubstitute(state_byte state[16])
{
    substitute_with(aes_inverse_sbox, state, state + 3, state + 1);
}

#endif
