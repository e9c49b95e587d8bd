; Doubling in GF(2^n) for the AVR. It has the carry flag, which C cannot reach.
#include "polynomial.h"

last     = 18                   ; the last two bytes wait for the reduction
previous = 19
mask     = 20
terms    = 21

; void block_double(block_t out: r25:r24, const block_t in: r23:r22)
    .section .text.block_double, "ax", @progbits
    .global block_double
block_double:
    movw  r30, r24
    movw  r26, r22
    adiw  r26, CIPHER_BLOCK_BYTES
    ld    last, -X
    ld    previous, -X
    lsl   last
    rol   previous
    at = CIPHER_BLOCK_BYTES - 2
    .rept CIPHER_BLOCK_BYTES - 2
    at = at - 1
    ld    r0, -X
    rol   r0
    std   Z + at, r0
    .endr

    sbc   mask, mask
    .if LOW_TERMS > 0xff
    ldi   terms, hi8(LOW_TERMS)
    and   terms, mask
    eor   previous, terms
    .endif
    andi  mask, lo8(LOW_TERMS)
    eor   last, mask
    std   Z + CIPHER_BLOCK_BYTES - 2, previous
    std   Z + CIPHER_BLOCK_BYTES - 1, last
    ret
