/* EAX (Bellare, Rogaway and Wagner): counter mode, and CMAC over nonce, header and ciphertext. */
#include <string.h>

#include "parts/cmac.h"
#include "parts/counter.h"
#include "parts/tag.h"

enum domain { NONCE, HEADER, CIPHERTEXT, DOMAINS };

struct mode_context {
    struct cmac_key cmac;
    block_t chain_starts[DOMAINS]; /* each domain's prefix block, encrypted */
} mode_state;

static void prefix_block(block_t out, uint8_t domain)
{
    block_clear(out);
    out[BLOCK - 1] = domain;
}

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cmac_setup(&context->cmac, context->chain_starts[NONCE], key);
    for (uint8_t domain = HEADER; domain < DOMAINS; domain++) {
        uint8_t *start = context->chain_starts[domain];
        prefix_block(start, domain);
        cipher_encrypt(&context->cmac.cipher, start, start);
    }
}

static void domain_mac(const struct mode_context *context, block_t out, uint8_t domain,
                       const uint8_t *data, size_t size)
{
    if (size) {
        block_copy(out, context->chain_starts[domain]);
        cmac_finish(&context->cmac, out, data, size);
    } else {
        /* The prefix is now the last block, so the stored start does not apply. */
        prefix_block(out, domain);
        block_xor(out, context->cmac.full_mask);
        cipher_encrypt(&context->cmac.cipher, out, out);
    }
}

/* `tag` comes in as the nonce's MAC. */
static void finish_tag(const struct mode_context *context, uint8_t *tag,
                       const struct packet *packet, const uint8_t *ciphertext)
{
    block_t mac;
    domain_mac(context, mac, HEADER, packet->header, packet->header_bytes);
    xor_bytes(tag, tag, mac, packet->tag_bytes);
    domain_mac(context, mac, CIPHERTEXT, ciphertext, packet->input_bytes);
    xor_bytes(tag, tag, mac, packet->tag_bytes);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t counter;
    domain_mac(context, counter, NONCE, packet->nonce, packet->nonce_bytes);
    memcpy(packet->tag, counter, packet->tag_bytes);
    counter_crypt(&context->cmac.cipher, packet, counter, BLOCK);
    finish_tag(context, packet->tag, packet, packet->output);
    return packet->input_bytes;
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t counter, tag;
    domain_mac(context, counter, NONCE, packet->nonce, packet->nonce_bytes);
    memcpy(tag, counter, packet->tag_bytes);
    finish_tag(context, tag, packet, packet->input);
    if (!tag_matches(packet, tag)) {
        return MODE_REJECTED;
    }
    counter_crypt(&context->cmac.cipher, packet, counter, BLOCK);
    return packet->input_bytes;
}
