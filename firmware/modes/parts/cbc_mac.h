/* CBC-MAC over data that comes in parts. It starts from {0}, and its tag is `chain`. */
#ifndef CBC_MAC_H
#define CBC_MAC_H

#include "block.h"

struct cbc_mac {
    block_t chain;
    uint8_t pending_bytes; /* added to the chain, and not yet encrypted */
};

void cbc_mac_add(struct cbc_mac *mac, const cipher_schedule *cipher, const uint8_t *data,
                 size_t size);

/* Fills the current block with zeros, if one has been begun. */
static inline void cbc_mac_pad(struct cbc_mac *mac, const cipher_schedule *cipher)
{
    if (mac->pending_bytes) {
        cipher_encrypt(cipher, mac->chain, mac->chain);
        mac->pending_bytes = 0;
    }
}

#endif
