/* CBC with ciphertext stealing, in NIST's form CS3: the last two blocks always change places.
 * `size` is at least a block. */
#ifndef CTS_H
#define CTS_H

#include "block.h"

/* `out` may be `in` for a single block. */
void cts_encrypt(const cipher_schedule *cipher, uint8_t *out, const uint8_t *in, size_t size,
                 const block_t iv);
void cts_decrypt(const cipher_schedule *cipher, uint8_t *out, const uint8_t *in, size_t size,
                 const block_t iv);

#endif
