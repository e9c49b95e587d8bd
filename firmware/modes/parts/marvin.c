#include "marvin.h"

void marvin_start(block_t sum, const block_t seed, size_t size, uint8_t tag_bytes)
{
    /* The number of bits cut from the tag, then a one, with no zeros in front. */
    uint8_t cut = 8 * (BLOCK - tag_bytes) << 1 | 1;
    while (cut < 0x80) {
        cut <<= 1;
    }
    block_copy(sum, seed);
    sum[0] ^= cut;
    xor_bit_length(sum + BLOCK, size);
}

void marvin_advance(block_t offset)
{
    uint8_t top = 0;
    for (uint8_t *byte = offset + BLOCK; byte != offset;) {
        uint8_t following = top;
        top = *--byte;
        *byte = following;
    }
#if CIPHER_BLOCK_BYTES == 12 /* x^96 = x^16 + x^13 + x^11 + 1 */
    offset[9] ^= top ^ top >> 3 ^ top >> 5;
    offset[10] ^= top << 3 ^ top << 5;
    offset[11] = top;
#elif CIPHER_BLOCK_BYTES == 16 /* x^128 = x^7 + x^2 + x + 1 */
    offset[14] ^= top >> 1 ^ top >> 6 ^ top >> 7;
    offset[15] = top ^ top << 1 ^ top << 2 ^ top << 7;
#else
#error "Marvin's offsets are defined on blocks of 12 and 16 bytes"
#endif
}

void marvin_add(block_t sum, const block_t offset, const uint8_t *piece, uint8_t size)
{
    block_t term;
    block_copy(term, offset);
    xor_bytes(term, term, piece, size);
    cipher_sct(term);
    block_xor(sum, term);
}

void marvin_sum(block_t sum, const block_t seed, const uint8_t *data, size_t size,
                uint8_t tag_bytes)
{
    block_t offset;
    block_copy(offset, seed);
    marvin_start(sum, seed, size, tag_bytes);
    for (size_t done = 0; done < size; done += BLOCK) {
        marvin_advance(offset);
        marvin_add(sum, offset, data + done, next_piece(size - done));
    }
}
