#include "whitening.h"

void whiten_block(struct whitening *pass, block_t out, const block_t in)
{
    if (pass->decrypting) {
        xor_bytes(out, in, pass->offset, BLOCK);
        cipher_decrypt(pass->cipher, out, out);
        block_xor(out, pass->offset);
        block_xor(pass->checksum, out);
    } else {
        block_xor(pass->checksum, in);
        xor_bytes(out, in, pass->offset, BLOCK);
        cipher_encrypt(pass->cipher, out, out);
        block_xor(out, pass->offset);
    }
}

void whiten_last(struct whitening *pass, uint8_t *out, const uint8_t *in, uint8_t size,
                 block_t mask)
{
    mask[BLOCK - 1] ^= 8 * size;
    cipher_encrypt(pass->cipher, mask, mask);
    xor_bytes(out, in, mask, size);
    xor_bytes(pass->checksum, pass->checksum, pass->decrypting ? out : in, size);
    xor_bytes(pass->checksum + size, pass->checksum + size, mask + size, BLOCK - size);
}
