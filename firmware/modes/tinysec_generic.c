/* TinySec's composition for any cipher: CBC with stealing under one key, then CBC-MAC over the
 * lengths, nonce, header and ciphertext under another. The layout is this project's convention. */
#include "parts/cbc_mac.h"
#include "parts/tag.h"
#include "parts/tinysec_cbc.h"

struct mode_context {
    cipher_schedule cipher;
    cipher_schedule mac_cipher;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
    cipher_setup(&context->mac_cipher, key + CIPHER_KEY_BYTES);
}

static void make_tag(const cipher_schedule *cipher, struct cbc_mac *mac,
                     const struct packet *packet, size_t message_bytes, const uint8_t *ciphertext,
                     size_t ciphertext_bytes)
{
    block_clear(mac->chain);
    xor_length(mac->chain + BLOCK / 2, packet->header_bytes);
    xor_length(mac->chain + BLOCK, message_bytes);
    cipher_encrypt(cipher, mac->chain, mac->chain);
    mac->pending_bytes = 0;
    cbc_mac_add(mac, cipher, packet->nonce, BLOCK);
    cbc_mac_add(mac, cipher, packet->header, packet->header_bytes);
    cbc_mac_add(mac, cipher, ciphertext, ciphertext_bytes);
    cbc_mac_pad(mac, cipher);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    struct cbc_mac mac;
    size_t size =
        packet->input_bytes ? tinysec_encrypt(&context->cipher, packet, packet->nonce) : 0;
    make_tag(&context->mac_cipher, &mac, packet, packet->input_bytes, packet->output, size);
    return emit_tag(packet, mac.chain, size);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    struct cbc_mac mac;
    make_tag(&context->mac_cipher, &mac, packet, packet->message_bytes, packet->input,
             packet->input_bytes);
    if (!tag_matches(packet, mac.chain)) {
        return MODE_REJECTED;
    }
    if (packet->input_bytes) {
        tinysec_decrypt(&context->cipher, packet, packet->nonce);
    }
    return packet->message_bytes;
}
