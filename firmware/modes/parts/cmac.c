#include "cmac.h"

#include "../field/field.h"

void cmac_setup(struct cmac_key *key, block_t l, const uint8_t secret[CIPHER_KEY_BYTES])
{
    cipher_setup(&key->cipher, secret);
    block_clear(l);
    cipher_encrypt(&key->cipher, l, l);
    block_double(key->full_mask, l);
    block_double(key->padded_mask, key->full_mask);
}

void cmac_finish(const struct cmac_key *key, block_t chain, const uint8_t *data, size_t size)
{
    for (; size > BLOCK; data += BLOCK, size -= BLOCK) {
        block_xor(chain, data);
        cipher_encrypt(&key->cipher, chain, chain);
    }
    xor_bytes(chain, chain, data, size);
    if (size < BLOCK) {
        chain[size] ^= 0x80;
    }
    block_xor(chain, size < BLOCK ? key->padded_mask : key->full_mask);
    cipher_encrypt(&key->cipher, chain, chain);
}
