/* What GCM and GMAC share. */
#ifndef GALOIS_H
#define GALOIS_H

#include <string.h>

#include "../ghash/ghash.h"

enum { COUNTER_BYTES = 4, PLAIN_NONCE_BYTES = BLOCK - COUNTER_BYTES };

struct galois_key {
    cipher_schedule cipher;
    struct ghash_key hash;
};

static inline void galois_setup(struct galois_key *key, const uint8_t secret[CIPHER_KEY_BYTES])
{
    block_t h;
    cipher_setup(&key->cipher, secret);
    block_clear(h);
    cipher_encrypt(&key->cipher, h, h);
    ghash_setup(&key->hash, h);
}

/* The counter whose encryption masks the tag. The message's follow it. */
static inline void galois_first_counter(const struct galois_key *key, block_t counter,
                                        const struct packet *packet)
{
    if (packet->nonce_bytes == PLAIN_NONCE_BYTES) {
        memcpy(counter, packet->nonce, PLAIN_NONCE_BYTES);
        counter[12] = counter[13] = counter[14] = 0;
        counter[15] = 1;
    } else {
        ghash(&key->hash, counter, NULL, 0, packet->nonce, packet->nonce_bytes);
    }
}

#endif
