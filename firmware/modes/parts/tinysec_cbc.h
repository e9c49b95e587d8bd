/* TinySec's encryption: CBC with stealing, from an encrypted IV. A message that is shorter than a
 * block is filled up with zeros, so the receiver takes its size from the packet's length field. */
#ifndef TINYSEC_CBC_H
#define TINYSEC_CBC_H

#include <string.h>

#include "cts.h"

/* Returns the ciphertext's size. */
static inline size_t tinysec_encrypt(const cipher_schedule *cipher, const struct packet *packet,
                                     const block_t iv)
{
    const uint8_t *in = packet->input;
    size_t size = packet->input_bytes;
    if (size < BLOCK) {
        block_clear(packet->output);
        in = memcpy(packet->output, in, size);
        size = BLOCK;
    }
    block_t start;
    cipher_encrypt(cipher, start, iv);
    cts_encrypt(cipher, packet->output, in, size, start);
    return size;
}

static inline void tinysec_decrypt(const cipher_schedule *cipher, const struct packet *packet,
                                   const block_t iv)
{
    block_t start;
    cipher_encrypt(cipher, start, iv);
    cts_decrypt(cipher, packet->output, packet->input, packet->input_bytes, start);
}

#endif
