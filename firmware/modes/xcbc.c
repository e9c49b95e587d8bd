/* XCBC-XOR with a stateful sender (Gligor and Donescu), reconstructed from descriptions; no
 * independent vectors confirm it. It is CBC over the message and its checksum, with i times a
 * secret r added to block i. The checksum starts from the IV if the message was padded, and from
 * the IV's complement if not. */
#include "parts/padding.h"

struct mode_context {
    cipher_schedule cipher;
    cipher_schedule iv_cipher;
} mode_state;

struct pass {
    block_t r;
    block_t offset; /* i times r */
    block_t chain;
    block_t checksum;
};

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
    cipher_setup(&context->iv_cipher, key + CIPHER_KEY_BYTES);
}

/* Both take blocks as big-endian numbers. */
static void add(block_t out, const block_t a, const block_t b)
{
    uint16_t sum = 0;
    for (uint8_t i = BLOCK; i--;) {
        out[i] = sum = a[i] + b[i] + (sum >> 8);
    }
}

static void subtract(block_t out, const block_t a, const block_t b)
{
    uint16_t sum = 0x100;
    for (uint8_t i = BLOCK; i--;) {
        out[i] = sum = a[i] + (uint8_t)~b[i] + (sum >> 8);
    }
}

static void complement(block_t block)
{
    for (uint8_t i = 0; i < BLOCK; i += QUAD) {
        *(quad_t *)(block + i) ^= UINT32_MAX;
    }
}

static void start(const struct mode_context *context, struct pass *pass, const block_t nonce)
{
    cipher_encrypt(&context->cipher, pass->r, nonce);
    cipher_encrypt(&context->iv_cipher, pass->chain, pass->r);
    block_copy(pass->offset, pass->r);
    block_copy(pass->checksum, pass->chain);
}

static void make_tag(const struct mode_context *context, block_t tag, const struct pass *pass)
{
    xor_bytes(tag, pass->chain, pass->checksum, BLOCK);
    cipher_encrypt(&context->cipher, tag, tag);
    add(tag, tag, pass->offset);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    struct pass pass;
    block_t tag;
    size_t done = 0;

    start(context, &pass, packet->nonce);
    do {
        const uint8_t *in = padded_block(packet, done);
        block_xor(pass.checksum, in);
        block_xor(pass.chain, in);
        cipher_encrypt(&context->cipher, pass.chain, pass.chain);
        add(packet->output + done, pass.chain, pass.offset);
        add(pass.offset, pass.offset, pass.r);
        done += BLOCK;
    } while (done < packet->input_bytes);

    if (done == packet->input_bytes) {
        complement(pass.checksum);
    }
    make_tag(context, tag, &pass);
    return emit_tag(packet, tag, done);
}

/* Decrypts the next block of the chain. */
static void unchain(const struct mode_context *context, struct pass *pass, block_t out,
                    const block_t in)
{
    block_t next;
    subtract(next, in, pass->offset);
    cipher_decrypt(&context->cipher, out, next);
    block_xor(out, pass->chain);
    block_copy(pass->chain, next);
    add(pass->offset, pass->offset, pass->r);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    struct pass pass;
    start(context, &pass, packet->nonce);
    for (size_t done = 0; done < packet->input_bytes; done += BLOCK) {
        unchain(context, &pass, packet->output + done, packet->input + done);
        block_xor(pass.checksum, packet->output + done);
    }

    /* A whole tag decrypts to the sender's checksum. A short one must be made for both cases. */
    block_t block;
    bool padded, whole;
    if (packet->tag_bytes == BLOCK) {
        unchain(context, &pass, block, packet->tag);
        padded = bytes_match(block, pass.checksum, BLOCK);
        complement(pass.checksum);
        whole = bytes_match(block, pass.checksum, BLOCK);
    } else {
        make_tag(context, block, &pass);
        padded = tag_matches(packet, block);
        complement(pass.checksum);
        make_tag(context, block, &pass);
        whole = tag_matches(packet, block);
    }
    return padded ? strip_padding(packet) : whole ? (int)packet->input_bytes : reject(packet);
}
