#ifndef AES_TABLES_H
#define AES_TABLES_H

#include <stdint.h>

#include "rom.h"

extern ROM uint8_t aes_sbox[256];
extern ROM uint8_t aes_inverse_sbox[256];
extern ROM uint8_t aes_times_2[256];
extern ROM uint8_t aes_times_4[256];

#endif
