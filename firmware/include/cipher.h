/* A block cipher. An image holds one, bound at link time, so a call costs no indirection.
 *
 * The build defines CIPHER_BLOCK_BYTES (8, 12 or 16), CIPHER_KEY_BYTES and CIPHER_SCHEDULE_BYTES
 * from the catalogue entry of the chosen variant. */
#ifndef CIPHER_H
#define CIPHER_H

#include <stdint.h>

typedef union {
    uint8_t bytes[CIPHER_SCHEDULE_BYTES];
    uint16_t halves[CIPHER_SCHEDULE_BYTES / 2];
    uint32_t words[CIPHER_SCHEDULE_BYTES / 4];
} cipher_schedule;

void cipher_setup(cipher_schedule *schedule, const uint8_t key[CIPHER_KEY_BYTES]);

/* `out` may be `in`. The linker drops cipher_decrypt when the mode does not call it. */
void cipher_encrypt(const cipher_schedule *schedule, uint8_t out[CIPHER_BLOCK_BYTES],
                    const uint8_t in[CIPHER_BLOCK_BYTES]);
void cipher_decrypt(const cipher_schedule *schedule, uint8_t out[CIPHER_BLOCK_BYTES],
                    const uint8_t in[CIPHER_BLOCK_BYTES]);

#endif
