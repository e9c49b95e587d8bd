/* CCFB+H (Lucks, 2005), reconstructed from descriptions; no independent vectors confirm it.
 *
 * With a tag of t bytes, each cipher call takes BLOCK - t bytes of feedback and a t-byte counter,
 * and gives BLOCK - t bytes of keystream and t bytes that are added to the tag. */
#include <string.h>

#include "parts/cmac.h"
#include "parts/tag.h"

struct mode_context {
    struct cmac_key cmac;
    block_t header_start; /* the encrypted zero block, which goes in front of the header */
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cmac_setup(&context->cmac, context->header_start, key);
}

/* Writes the packet's output, and tag_bytes of `tag`. */
static void crypt(const struct mode_context *context, uint8_t *tag, const struct packet *packet,
                  bool decrypting)
{
    const uint8_t tag_bytes = packet->tag_bytes, chunk_bytes = BLOCK - tag_bytes;
    const uint8_t *in = packet->input;
    uint8_t *out = packet->output;
    size_t left = packet->input_bytes;
    block_t feedback, stream;

    block_clear(feedback);
    memcpy(feedback, packet->nonce, packet->nonce_bytes);
    if (packet->header_bytes) {
        block_copy(stream, context->header_start);
        cmac_finish(&context->cmac, stream, packet->header, packet->header_bytes);
        xor_bytes(feedback, feedback, stream, chunk_bytes);
    }
    memset(tag, 0, tag_bytes);

    uint8_t piece;
    do {
        block_increment(feedback, tag_bytes);
        cipher_encrypt(&context->cmac.cipher, stream, feedback);
        xor_bytes(tag, tag, stream + chunk_bytes, tag_bytes);
        piece = left < chunk_bytes ? left : chunk_bytes;
        xor_bytes(out, in, stream, piece);
        memcpy(feedback, decrypting ? in : out, piece);
        in += piece, out += piece, left -= piece;
    } while (left);

    if (piece < chunk_bytes) {
        /* A short last chunk is fed back padded, and the counter skips one to say so. */
        memcpy(feedback + piece, stream + piece, chunk_bytes - piece);
        feedback[piece] ^= 0x80;
        block_increment(feedback, tag_bytes);
    }
    block_increment(feedback, tag_bytes);
    cipher_encrypt(&context->cmac.cipher, stream, feedback);
    xor_bytes(tag, tag, stream + chunk_bytes, tag_bytes);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    crypt(context, packet->tag, packet, false);
    return packet->input_bytes;
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    crypt(context, tag, packet, true);
    return release_if_authentic(packet, tag);
}
