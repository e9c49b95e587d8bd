#include "cipher.h"
#include "fi.h"

void cipher_setup(cipher_schedule *schedule, const uint8_t key[16])
{
    uint16_t *words = schedule->halves;
    for (uint16_t *k = words; k != words + 8; k++, key += 2) {
        k[K] = k[K + 8] = join_bytes(key[0], key[1]);
    }
    for (uint16_t *k = words; k != words + 8; k++) {
        k[K_PRIME] = k[K_PRIME + 8] = fi(k[K], k[K + 1]);
    }
}
