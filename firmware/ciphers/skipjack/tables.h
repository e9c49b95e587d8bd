#ifndef SKIPJACK_TABLES_H
#define SKIPJACK_TABLES_H

#include <stdint.h>

#include "rom.h"

extern ROM uint8_t skipjack_f[256];

#endif
