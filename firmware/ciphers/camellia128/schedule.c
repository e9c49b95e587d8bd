#include <string.h>

#include "../words.h"
#include "cipher.h"
#include "feistel.h"
#include "rom.h"

enum { SUBKEYS = 26, KL = 0, KA = 128 };
_Static_assert(CIPHER_SCHEDULE_BYTES == 8 * SUBKEYS, "subkeys have 64 bits");

/* In order of use: the key that each subkey is cut from, and the bit at which it starts. */
static ROM uint8_t SUBKEY_STARTS[SUBKEYS] = {
    KL + 0,   KL + 64,                                         /* whitening */
    KA + 0,   KA + 64,  KL + 15, KL + 79,  KA + 15,  KA + 79,  /* rounds */
    KA + 30,  KA + 94,                                         /* FL */
    KL + 45,  KL + 109, KA + 45, KL + 124, KA + 60,  KA + 124, /* rounds */
    KL + 77,  KL + 13,                                         /* FL */
    KL + 94,  KL + 30,  KA + 94, KA + 30,  KL + 111, KL + 47,  /* rounds */
    KA + 111, KA + 47,                                         /* whitening */
};

static ROM uint8_t SIGMA[4][8] = {
    {0xa0, 0x9e, 0x66, 0x7f, 0x3b, 0xcc, 0x90, 0x8b},
    {0xb6, 0x7a, 0xe8, 0x58, 0x4c, 0xaa, 0x73, 0xb2},
    {0xc6, 0xef, 0x37, 0x2f, 0xe9, 0x4f, 0x82, 0xbe},
    {0x54, 0xff, 0x53, 0xa5, 0xf1, 0xd3, 0x6f, 0x1c},
};

static void derive_ka(uint8_t ka[16], const uint8_t kl[16])
{
    memcpy(ka, kl, 16);
    for (uint8_t round = 0; round < 4; round++) {
        uint8_t sigma[8], *from = ka + round % 2 * 8, *to = ka + 8 - round % 2 * 8;
        for (uint8_t i = 0; i < 8; i++) {
            sigma[i] = SIGMA[round][i];
        }
        if (round == 2) {
            xor_blocks(ka, ka, kl, 16);
        }
        camellia_feistel(to, from, sigma);
    }
}

/* Takes 64 bits of `key`, cyclically. Bit 0 is the top bit of byte 0. */
static void cut_subkey(uint8_t out[8], const uint8_t key[16], uint8_t first_bit)
{
    uint8_t index = (first_bit + 7) / 8, excess_bits = -first_bit & 7;
    uint16_t window = key[(index - 1) & 15];
    for (uint8_t left = 8; left; left--) {
        window = join_bytes(window, key[index++ & 15]);
        *out++ = window >> excess_bits;
    }
}

void cipher_setup(cipher_schedule *schedule, const uint8_t key[16])
{
    _Alignas(block_half) uint8_t kl[16], ka[16];
    derive_ka(ka, memcpy(kl, key, 16));
    for (uint8_t i = 0; i < SUBKEYS; i++) {
        uint8_t start = SUBKEY_STARTS[i];
        cut_subkey(schedule->bytes + 8 * i, start & KA ? ka : kl, start & ~KA);
    }
}
