/* CBC with ciphertext stealing (the addendum to SP 800-38A, form CS3). The nonce is the IV. */
#include "parts/cts.h"

struct mode_context {
    cipher_schedule cipher;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    cts_encrypt(&context->cipher, packet->output, packet->input, packet->input_bytes,
                packet->nonce);
    return packet->input_bytes;
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    cts_decrypt(&context->cipher, packet->output, packet->input, packet->input_bytes,
                packet->nonce);
    return packet->input_bytes;
}
