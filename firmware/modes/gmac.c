/* GMAC (SP 800-38D): GCM with the message as its header, and nothing to encrypt. */
#include "parts/galois.h"
#include "parts/mac.h"

struct mode_context {
    struct galois_key galois;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    galois_setup(&context->galois, key);
}

static void make_tag(const struct mode_context *context, block_t tag, const struct packet *packet)
{
    block_t mask;
    galois_first_counter(&context->galois, mask, packet);
    cipher_encrypt(&context->galois.cipher, mask, mask);
    ghash(&context->galois.hash, tag, packet->input, packet->input_bytes, NULL, 0);
    block_xor(tag, mask);
}
