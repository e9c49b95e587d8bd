/* TinySec as TinyOS 1.x shipped it. The IV is the header with its halves exchanged, so there is
 * no nonce. Filling in the header, its length byte included, is the caller's work. */
#include "parts/tag.h"
#include "parts/tinysec_cbc.h"

_Static_assert(BLOCK == 8, "TinySec's header is one block");

/* The original takes in a byte less than a block for each call, and that costs energy. */
enum { MAC_PIECE = BLOCK - 1, HALF = BLOCK / 2 };

struct mode_context {
    cipher_schedule cipher;
    cipher_schedule mac_cipher;
} mode_state;

void mode_setup(struct mode_context *context, const uint8_t key[MODE_KEY_BYTES])
{
    cipher_setup(&context->cipher, key);
    cipher_setup(&context->mac_cipher, key + CIPHER_KEY_BYTES);
}

static void make_iv(block_t iv, const block_t header)
{
    memcpy(iv, header + HALF, HALF);
    memcpy(iv + HALF, header, HALF);
}

static void make_tag(const cipher_schedule *cipher, block_t tag, const block_t header,
                     const uint8_t *ciphertext, size_t left)
{
    block_clear(tag);
    tag[BLOCK - 1] = (BLOCK + left) / BLOCK;
    cipher_encrypt(cipher, tag, tag);
    xor_bytes(tag, tag, header, MAC_PIECE);
    cipher_encrypt(cipher, tag, tag);

    /* The header's last byte opens the second piece. */
    tag[0] ^= header[MAC_PIECE];
    for (uint8_t filled = 1; left; filled = 0) {
        uint8_t room = MAC_PIECE - filled, piece = left < room ? left : room;
        xor_bytes(tag + filled, tag + filled, ciphertext, piece);
        if (piece < room) {
            tag[filled + piece + 1] ^= 1; /* a byte further on than one would expect */
        }
        cipher_encrypt(cipher, tag, tag);
        ciphertext += piece, left -= piece;
    }
}

int mode_encrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t iv, tag;
    make_iv(iv, packet->header);
    size_t size = tinysec_encrypt(&context->cipher, packet, iv);
    make_tag(&context->mac_cipher, tag, packet->header, packet->output, size);
    return emit_tag(packet, tag, size);
}

int mode_decrypt(const struct mode_context *context, const struct packet *packet)
{
    block_t iv, tag;
    make_tag(&context->mac_cipher, tag, packet->header, packet->input, packet->input_bytes);
    if (!tag_matches(packet, tag)) {
        return MODE_REJECTED;
    }
    make_iv(iv, packet->header);
    tinysec_decrypt(&context->cipher, packet, iv);
    return packet->message_bytes;
}
