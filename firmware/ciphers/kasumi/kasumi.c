/* KASUMI (3GPP TS 35.202). */
#include "../halves.h"
#include "cipher.h"
#include "subkeys.h"
#include "tables.h"

INLINE uint16_t fi(uint16_t x, uint16_t key)
{
    uint8_t seven = x & 0x7f;
    uint16_t nine = kasumi_s9[x >> 7] ^ seven;
    seven = (kasumi_s7[seven] ^ nine ^ key >> 9) & 0x7f;
    nine = kasumi_s9[(nine ^ key) & 0x1ff] ^ seven;
    return join_bytes((kasumi_s7[seven] ^ nine) << 1, 0) | nine;
}

OUT_OF_LINE halves fo(halves x, const uint16_t k[ROUND_WORDS])
{
    x.left = fi(x.left ^ k[KO], k[KI]) ^ x.right;
    x.right = fi(x.right ^ k[KO + 1], k[KI + 1]) ^ x.left;
    x.left = fi(x.left ^ k[KO + 2], k[KI + 2]) ^ x.right;
    return (halves){x.right, x.left};
}

INLINE halves fl(halves x, const uint16_t k[ROUND_WORDS])
{
    x.right ^= rotate(x.left & k[KL], 1);
    x.left ^= rotate(x.right | k[KL + 1], 1);
    return x;
}

void cipher_encrypt(const cipher_schedule *schedule, uint8_t out[8], const uint8_t in[8])
{
    halves high = load_halves(in), low = load_halves(in + 4);
    const uint16_t *k = schedule->halves;
    for (uint8_t left = ROUNDS / 2; left; left--) {
        low = xor_halves(low, fo(fl(high, k), k));
        k += ROUND_WORDS;
        high = xor_halves(high, fl(fo(low, k), k));
        k += ROUND_WORDS;
    }
    store_halves(out, high);
    store_halves(out + 4, low);
}

void cipher_decrypt(const cipher_schedule *schedule, uint8_t out[8], const uint8_t in[8])
{
    halves high = load_halves(in), low = load_halves(in + 4);
    const uint16_t *k = schedule->halves + ROUNDS * ROUND_WORDS;
    for (uint8_t left = ROUNDS / 2; left; left--) {
        k -= ROUND_WORDS;
        high = xor_halves(high, fl(fo(low, k), k));
        k -= ROUND_WORDS;
        low = xor_halves(low, fo(fl(high, k), k));
    }
    store_halves(out, high);
    store_halves(out + 4, low);
}
