/* The bare cipher, on one block. */
#include "cipher.h"
#include "mode.h"

struct mode_context {
    cipher_schedule cipher;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    cipher_encrypt(&context->cipher, packet->output, packet->input);
    return CIPHER_BLOCK_BYTES;
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    cipher_decrypt(&context->cipher, packet->output, packet->input);
    return CIPHER_BLOCK_BYTES;
}
