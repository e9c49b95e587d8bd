/* OCB2 (Rogaway, 2004). It is broken, and is here to compare with published measurements. */
#include "field/field.h"
#include "parts/pmac.h"
#include "parts/tag.h"
#include "parts/whitening.h"

struct mode_context {
    struct pmac_key pmac;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    pmac_setup(&context->pmac, key);
}

/* Writes the packet's output, and tag_bytes of `tag`. */
static void crypt(const struct mode_context *context, block_t tag, const struct packet *packet,
                  bool decrypting)
{
    const cipher_schedule *cipher = &context->pmac.cipher;
    const uint8_t *in = packet->input;
    uint8_t *out = packet->output;
    size_t left = packet->input_bytes;
    struct whitening pass;

    whitening_start(&pass, cipher, decrypting);
    cipher_encrypt(cipher, pass.offset, packet->nonce);
    block_double(pass.offset, pass.offset);
    for (; left > BLOCK; in += BLOCK, out += BLOCK, left -= BLOCK) {
        whiten_block(&pass, out, in);
        block_double(pass.offset, pass.offset);
    }

    /* The checksum takes 3 times the last offset. */
    block_double(tag, pass.offset);
    block_xor(tag, pass.offset);
    whiten_last(&pass, out, in, left, pass.offset);
    block_xor(tag, pass.checksum);
    cipher_encrypt(cipher, tag, tag);
    if (packet->header_bytes) {
        uint8_t *header_tag = pass.checksum;
        pmac(&context->pmac, header_tag, packet->header, packet->header_bytes);
        xor_bytes(tag, tag, header_tag, packet->tag_bytes);
    }
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    crypt(context, tag, packet, false);
    return emit_tag(packet, tag, packet->input_bytes);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    crypt(context, tag, packet, true);
    return release_if_authentic(packet, tag);
}
