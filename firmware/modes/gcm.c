/* GCM (SP 800-38D): counter mode, and a polynomial hash of header and ciphertext. */
#include "parts/counter.h"
#include "parts/galois.h"
#include "parts/tag.h"

struct mode_context {
    struct galois_key galois;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    galois_setup(&context->galois, key);
}

/* Gives the block that masks the tag, and the counter of the message's first block. */
static void start(const struct galois_key *key, block_t mask, block_t counter,
                  const struct packet *packet)
{
    galois_first_counter(key, counter, packet);
    cipher_encrypt(&key->cipher, mask, counter);
    block_increment(counter, COUNTER_BYTES);
}

static void add_hash(const struct galois_key *key, block_t tag, const struct packet *packet,
                     const uint8_t *ciphertext)
{
    block_t hash;
    ghash(&key->hash, hash, packet->header, packet->header_bytes, ciphertext, packet->input_bytes);
    xor_bytes(tag, tag, hash, packet->tag_bytes);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag, counter;
    start(&context->galois, tag, counter, packet);
    counter_crypt(&context->galois.cipher, packet, counter, COUNTER_BYTES);
    add_hash(&context->galois, tag, packet, packet->output);
    return emit_tag(packet, tag, packet->input_bytes);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag, counter;
    start(&context->galois, tag, counter, packet);
    add_hash(&context->galois, tag, packet, packet->input);
    if (!tag_matches(packet, tag)) {
        return MODE_REJECTED;
    }
    counter_crypt(&context->galois.cipher, packet, counter, COUNTER_BYTES);
    return packet->input_bytes;
}
