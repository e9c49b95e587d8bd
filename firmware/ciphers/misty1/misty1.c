/* MISTY1 (RFC 2994), with eight rounds. */
#include "../halves.h"
#include "cipher.h"
#include "fi.h"

/* In these, `k` is the schedule moved on by the number of the round or layer. */
OUT_OF_LINE halves fo(halves x, const uint16_t *k)
{
    x.left = fi(x.left ^ k[K], k[K_PRIME + 5]) ^ x.right;
    x.right = fi(x.right ^ k[K + 2], k[K_PRIME + 1]) ^ x.left;
    x.left = fi(x.left ^ k[K + 7], k[K_PRIME + 3]) ^ x.right;
    return (halves){x.right ^ k[K + 4], x.left};
}

INLINE void fl_layer(halves *high, halves *low, const uint16_t *k)
{
    high->right ^= high->left & k[K];
    high->left ^= high->right | k[K_PRIME + 6];
    low->right ^= low->left & k[K_PRIME + 2];
    low->left ^= low->right | k[K + 4];
}

INLINE void inverse_fl_layer(halves *high, halves *low, const uint16_t *k)
{
    high->left ^= high->right | k[K_PRIME + 6];
    high->right ^= high->left & k[K];
    low->left ^= low->right | k[K + 4];
    low->right ^= low->left & k[K_PRIME + 2];
}

void cipher_encrypt(const cipher_schedule *schedule, uint8_t out[8], const uint8_t in[8])
{
    halves high = load_halves(in), low = load_halves(in + 4);
    const uint16_t *layer = schedule->halves, *round = layer;
    for (;;) {
        fl_layer(&high, &low, layer++);
        if (round == schedule->halves + 8) {
            break;
        }
        low = xor_halves(low, fo(high, round++));
        high = xor_halves(high, fo(low, round++));
    }
    store_halves(out, low);
    store_halves(out + 4, high);
}

void cipher_decrypt(const cipher_schedule *schedule, uint8_t out[8], const uint8_t in[8])
{
    halves low = load_halves(in), high = load_halves(in + 4);
    const uint16_t *layer = schedule->halves + 5, *round = schedule->halves + 8;
    for (;;) {
        inverse_fl_layer(&high, &low, --layer);
        if (round == schedule->halves) {
            break;
        }
        high = xor_halves(high, fo(low, --round));
        low = xor_halves(low, fo(high, --round));
    }
    store_halves(out, high);
    store_halves(out + 4, low);
}
