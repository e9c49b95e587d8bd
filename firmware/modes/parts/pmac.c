#include "pmac.h"

#include "../field/field.h"

void pmac_setup(struct pmac_key *key, const uint8_t secret[CIPHER_KEY_BYTES])
{
    uint8_t *offset = key->first_offset;
    block_t l;
    cipher_setup(&key->cipher, secret);
    block_clear(l);
    cipher_encrypt(&key->cipher, l, l);
    block_double(offset, l);
    block_double(offset, offset);
    block_xor(offset, l);
    block_double(offset, offset);
}

void pmac(const struct pmac_key *key, block_t tag, const uint8_t *data, size_t size)
{
    const uint8_t *offset = key->first_offset;
    block_t next, work;
    block_clear(tag);
    for (; size > BLOCK; data += BLOCK, size -= BLOCK, offset = next) {
        xor_bytes(work, data, offset, BLOCK);
        cipher_encrypt(&key->cipher, work, work);
        block_xor(tag, work);
        block_double(next, offset);
    }

    /* The last block takes 3 times the offset if it is full, and 5 times if it is padded. */
    xor_bytes(tag, tag, data, size);
    block_xor(tag, offset);
    block_double(next, offset);
    if (size < BLOCK) {
        tag[size] ^= 0x80;
        block_double(next, next);
    }
    block_xor(tag, next);
    cipher_encrypt(&key->cipher, tag, tag);
}
