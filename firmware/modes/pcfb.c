/* PCFB (Hellström), reconstructed from descriptions; no independent vectors confirm it.
 *
 * It is CFB on half blocks, except that the state keeps the cipher's unused output, so that any
 * change runs on to the end. The message's length goes before it, and again after it as the tag. */
#include <string.h>

#include "parts/block.h"
#include "parts/tag.h"

enum { SEGMENT = BLOCK / 2 };

struct mode_context {
    cipher_schedule cipher;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
}

/* `ciphertext` is `out` or `in`. */
static void feed(const cipher_schedule *cipher, block_t state, uint8_t *out, const uint8_t *in,
                 size_t size, const uint8_t *ciphertext)
{
    block_t stream;
    for (size_t done = 0; done < size; done += SEGMENT) {
        uint8_t piece = size - done < SEGMENT ? size - done : SEGMENT;
        cipher_encrypt(cipher, stream, state);
        xor_bytes(out + done, in + done, stream, piece);
        memcpy(state, stream + piece, BLOCK - piece);
        memcpy(state + BLOCK - piece, ciphertext + done, piece);
    }
}

/* Writes the packet's output, and tag_bytes of `tag`. */
static void crypt(const cipher_schedule *cipher, block_t tag, const struct packet *packet,
                  const uint8_t *ciphertext)
{
    block_t state, length;
    block_copy(state, packet->nonce);
    block_clear(length);
    xor_length(length + BLOCK, packet->input_bytes);

    uint8_t *unsent = tag;
    feed(cipher, state, unsent, length + BLOCK - SEGMENT, SEGMENT, unsent);
    feed(cipher, state, packet->output, packet->input, packet->input_bytes, ciphertext);
    feed(cipher, state, tag, length, packet->tag_bytes, tag);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    crypt(&context->cipher, tag, packet, packet->output);
    return emit_tag(packet, tag, packet->input_bytes);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    crypt(&context->cipher, tag, packet, packet->input);
    return release_if_authentic(packet, tag);
}
