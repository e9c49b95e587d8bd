/* Marvin (Simplicio, Barbuda, Barreto, Carvalho and Margi). */
#include "parts/marvin.h"
#include "parts/mac.h"

enum { SEED_CONSTANT = 0x2a };

struct mode_context {
    cipher_schedule cipher;
    block_t seed;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
    block_clear(context->seed);
    context->seed[BLOCK - 1] = SEED_CONSTANT;
    cipher_encrypt(&context->cipher, context->seed, context->seed);
    context->seed[BLOCK - 1] ^= SEED_CONSTANT;
}

static void make_tag(const struct mode_context *context, block_t tag, const struct packet *packet)
{
    marvin_sum(tag, context->seed, packet->input, packet->input_bytes, packet->tag_bytes);
    cipher_encrypt(&context->cipher, tag, tag);
}
