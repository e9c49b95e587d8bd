/* The one pass of IAPM and the three OCBs: each block is masked with an offset before and after
 * the cipher, and the plaintext is summed. The modes differ in how the offset moves. */
#ifndef WHITENING_H
#define WHITENING_H

#include "block.h"

struct whitening {
    const cipher_schedule *cipher;
    bool decrypting;
    block_t offset;
    block_t checksum;
};

/* Leaves the offset to the caller. */
static inline void whitening_start(struct whitening *pass, const cipher_schedule *cipher,
                                   bool decrypting)
{
    pass->cipher = cipher;
    pass->decrypting = decrypting;
    block_clear(pass->checksum);
}

/* `out` may be `in`. */
void whiten_block(struct whitening *pass, block_t out, const block_t in);

/* OCB1's and OCB2's last piece, of up to a block. `mask` is its offset, and is used up. */
void whiten_last(struct whitening *pass, uint8_t *out, const uint8_t *in, uint8_t size,
                 block_t mask);

#endif
