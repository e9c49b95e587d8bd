#include "poly127.h"

#include <string.h>

enum { LIMBS = POLY127_LIMBS, TOP = LIMBS - 1, BELOW_127 = 0x7fff, COEFFICIENT_BYTES = 12 };

/* A big-endian number of `width` bytes, of which the first `size` are given and the rest zero. */
static void load(poly127_t out, const uint8_t *bytes, uint8_t size, uint8_t width)
{
    memset(out, 0, sizeof(poly127_t));
    uint16_t *limb = out + width / 2;
    for (; size >= 2; bytes += 2, size -= 2) {
        *--limb = (uint16_t)bytes[0] << 8 | bytes[1];
    }
    if (size) {
        *--limb = (uint16_t)bytes[0] << 8;
    }
}

/* Returns the carry out of the top limb. */
static uint16_t add(poly127_t sum, const poly127_t term, uint16_t carry)
{
    for (uint8_t i = 0; i < LIMBS; i++) {
        uint32_t wide = (uint32_t)sum[i] + term[i] + carry;
        sum[i] = wide;
        carry = wide >> 16;
    }
    return carry;
}

/* Returns bit 127, and clears it. Since 2^127 = 1, it belongs at the bottom. */
static uint16_t take_top_bit(poly127_t value)
{
    uint16_t bit = value[TOP] >> 15;
    value[TOP] &= BELOW_127;
    return bit;
}

/* `sum` leaves below 2^127. Returns what must still be added to it, which is at most 3 and can go
 * in with the next addition. */
static uint16_t multiply(poly127_t sum, const poly127_t key)
{
    uint16_t product[2 * LIMBS];
    poly127_product(product, sum, key);
    for (uint8_t i = 0; i < LIMBS; i++) {
        sum[i] = product[LIMBS + i] << 1 | product[TOP + i] >> 15;
    }
    product[TOP] &= BELOW_127;
    uint16_t overflow = add(sum, product, 0);
    return 2 * overflow + take_top_bit(sum);
}

static uint16_t absorb(const poly127_t key, poly127_t sum, uint16_t owed, const uint8_t *data,
                       size_t size)
{
    for (size_t done = 0; done < size; done += COEFFICIENT_BYTES) {
        size_t left = size - done;
        poly127_t term;
        load(term, data + done, left < COEFFICIENT_BYTES ? left : COEFFICIENT_BYTES,
             COEFFICIENT_BYTES);
        add(sum, term, owed);
        owed = multiply(sum, key);
    }
    return owed;
}

void poly127_setup(poly127_t key, const uint8_t secret[16])
{
    load(key, secret, 16, 16);
    key[TOP] &= BELOW_127;
}

void poly127(const poly127_t key, uint8_t out[16], const uint8_t *first, size_t first_bytes,
             const uint8_t *second, size_t second_bytes)
{
    poly127_t sum = {0}, lengths = {[0] = second_bytes, [4] = first_bytes};
    uint16_t owed = absorb(key, sum, 0, first, first_bytes);
    owed = absorb(key, sum, owed, second, second_bytes);

    /* One more than the hash reaches bit 127 just when the hash has reached the prime. Then
     * dropping that bit reduces it; otherwise the one is taken back. */
    add(sum, lengths, owed + 1);
    uint16_t borrow = 1 - take_top_bit(sum);
    for (uint8_t i = 0; i < LIMBS; i++) {
        uint16_t limb = sum[i] - borrow;
        borrow &= sum[i] == 0;
        out[15 - 2 * i] = limb;
        out[14 - 2 * i] = limb >> 8;
    }
}
