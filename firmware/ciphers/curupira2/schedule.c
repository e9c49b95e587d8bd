/* The eleven round keys of CURUPIRA-2, for every variant that stores them. */
#include <string.h>

#include "cipher.h"
#include "round_keys.h"

_Static_assert(CIPHER_SCHEDULE_BYTES == 12 * (CURUPIRA_ROUNDS + 1), "a key a round, and one more");

void cipher_setup(cipher_schedule *schedule, const uint8_t key[12])
{
    uint8_t tape[TAPE_BYTES], *window = memcpy(tape, key, 12), *round_key = schedule->bytes;
    select_round_key(round_key, window);
    for (uint8_t round = 0; round < CURUPIRA_ROUNDS; round++) {
        slide_forward(window++, round);
        select_round_key(round_key += 12, window);
    }
}
