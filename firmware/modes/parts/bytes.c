#include "bytes.h"

void xor_bytes(uint8_t *out, const uint8_t *a, const uint8_t *b, uint8_t count)
{
    /* Where nothing needs aligning, as on the AVR, wider steps gain nothing. */
    if (ALIGNMENT > 1 && ((uintptr_t)out | (uintptr_t)a | (uintptr_t)b) % ALIGNMENT == 0) {
        for (; count >= QUAD; out += QUAD, a += QUAD, b += QUAD, count -= QUAD) {
            *(quad_t *)out = *(const quad_t *)a ^ *(const quad_t *)b;
        }
    }
    for (const uint8_t *end = a + count; a != end;) {
        *out++ = *a++ ^ *b++;
    }
}

bool bytes_match(const uint8_t *a, const uint8_t *b, uint8_t count)
{
    uint8_t difference = 0;
    for (const uint8_t *end = a + count; a != end;) {
        difference |= *a++ ^ *b++;
    }
    return difference == 0;
}
