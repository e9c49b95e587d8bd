#include "pmac.h"

#include <string.h>

void pmac_setup(struct pmac_key *key, const uint8_t secret[CIPHER_KEY_BYTES])
{
    uint8_t *offset = key->first_offset;
    block_t l = {0};
    cipher_setup(&key->cipher, secret);
    cipher_encrypt(&key->cipher, l, l);
    block_double(offset, l);
    block_double(offset, offset);
    xor_bytes(offset, offset, l, BLOCK);
    block_double(offset, offset);
}

void pmac(const struct pmac_key *key, block_t tag, const uint8_t *data, size_t size)
{
    block_t offset, work;
    memcpy(offset, key->first_offset, BLOCK);
    memset(tag, 0, BLOCK);
    for (; size > BLOCK; data += BLOCK, size -= BLOCK) {
        xor_bytes(work, data, offset, BLOCK);
        cipher_encrypt(&key->cipher, work, work);
        xor_bytes(tag, tag, work, BLOCK);
        block_double(offset, offset);
    }

    /* The last block takes 3 times the offset if it is full, and 5 times if it is padded. */
    xor_bytes(tag, tag, data, size);
    xor_bytes(tag, tag, offset, BLOCK);
    block_double(offset, offset);
    if (size < BLOCK) {
        tag[size] ^= 0x80;
        block_double(offset, offset);
    }
    xor_bytes(tag, tag, offset, BLOCK);
    cipher_encrypt(&key->cipher, tag, tag);
}
