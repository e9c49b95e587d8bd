/* CWC's hash: a polynomial with 96-bit coefficients, modulo the prime 2^127 - 1. */
#ifndef POLY127_H
#define POLY127_H

#include <stddef.h>
#include <stdint.h>

/* Least significant first. Both motes multiply 16 bits by 16 well, and nothing wider. */
enum { POLY127_LIMBS = 8 };
typedef uint16_t poly127_t[POLY127_LIMBS];

/* Takes the low 127 bits of a big-endian number. */
void poly127_setup(poly127_t key, const uint8_t secret[16]);

/* The hash of two strings, each padded with zeros, and of their lengths. It is big-endian. */
void poly127(const poly127_t key, uint8_t out[16], const uint8_t *first, size_t first_bytes,
             const uint8_t *second, size_t second_bytes);

/* The variant picks the source that has this. */
void poly127_product(uint16_t product[2 * POLY127_LIMBS], const poly127_t a, const poly127_t b);

#endif
