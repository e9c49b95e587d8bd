#ifndef MISTY1_TABLES_H
#define MISTY1_TABLES_H

#include <stdint.h>

#include "rom.h"

extern ROM uint8_t misty1_s7[128];
extern ROM uint16_t misty1_s9[512];

#endif
