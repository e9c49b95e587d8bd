#ifndef CLOCK_H
#define CLOCK_H

#include <stdint.h>

/* What board_set_clock last reached. */
extern uint32_t dco_hz;

#endif
