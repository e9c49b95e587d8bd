/* A MAC as a mode. Its source includes this once, and defines make_tag. */
#ifndef MAC_H
#define MAC_H

#include "block.h"
#include "tag.h"

/* The whole tag over the packet's input. */
static void make_tag(const struct mode_context *context, block_t tag, const struct packet *packet);

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    make_tag(context, tag, packet);
    return emit_tag(packet, tag, packet->input_bytes);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    make_tag(context, tag, packet);
    return tag_matches(packet, tag) ? (int)packet->input_bytes : MODE_REJECTED;
}

#endif
