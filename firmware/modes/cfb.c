/* CFB (SP 800-38A), with feedback of whole blocks. */
#include "parts/block.h"

struct mode_context {
    cipher_schedule cipher;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
}

static int crypt(const struct mode_context *context, const struct packet *packet,
                 const uint8_t *ciphertext)
{
    const uint8_t *feedback = packet->nonce;
    block_t stream;
    for (size_t done = 0; done < packet->input_bytes; done += BLOCK) {
        cipher_encrypt(&context->cipher, stream, feedback);
        xor_bytes(packet->output + done, packet->input + done, stream,
                  next_piece(packet->input_bytes - done));
        feedback = ciphertext + done;
    }
    return packet->input_bytes;
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    return crypt(context, packet, packet->output);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    return crypt(context, packet, packet->input);
}
