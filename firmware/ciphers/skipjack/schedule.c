#include <string.h>

#include "cipher.h"

/* Each round takes the next four bytes of the key, cyclically, and starts at an even one. */
_Static_assert(CIPHER_SCHEDULE_BYTES == 12, "the key, and its first two bytes again");

void cipher_setup(cipher_schedule *schedule, const uint8_t key[10])
{
    memcpy(schedule->bytes, key, 10);
    schedule->halves[5] = schedule->halves[0];
}
