/* The key schedule that RC5 and RC6 share. They differ in the length of the table. */
#include <string.h>

#include "cipher.h"
#include "rotate.h"

enum { TABLE_WORDS = CIPHER_SCHEDULE_BYTES / 4 };

void cipher_setup(cipher_schedule *schedule, const uint8_t key[16])
{
    uint32_t *table = schedule->words, *end = table + TABLE_WORDS, key_words[4];
    memcpy(key_words, key, 16);

    uint32_t seed = 0xb7e15163;
    for (uint32_t *entry = table; entry != end; entry++, seed += 0x9e3779b9) {
        *entry = seed;
    }

    uint32_t a = 0, b = 0;
    uint8_t step = 0;
    for (uint8_t pass = 0; pass < 3; pass++) {
        for (uint32_t *entry = table; entry != end; entry++) {
            uint32_t *key_word = &key_words[step++ % 4];
            a = *entry = rotate_by_constant(*entry + a + b, 3);
            b += a;
            b = *key_word = rotate_left(*key_word + b, b);
        }
    }
}
