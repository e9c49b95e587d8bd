/* Byte strings of any length. */
#ifndef BYTES_H
#define BYTES_H

#include <stdbool.h>
#include <stdint.h>

/* Four bytes of a string, taken at once: two steps on the MSP430, an unrolled loop on the AVR. */
typedef uint32_t quad_t __attribute__((may_alias));

enum { QUAD = sizeof(quad_t), ALIGNMENT = __alignof__(quad_t) };

/* `out` may be `a` or `b`. */
void xor_bytes(uint8_t *out, const uint8_t *a, const uint8_t *b, uint8_t count);

/* Takes the same time wherever the two differ. */
bool bytes_match(const uint8_t *a, const uint8_t *b, uint8_t count);

#endif
