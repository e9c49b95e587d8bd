/* How an authenticated operation ends. `tag` is the one computed, and may be longer than the
 * packet's. An `int` that comes back is what mode_encrypt or mode_decrypt is to return. */
#ifndef TAG_H
#define TAG_H

#include "bytes.h"
#include "mode.h"

static inline bool tag_matches(const struct packet *packet, const uint8_t *tag)
{
    return bytes_match(packet->tag, tag, packet->tag_bytes);
}

int emit_tag(const struct packet *packet, const uint8_t *tag, size_t text_bytes);

/* For a mode that decrypts before it knows the tag: a mismatch wipes the output. */
int release_if_authentic(const struct packet *packet, const uint8_t *tag);

/* Wipes the output. */
int reject(const struct packet *packet);

#endif
