#include "block.h"

#include <string.h>

/* The low terms of each field's reduction polynomial. */
#if CIPHER_BLOCK_BYTES == 8
#define LOW_TERMS 0x001b
#elif CIPHER_BLOCK_BYTES == 12
#define LOW_TERMS 0x0641
#elif CIPHER_BLOCK_BYTES == 16
#define LOW_TERMS 0x0087
#else
#error "Blocks have 8, 12 or 16 bytes"
#endif

void xor_bytes(uint8_t *out, const uint8_t *a, const uint8_t *b, uint8_t count)
{
    for (const uint8_t *end = a + count; a != end;) {
        *out++ = *a++ ^ *b++;
    }
}

void block_double(block_t out, const block_t in)
{
    uint8_t carry = 0;
    for (uint8_t i = BLOCK; i--;) {
        uint8_t byte = in[i];
        out[i] = (uint8_t)(byte << 1) | carry;
        carry = byte >> 7;
    }
    uint8_t overflowed = -carry;
    out[BLOCK - 2] ^= overflowed & (LOW_TERMS >> 8);
    out[BLOCK - 1] ^= overflowed & (LOW_TERMS & 0xff);
}

void block_increment(block_t counter, uint8_t width)
{
    uint8_t *byte = counter + BLOCK;
    while (width-- && ++*--byte == 0) {
    }
}

bool tags_match(const uint8_t *a, const uint8_t *b, uint8_t count)
{
    uint8_t difference = 0;
    while (count--) {
        difference |= *a++ ^ *b++;
    }
    return difference == 0;
}

int release_if_authentic(const struct packet *packet, const uint8_t *tag, size_t output_bytes)
{
    if (tags_match(tag, packet->tag, packet->tag_bytes)) {
        return output_bytes;
    }
    memset(packet->output, 0, output_bytes);
    return MODE_REJECTED;
}
