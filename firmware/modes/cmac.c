/* CMAC (SP 800-38B). */
#include "parts/cmac.h"
#include "parts/mac.h"

struct mode_context {
    struct cmac_key cmac;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    block_t l;
    cmac_setup(&context->cmac, l, key);
}

static void make_tag(const struct mode_context *context, block_t tag, const struct packet *packet)
{
    block_clear(tag);
    cmac_finish(&context->cmac, tag, packet->input, packet->input_bytes);
}
