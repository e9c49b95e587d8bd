/* IAPM (Jutla), the XOR variant, reconstructed from descriptions; no independent vectors confirm
 * it. One key makes a few random blocks from the nonce, and a Gray code sums them into offsets. */
#include "parts/padding.h"
#include "parts/whitening.h"

/* With k steps a message may have 2^k - 3 blocks. A mote's longest has 65 of 8 bytes. */
#ifdef LONGEST_MESSAGE_BYTES
enum { MAX_STEPS = 16 };
#else
enum { MAX_STEPS = BLOCK == 8 ? 7 : 6 };
#endif

struct mode_context {
    cipher_schedule offset_cipher;
    cipher_schedule cipher;
} mode_state;

struct steps {
    block_t made[MAX_STEPS];
    block_t counter;
};

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->offset_cipher, key);
    cipher_setup(&context->cipher, key + CIPHER_KEY_BYTES);
}

/* Adds the step that the trailing zeros of `number` choose. A power of two is its first use. */
static void advance(const struct mode_context *context, block_t offset, struct steps *steps,
                    unsigned number)
{
    block_t *step = steps->made;
    for (; number % 2 == 0; number /= 2) {
        step++;
    }
    if (number == 1) {
        block_increment(steps->counter, BLOCK);
        cipher_encrypt(&context->offset_cipher, *step, steps->counter);
    }
    block_xor(offset, *step);
}

/* Writes `size` bytes of the packet's output, and the whole tag. */
static void crypt(const struct mode_context *context, block_t tag, const struct packet *packet,
                  size_t size, bool decrypting)
{
    struct whitening pass;
    struct steps steps;
    unsigned number = 2;

    whitening_start(&pass, &context->cipher, decrypting);
    cipher_encrypt(&context->offset_cipher, steps.made[0], packet->nonce);
    block_copy(steps.counter, steps.made[0]);
    block_copy(pass.offset, steps.made[0]);
    for (size_t done = 0; done < size; done += BLOCK) {
        advance(context, pass.offset, &steps, number++);
        whiten_block(&pass, packet->output + done, padded_block(packet, done));
    }
    advance(context, pass.offset, &steps, number);
    block_xor(pass.checksum, pass.offset);
    cipher_encrypt(&context->cipher, tag, pass.checksum);
    block_xor(tag, steps.made[0]);
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    size_t size = padded_bytes(packet);
    crypt(context, tag, packet, size, false);
    return emit_tag(packet, tag, size);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t tag;
    crypt(context, tag, packet, packet->input_bytes, true);
    return release_unpadded_if_authentic(packet, tag);
}
