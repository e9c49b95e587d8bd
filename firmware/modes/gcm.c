/* GCM (SP 800-38D): counter mode, and a polynomial hash of header and ciphertext. */
#include <string.h>

#include "mode.h"
#include "parts/counter.h"
#include "parts/ghash.h"

enum { COUNTER_BYTES = 4, PLAIN_NONCE_BYTES = BLOCK - COUNTER_BYTES };

struct mode_context {
    cipher_schedule cipher;
    struct ghash_key hash;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    block_t h = {0};
    cipher_setup(&context->cipher, key);
    cipher_encrypt(&context->cipher, h, h);
    ghash_setup(&context->hash, h);
}

/* Gives the block that masks the tag, and the counter of the message's first block. */
static void start(const struct mode_context *context, block_t mask, block_t counter,
                  const struct packet *packet)
{
    if (packet->nonce_bytes == PLAIN_NONCE_BYTES) {
        memcpy(counter, packet->nonce, PLAIN_NONCE_BYTES);
        counter[12] = counter[13] = counter[14] = 0;
        counter[15] = 1;
    } else {
        ghash(&context->hash, counter, NULL, 0, packet->nonce, packet->nonce_bytes);
    }
    cipher_encrypt(&context->cipher, mask, counter);
    block_increment(counter, COUNTER_BYTES);
}

static void make_tag(const struct mode_context *context, uint8_t *tag, const block_t mask,
                     const struct packet *packet, const uint8_t *ciphertext)
{
    block_t sum;
    ghash(&context->hash, sum, packet->header, packet->header_bytes, ciphertext,
          packet->input_bytes);
    xor_bytes(tag, sum, mask, packet->tag_bytes);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t mask, counter;
    start(context, mask, counter, packet);
    counter_crypt(&context->cipher, packet, counter, COUNTER_BYTES);
    make_tag(context, packet->tag, mask, packet, packet->output);
    return packet->input_bytes;
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag, counter;
    start(context, tag, counter, packet);
    make_tag(context, tag, tag, packet, packet->input);
    if (!tags_match(tag, packet->tag, packet->tag_bytes)) {
        return MODE_REJECTED;
    }
    counter_crypt(&context->cipher, packet, counter, COUNTER_BYTES);
    return packet->input_bytes;
}
