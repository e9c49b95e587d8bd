#ifndef CAMELLIA_TABLES_H
#define CAMELLIA_TABLES_H

#include <stdint.h>

#include "rom.h"

extern ROM uint8_t camellia_s1[256];
extern ROM uint8_t camellia_s2[256];
extern ROM uint8_t camellia_s3[256];
extern ROM uint8_t camellia_s4[256];

#endif
