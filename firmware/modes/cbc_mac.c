/* CBC-MAC, padded with zeros. It can be forged unless all messages have one length. */
#include "parts/mac.h"

struct mode_context {
    cipher_schedule cipher;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
}

static void make_tag(const struct mode_context *context, block_t tag, const struct packet *packet)
{
    block_clear(tag);
    for (size_t done = 0; done < packet->input_bytes; done += BLOCK) {
        xor_bytes(tag, tag, packet->input + done, next_piece(packet->input_bytes - done));
        cipher_encrypt(&context->cipher, tag, tag);
    }
}
