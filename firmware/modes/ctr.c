/* CTR (SP 800-38A). The nonce is the first counter, and the carry runs through the whole block. */
#include "parts/counter.h"

struct mode_context {
    cipher_schedule cipher;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t counter;
    block_copy(counter, packet->nonce);
    counter_crypt(&context->cipher, packet, counter, BLOCK);
    return packet->input_bytes;
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    return mode_encrypt(context, packet);
}
