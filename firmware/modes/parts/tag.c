#include "tag.h"

#include <string.h>

int emit_tag(const struct packet *packet, const uint8_t *tag, size_t text_bytes)
{
    memcpy(packet->tag, tag, packet->tag_bytes);
    return text_bytes;
}

int release_if_authentic(const struct packet *packet, const uint8_t *tag)
{
    return tag_matches(packet, tag) ? (int)packet->input_bytes : reject(packet);
}

int reject(const struct packet *packet)
{
    memset(packet->output, 0, packet->input_bytes);
    return MODE_REJECTED;
}
