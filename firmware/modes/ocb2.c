/* OCB2 (Rogaway, 2004). It is broken, and is here to compare with published measurements. */
#include <string.h>

#include "mode.h"
#include "parts/pmac.h"

struct mode_context {
    struct pmac_key pmac;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    pmac_setup(&context->pmac, key);
}

/* Writes the packet's output, and the whole tag. */
static void crypt(const struct mode_context *context, block_t tag, const struct packet *packet,
                  bool decrypting)
{
    const cipher_schedule *cipher = &context->pmac.cipher;
    const uint8_t *in = packet->input;
    uint8_t *out = packet->output;
    size_t left = packet->input_bytes;
    uint8_t *checksum = memset(tag, 0, BLOCK);
    block_t offset, pad;

    cipher_encrypt(cipher, offset, packet->nonce);
    block_double(offset, offset);
    for (; left > BLOCK; in += BLOCK, out += BLOCK, left -= BLOCK) {
        xor_bytes(out, in, offset, BLOCK);
        (decrypting ? cipher_decrypt : cipher_encrypt)(cipher, out, out);
        xor_bytes(out, out, offset, BLOCK);
        xor_bytes(checksum, checksum, decrypting ? out : in, BLOCK);
        block_double(offset, offset);
    }

    memcpy(pad, offset, BLOCK);
    pad[BLOCK - 1] ^= 8 * left;
    cipher_encrypt(cipher, pad, pad);
    xor_bytes(out, in, pad, left);
    memcpy(pad, decrypting ? out : in, left);
    xor_bytes(checksum, checksum, pad, BLOCK);

    xor_bytes(checksum, checksum, offset, BLOCK);
    block_double(offset, offset);
    xor_bytes(checksum, checksum, offset, BLOCK);
    cipher_encrypt(cipher, tag, checksum);
    if (packet->header_bytes) {
        pmac(&context->pmac, pad, packet->header, packet->header_bytes);
        xor_bytes(tag, tag, pad, packet->tag_bytes);
    }
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    crypt(context, tag, packet, false);
    memcpy(packet->tag, tag, packet->tag_bytes);
    return packet->input_bytes;
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    crypt(context, tag, packet, true);
    return release_if_authentic(packet, tag, packet->input_bytes);
}
