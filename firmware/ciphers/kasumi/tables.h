#ifndef KASUMI_TABLES_H
#define KASUMI_TABLES_H

#include <stdint.h>

#include "rom.h"

extern ROM uint8_t kasumi_s7[128];
extern ROM uint16_t kasumi_s9[512];

#endif
