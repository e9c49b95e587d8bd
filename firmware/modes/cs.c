/* CS, the Cipher-State mode (Sandia), reconstructed from descriptions and confirmed on one block.
 * Its tag sums the states that the cipher passes through halfway, in either direction. */
#include "field/field.h"
#include "parts/padding.h"

_Static_assert(CIPHER_KEY_BYTES == BLOCK, "CS masks the nonce with the key");

struct mode_context {
    cipher_schedule cipher;
    block_t key;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
    block_copy(context->key, key);
}

static void first_offset(const struct mode_context *context, block_t offset, const block_t nonce)
{
    xor_bytes(offset, nonce, context->key, BLOCK);
    cipher_encrypt(&context->cipher, offset, offset);
    /* Zero would stay zero however often it was doubled, so the key stands in for it. */
    if (!bytes_match(offset, context->key, BLOCK)) {
        block_xor(offset, context->key);
    }
}

/* Writes `size` bytes of the packet's output, and the whole tag. */
static void crypt(const struct mode_context *context, block_t tag, const struct packet *packet,
                  size_t size, bool decrypting)
{
    block_t offset, sum, middle;
    first_offset(context, offset, packet->nonce);
    block_clear(sum);
    for (size_t done = 0; done < size; done += BLOCK) {
        uint8_t *out = packet->output + done;
        xor_bytes(out, padded_block(packet, done), offset, BLOCK);
        if (decrypting) {
            cipher_decrypt_tapped(&context->cipher, out, out, middle);
        } else {
            cipher_encrypt_tapped(&context->cipher, out, out, middle);
        }
        block_xor(out, offset);
        block_double(offset, offset);
        block_double(sum, sum);
        block_xor(sum, middle);
    }
    block_xor(offset, sum);
    cipher_encrypt(&context->cipher, tag, offset);
    block_xor(tag, sum);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    size_t size = padded_bytes(packet);
    crypt(context, tag, packet, size, false);
    return emit_tag(packet, tag, size);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    crypt(context, tag, packet, packet->input_bytes, true);
    return release_unpadded_if_authentic(packet, tag);
}
