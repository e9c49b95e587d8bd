/* CMAC (SP 800-38B), for any block size. */
#ifndef CMAC_H
#define CMAC_H

#include "block.h"

struct cmac_key {
    cipher_schedule cipher;
    block_t full_mask;   /* 2L, for a last block that is full */
    block_t padded_mask; /* 4L, for one that is not */
};

/* Also gives L, the encrypted zero block, which EAX and CCFB+H start their chains from. */
void cmac_setup(struct cmac_key *key, block_t l, const uint8_t secret[CIPHER_KEY_BYTES]);

/* Continues `chain` over the rest of the message, and leaves the tag in it. */
void cmac_finish(const struct cmac_key *key, block_t chain, const uint8_t *data, size_t size);

#endif
