; Doubling in GF(2^n) for the MSP430. It has the carry flag, which C cannot reach.
#include "polynomial.h"

#define out  r12
#define in   r13
#define pair r14
#define mask r15

; void block_double(block_t out: r12, const block_t in: r13)
    .section .text.block_double, "ax"
    .global block_double
block_double:
    clrc
    at = CIPHER_BLOCK_BYTES
    .rept CIPHER_BLOCK_BYTES / 2
    at = at - 2
    mov   at(in), pair
    swpb  pair                  ; the block is big-endian; SWPB leaves the carry alone
    rlc   pair
    swpb  pair
    mov   pair, at(out)
    .endr

    subc  mask, mask            ; 0 after a carry, and otherwise all ones
    inv   mask
    and   #(LOW_TERMS >> 8) | ((LOW_TERMS & 0xff) << 8), mask
    xor   mask, CIPHER_BLOCK_BYTES - 2(out)
    ret
