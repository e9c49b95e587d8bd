/* The eleven round keys of AES-128, for every variant that stores them. */
#include <string.h>

#include "cipher.h"
#include "round_keys.h"
#include "steps.h"

_Static_assert(CIPHER_SCHEDULE_BYTES == 16 * (AES_ROUNDS + 1), "a key a round, and one more");

void cipher_setup(cipher_schedule *schedule, const uint8_t key[16])
{
    uint8_t *round_key = memcpy(schedule->bytes, key, 16);
    for (uint8_t round = 0; round < AES_ROUNDS; round++, round_key += 16) {
        next_round_key(round_key + 16, round_key, round);
    }
}
