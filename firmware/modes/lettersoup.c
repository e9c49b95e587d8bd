/* LetterSoup (Simplicio, Barbuda, Barreto, Carvalho and Margi): a keystream of encrypted offsets,
 * and Marvin over the ciphertext with the same offsets. */
#include "parts/marvin.h"
#include "parts/tag.h"

struct mode_context {
    cipher_schedule cipher;
    block_t header_seed;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
    block_clear(context->header_seed);
    cipher_encrypt(&context->cipher, context->header_seed, context->header_seed);
}

static void make_seed(const struct mode_context *context, block_t seed, const block_t nonce)
{
    cipher_encrypt(&context->cipher, seed, nonce);
    block_xor(seed, nonce);
}

/* `offset` comes in as the seed. The output is added to `sum`, if there is one. */
static void crypt(const struct mode_context *context, const struct packet *packet, block_t offset,
                  uint8_t *sum)
{
    block_t stream;
    for (size_t done = 0; done < packet->input_bytes; done += BLOCK) {
        uint8_t piece = next_piece(packet->input_bytes - done), *out = packet->output + done;
        marvin_advance(offset);
        cipher_encrypt(&context->cipher, stream, offset);
        xor_bytes(out, packet->input + done, stream, piece);
        if (sum) {
            marvin_add(sum, offset, out, piece);
        }
    }
}

/* `tag` comes in as the sum over the ciphertext. */
static void finish_tag(const struct mode_context *context, block_t tag, const struct packet *packet)
{
    if (packet->header_bytes) {
        block_t sum;
        marvin_sum(sum, context->header_seed, packet->header, packet->header_bytes,
                   packet->tag_bytes);
        cipher_sct(sum);
        block_xor(tag, sum);
    }
    cipher_encrypt(&context->cipher, tag, tag);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t seed, tag;
    make_seed(context, seed, packet->nonce);
    marvin_start(tag, seed, packet->input_bytes, packet->tag_bytes);
    crypt(context, packet, seed, tag);
    finish_tag(context, tag, packet);
    return emit_tag(packet, tag, packet->input_bytes);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t seed, tag;
    make_seed(context, seed, packet->nonce);
    marvin_sum(tag, seed, packet->input, packet->input_bytes, packet->tag_bytes);
    finish_tag(context, tag, packet);
    if (!tag_matches(packet, tag)) {
        return MODE_REJECTED;
    }
    crypt(context, packet, seed, NULL);
    return packet->input_bytes;
}
