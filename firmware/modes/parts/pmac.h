/* PMAC1: Rogaway's version of 2004, not the Gray-code PMAC of 2002. */
#ifndef PMAC_H
#define PMAC_H

#include "block.h"

struct pmac_key {
    cipher_schedule cipher;
    block_t first_offset; /* 2 x 5 x L */
};

void pmac_setup(struct pmac_key *key, const uint8_t secret[CIPHER_KEY_BYTES]);
void pmac(const struct pmac_key *key, block_t tag, const uint8_t *data, size_t size);

#endif
