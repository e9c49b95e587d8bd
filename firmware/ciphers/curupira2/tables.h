#ifndef CURUPIRA_TABLES_H
#define CURUPIRA_TABLES_H

#include <stdint.h>

#include "rom.h"

extern ROM uint8_t curupira_sbox[256];
extern ROM uint8_t curupira_times_2[256];

#endif
