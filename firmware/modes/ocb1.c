/* OCB1 (Rogaway, Bellare, Black and Krovetz, 2001). It has no header. */
#include "field/field.h"
#include "parts/gray.h"
#include "parts/tag.h"
#include "parts/whitening.h"

struct mode_context {
    cipher_schedule cipher;
    block_t steps[GRAY_STEPS]; /* L, 2L, 4L */
    block_t half_l;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    uint8_t *l = context->steps[0];
    cipher_setup(&context->cipher, key);
    block_clear(l);
    cipher_encrypt(&context->cipher, l, l);
    block_halve(context->half_l, l);
    gray_setup(context->steps);
}

/* Writes the packet's output, and the whole tag. */
static void crypt(const struct mode_context *context, block_t tag, const struct packet *packet,
                  bool decrypting)
{
    const uint8_t *in = packet->input;
    uint8_t *out = packet->output;
    size_t left = packet->input_bytes;
    unsigned number = 1;
    struct whitening pass;

    whitening_start(&pass, &context->cipher, decrypting);
    xor_bytes(pass.offset, packet->nonce, context->steps[0], BLOCK);
    cipher_encrypt(&context->cipher, pass.offset, pass.offset);
    for (; left > BLOCK; in += BLOCK, out += BLOCK, left -= BLOCK) {
        gray_advance(pass.offset, context->steps, number++);
        whiten_block(&pass, out, in);
    }
    gray_advance(pass.offset, context->steps, number);
    xor_bytes(tag, pass.offset, context->half_l, BLOCK);
    whiten_last(&pass, out, in, left, tag);

    block_xor(pass.checksum, pass.offset);
    cipher_encrypt(&context->cipher, tag, pass.checksum);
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
