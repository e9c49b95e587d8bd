/* PMAC1 (Rogaway, 2004). */
#include "parts/mac.h"
#include "parts/pmac.h"

struct mode_context {
    struct pmac_key pmac;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    pmac_setup(&context->pmac, key);
}

static void make_tag(const struct mode_context *context, block_t tag, const struct packet *packet)
{
    pmac(&context->pmac, tag, packet->input, packet->input_bytes);
}
