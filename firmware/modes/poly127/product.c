#include "poly127.h"

#include <string.h>

void poly127_product(uint16_t product[2 * POLY127_LIMBS], const poly127_t a, const poly127_t b)
{
    memset(product, 0, sizeof(poly127_t));
    for (const uint16_t *end = a + POLY127_LIMBS; a != end; product++) {
        uint16_t *limb = product, factor = *a++, carry = 0;
        for (const uint16_t *other = b; other != b + POLY127_LIMBS; other++) {
            uint32_t wide = (uint32_t)factor * *other + *limb + carry;
            *limb++ = wide;
            carry = wide >> 16;
        }
        *limb = carry;
    }
}
