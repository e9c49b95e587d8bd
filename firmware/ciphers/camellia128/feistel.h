/* The round that Camellia and its key schedule share. */
#ifndef CAMELLIA_FEISTEL_H
#define CAMELLIA_FEISTEL_H

#include <stdint.h>

/* to ^= F(from, key) */
void camellia_feistel(uint8_t to[8], const uint8_t from[8], const uint8_t key[8]);

#endif
