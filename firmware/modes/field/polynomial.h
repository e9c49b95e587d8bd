/* The low terms of each field's reduction polynomial. Assembly includes this too. */
#ifndef FIELD_POLYNOMIAL_H
#define FIELD_POLYNOMIAL_H

#if CIPHER_BLOCK_BYTES == 8
#define LOW_TERMS 0x001b
#elif CIPHER_BLOCK_BYTES == 12
#define LOW_TERMS 0x0641
#elif CIPHER_BLOCK_BYTES == 16
#define LOW_TERMS 0x0087
#else
#error "Blocks have 8, 12 or 16 bytes"
#endif

#endif
