/* CCM (SP 800-38C): CBC-MAC over header and plaintext, and counter mode. */
#include <string.h>

#include "parts/cbc_mac.h"
#include "parts/counter.h"
#include "parts/tag.h"

_Static_assert(BLOCK == 16, "CCM is defined on 128-bit blocks");

enum { HAS_HEADER = 0x40, HEADER_LENGTH_BYTES = 2 };

struct mode_context {
    cipher_schedule cipher;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
}

/* What the nonce and a byte of flags leave of a block, for a length or a count. */
static uint8_t number_bytes(const struct packet *packet)
{
    return BLOCK - 1 - packet->nonce_bytes;
}

static void format_block(block_t out, const struct packet *packet, uint8_t flags, size_t number)
{
    block_clear(out);
    out[0] = flags | (number_bytes(packet) - 1);
    memcpy(out + 1, packet->nonce, packet->nonce_bytes);
    xor_length(out + BLOCK, number);
}

/* Writes the packet's output, and gives the block that masks the tag. */
static void crypt(const cipher_schedule *cipher, block_t mask, const struct packet *packet)
{
    block_t counter;
    format_block(counter, packet, 0, 0);
    cipher_encrypt(cipher, mask, counter);
    counter[BLOCK - 1] = 1;
    counter_crypt(cipher, packet, counter, number_bytes(packet));
}

static void add_mac(const cipher_schedule *cipher, block_t tag, const struct packet *packet,
                    const uint8_t *plaintext)
{
    uint8_t flags = (packet->header_bytes ? HAS_HEADER : 0) | 4 * (packet->tag_bytes - 2);
    struct cbc_mac mac;
    format_block(mac.chain, packet, flags, packet->input_bytes);
    cipher_encrypt(cipher, mac.chain, mac.chain);
    mac.pending_bytes = 0;
    if (packet->header_bytes) {
        xor_length(mac.chain + HEADER_LENGTH_BYTES, packet->header_bytes);
        mac.pending_bytes = HEADER_LENGTH_BYTES;
        cbc_mac_add(&mac, cipher, packet->header, packet->header_bytes);
        cbc_mac_pad(&mac, cipher);
    }
    cbc_mac_add(&mac, cipher, plaintext, packet->input_bytes);
    cbc_mac_pad(&mac, cipher);
    xor_bytes(tag, tag, mac.chain, packet->tag_bytes);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    crypt(&context->cipher, tag, packet);
    add_mac(&context->cipher, tag, packet, packet->input);
    return emit_tag(packet, tag, packet->input_bytes);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    crypt(&context->cipher, tag, packet);
    add_mac(&context->cipher, tag, packet, packet->output);
    return release_if_authentic(packet, tag);
}
