#include "padding.h"

#include <string.h>

const uint8_t *padded_block(const struct packet *packet, size_t offset)
{
    size_t left = packet->input_bytes - offset;
    if (left >= BLOCK) {
        return packet->input + offset;
    }
    uint8_t *block = packet->output + offset;
    block_clear(block);
    block[left] = 0x80;
    return memcpy(block, packet->input + offset, left);
}

int strip_padding(const struct packet *packet)
{
    const uint8_t *byte = packet->output + packet->input_bytes;
    for (uint8_t left = next_piece(packet->input_bytes); left--;) {
        if (*--byte) {
            return *byte == 0x80 ? byte - packet->output : reject(packet);
        }
    }
    return reject(packet);
}
