/* Padding with the byte 80 and then zeros, for modes that take only whole blocks. */
#ifndef PADDING_H
#define PADDING_H

#include "block.h"
#include "tag.h"

/* The ciphertext's size for a mode that pads every message, even one of whole blocks. */
static inline size_t padded_bytes(const struct packet *packet)
{
    return packet->prepadded ? packet->input_bytes : (packet->input_bytes / BLOCK + 1) * BLOCK;
}

/* The input's block at `offset`. One that needs padding is made at that offset of the output. */
const uint8_t *padded_block(const struct packet *packet, size_t offset);

/* For an output that has been verified: returns its size without the padding, or rejects it. */
int strip_padding(const struct packet *packet);

static inline int release_unpadded_if_authentic(const struct packet *packet, const uint8_t *tag)
{
    int size = release_if_authentic(packet, tag);
    return size == MODE_REJECTED || packet->prepadded ? size : strip_padding(packet);
}

#endif
