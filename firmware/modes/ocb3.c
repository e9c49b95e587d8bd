/* OCB3 (RFC 7253). Nothing is kept from one packet to the next, so every nonce costs a call. */
#include <string.h>

#include "field/field.h"
#include "parts/gray.h"
#include "parts/tag.h"
#include "parts/whitening.h"
#include "rom.h"

_Static_assert(BLOCK == 16, "OCB3 is defined on 128-bit blocks");

enum { SHIFT_MASK = 0x3f, STRETCH_BYTES = 8 };

struct mode_context {
    cipher_schedule cipher;
    block_t partial_step; /* L_* */
    block_t tag_step;     /* L_$ */
    block_t steps[GRAY_STEPS];
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
    block_clear(context->partial_step);
    cipher_encrypt(&context->cipher, context->partial_step, context->partial_step);
    block_double(context->tag_step, context->partial_step);
    block_double(context->steps[0], context->tag_step);
    gray_setup(context->steps);
}

/* The nonce's last six bits choose a window in the stretched encryption of the others. */
static void first_offset(const cipher_schedule *cipher, block_t offset, const struct packet *packet)
{
    _Alignas(ALIGNMENT) uint8_t stretch[BLOCK + STRETCH_BYTES];
    uint8_t *nonce = offset + BLOCK - packet->nonce_bytes;
    block_clear(offset);
    memcpy(nonce, packet->nonce, packet->nonce_bytes);
    nonce[-1] = 1;
    offset[0] |= packet->tag_bytes << 4;

    const uint8_t shift = offset[BLOCK - 1] & SHIFT_MASK;
    offset[BLOCK - 1] ^= shift;
    cipher_encrypt(cipher, stretch, offset);
    xor_bytes(stretch + BLOCK, stretch, stretch + 1, STRETCH_BYTES);

    /* Both motes multiply more quickly than they shift by a variable count. */
    static ROM uint8_t powers_of_two[] = {1, 2, 4, 8, 16, 32, 64, 128};
    const uint8_t *window = stretch + shift / 8, factor = powers_of_two[shift % 8];
    uint8_t carry = (unsigned)window[BLOCK] * factor >> 8;
    for (uint8_t i = BLOCK; i--;) {
        uint16_t wide = (unsigned)window[i] * factor;
        offset[i] = (uint8_t)wide | carry;
        carry = wide >> 8;
    }
}

static void add_padded(block_t sum, const uint8_t *piece, uint8_t size)
{
    xor_bytes(sum, sum, piece, size);
    sum[size] ^= 0x80;
}

static void add_header(const struct mode_context *context, block_t tag, const struct packet *packet)
{
    block_t offset, term;
    unsigned number = 1;
    block_clear(offset);
    for (size_t done = 0; done < packet->header_bytes; done += BLOCK) {
        size_t left = packet->header_bytes - done;
        if (left >= BLOCK) {
            gray_advance(offset, context->steps, number++);
            xor_bytes(term, offset, packet->header + done, BLOCK);
        } else {
            xor_bytes(term, offset, context->partial_step, BLOCK);
            add_padded(term, packet->header + done, left);
        }
        cipher_encrypt(&context->cipher, term, term);
        xor_bytes(tag, tag, term, packet->tag_bytes);
    }
}

/* Writes the packet's output, and the tag as it is before the header is added. */
static void crypt(const struct mode_context *context, block_t tag, const struct packet *packet,
                  bool decrypting)
{
    const uint8_t *in = packet->input;
    uint8_t *out = packet->output;
    size_t left = packet->input_bytes;
    struct whitening pass;

    whitening_start(&pass, &context->cipher, decrypting);
    first_offset(&context->cipher, pass.offset, packet);
    for (unsigned number = 1; left >= BLOCK; in += BLOCK, out += BLOCK, left -= BLOCK) {
        gray_advance(pass.offset, context->steps, number++);
        whiten_block(&pass, out, in);
    }
    if (left) {
        uint8_t *stream = tag;
        block_xor(pass.offset, context->partial_step);
        cipher_encrypt(&context->cipher, stream, pass.offset);
        xor_bytes(out, in, stream, left);
        add_padded(pass.checksum, decrypting ? out : in, left);
    }
    block_xor(pass.checksum, pass.offset);
    block_xor(pass.checksum, context->tag_step);
    cipher_encrypt(&context->cipher, tag, pass.checksum);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    crypt(context, tag, packet, false);
    add_header(context, tag, packet);
    return emit_tag(packet, tag, packet->input_bytes);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    crypt(context, tag, packet, true);
    add_header(context, tag, packet);
    return release_if_authentic(packet, tag);
}
