; GHASH's multiplication for the AVR, a nibble at a time, from a table of 256 bytes.
;
; Horner's rule runs once over the bytes' low nibbles and once over their high ones, so that every
; step is a shift by a whole byte. That shift is free: each byte of the row is loaded into the
; register that has just been vacated.

zero     = 1                    ; as the ABI has it
product  = 2                    ; r2 to r17
overflow = 18
high     = 19
low      = 20
left     = 21                   ; bytes still to take
table    = 24                   ; r25:r24

REDUCTION = 0xe1                ; x^128 = 1 + x + x^2 + x^7

; Adds `overflow` times x^128 to the product.
.macro reduce
    mov   high, overflow
    clr   low
    eor   product, high         ; times 1
    .rept 2                     ; times x and x^2
    lsr   high
    ror   low
    eor   product, high
    eor   product + 1, low
    .endr
    clr   high                  ; times x^7: a byte to the right, and a bit back
    lsl   overflow
    rol   high
    eor   product, high
    eor   product + 1, overflow
.endm

.macro times_x
    lsr   product
    .irp i, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    ror   product + \i
    .endr
    sbc   high, high
    andi  high, REDUCTION
    eor   product, high
.endm

    .section .text.ghash_multiply, "ax", @progbits

; The product of H and one nibble of each byte: the low one if T is set. X points past the bytes,
; and ends at their start.
horner:
    clr   product
    clr   product + 1
    .irp i, 2, 4, 6, 8, 10, 12, 14
    movw  product + \i, product
    .endr
    ldi   left, 16
1:  ld    r30, -X
    brtc  2f
    swap  r30
2:  andi  r30, 0xf0             ; 16 times the nibble, which is its row's offset
    clr   r31
    add   r30, table
    adc   r31, table + 1
    mov   overflow, product + 15
    .irp i, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1
    ldd   product + \i, Z + \i
    eor   product + \i, product + \i - 1
    .endr
    ld    product, Z
    reduce
    dec   left
    brne  1b
    ret

; void ghash_multiply(const struct ghash_key *key: r25:r24, block_t sum: r23:r22)
    .global ghash_multiply
ghash_multiply:
    .irp saved, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17
    push  \saved
    .endr
    movw  r26, r22
    adiw  r26, 16
    set
    rcall horner
    ldi   left, 4
1:  times_x
    dec   left
    brne  1b
    .irp i, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0
    push  product + \i
    .endr

    adiw  r26, 16
    clt
    rcall horner
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    pop   r0
    eor   r0, product + \i
    st    X+, r0
    .endr
    .irp saved, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2
    pop   \saved
    .endr
    ret
