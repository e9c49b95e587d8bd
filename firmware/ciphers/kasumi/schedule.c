#include "cipher.h"
#include "rom.h"
#include "subkeys.h"

static ROM uint16_t KEY_MASKS[8] = {0x0123, 0x4567, 0x89ab, 0xcdef, 0xfedc, 0xba98, 0x7654, 0x3210};

/* The words of the round that lies `back` rounds before `round`, cyclically. */
INLINE uint16_t *earlier(cipher_schedule *schedule, uint8_t round, uint8_t back)
{
    return schedule->halves + (uint8_t)((round - back) * ROUND_WORDS) % (ROUNDS * ROUND_WORDS);
}

/* Each word of the key is used once in every round. */
void cipher_setup(cipher_schedule *schedule, const uint8_t key[16])
{
    for (uint8_t i = 0; i < 8; i++, key += 2) {
        uint16_t word = join_bytes(key[0], key[1]), masked = word ^ KEY_MASKS[i];
        earlier(schedule, i, 0)[KL] = rotate(word, 1);
        earlier(schedule, i, 2)[KL + 1] = masked;
        earlier(schedule, i, 1)[KO] = rotate(word, 5);
        earlier(schedule, i, 5)[KO + 1] = rotate(word, 8);
        earlier(schedule, i, 6)[KO + 2] = rotate(word, 13);
        earlier(schedule, i, 4)[KI] = masked;
        earlier(schedule, i, 3)[KI + 1] = masked;
        earlier(schedule, i, 7)[KI + 2] = masked;
    }
}
