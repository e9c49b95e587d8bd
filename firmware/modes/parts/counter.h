#ifndef COUNTER_H
#define COUNTER_H

#include "block.h"

/* Turns the packet's input into its output in counter mode. The count runs in the last `width`
 * bytes of `counter`, which is used up. */
void counter_crypt(const cipher_schedule *cipher, const struct packet *packet, block_t counter,
                   uint8_t width);

#endif
