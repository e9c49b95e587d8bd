/* CWC (Kohno, Viega and Whiting): counter mode, and a hash of header and ciphertext in integers. */
#include <string.h>

#include "parts/counter.h"
#include "parts/tag.h"
#include "poly127/poly127.h"

_Static_assert(BLOCK == 16, "CWC is defined on 128-bit blocks");

/* The first byte keeps the cipher's three uses apart. A hash has its top bit clear. */
enum { COUNTER_DOMAIN = 0x80, HASH_KEY_DOMAIN = 0xc0, NONCE_BYTES = 11, COUNTER_BYTES = 4 };

struct mode_context {
    cipher_schedule cipher;
    poly127_t hash_key;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    block_t secret;
    cipher_setup(&context->cipher, key);
    block_clear(secret);
    secret[0] = HASH_KEY_DOMAIN;
    cipher_encrypt(&context->cipher, secret, secret);
    poly127_setup(context->hash_key, secret);
}

/* Gives the block that masks the tag, and the counter of the message's first block. */
static void start(const struct mode_context *context, block_t mask, block_t counter,
                  const struct packet *packet)
{
    block_clear(counter);
    counter[0] = COUNTER_DOMAIN;
    memcpy(counter + 1, packet->nonce, NONCE_BYTES);
    cipher_encrypt(&context->cipher, mask, counter);
    counter[BLOCK - 1] = 1;
}

static void add_hash(const struct mode_context *context, block_t tag, const struct packet *packet,
                     const uint8_t *ciphertext)
{
    block_t hash;
    poly127(context->hash_key, hash, packet->header, packet->header_bytes, ciphertext,
            packet->input_bytes);
    cipher_encrypt(&context->cipher, hash, hash);
    xor_bytes(tag, tag, hash, packet->tag_bytes);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag, counter;
    start(context, tag, counter, packet);
    counter_crypt(&context->cipher, packet, counter, COUNTER_BYTES);
    add_hash(context, tag, packet, packet->output);
    return emit_tag(packet, tag, packet->input_bytes);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag, counter;
    start(context, tag, counter, packet);
    add_hash(context, tag, packet, packet->input);
    if (!tag_matches(packet, tag)) {
        return MODE_REJECTED;
    }
    counter_crypt(&context->cipher, packet, counter, COUNTER_BYTES);
    return packet->input_bytes;
}
