; A 128-bit by 128-bit product for the AVR, a column at a time, so that each byte is stored once.

a      = 2                      ; r2 to r17
sum    = 18                     ; r18 to r20: the column's, in an order that rotates
zero   = 21                     ; since MUL writes to r1
factor = 22

.macro add_column column
    low    = sum + (\column) % 3
    middle = sum + (\column + 1) % 3
    high   = sum + (\column + 2) % 3
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    .if \column - \i >= 0 && \column - \i < 16
    ldd   factor, Z + \column - \i
    mul   a + \i, factor
    add   low, r0
    adc   middle, r1
    adc   high, zero
    .endif
    .endr
    st    X+, low
    clr   low                   ; it is the next column's high byte
.endm

; void poly127_product(uint16_t *product: r25:r24, const poly127_t a: r23:r22, b: r21:r20)
    .section .text.poly127_product, "ax", @progbits
    .global poly127_product
poly127_product:
    movw  r30, r22
    .irp saved, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17
    push  \saved
    ld    \saved, Z+
    .endr
    movw  r26, r24
    movw  r30, r20
    clr   sum
    clr   sum + 1
    movw  sum + 2, sum          ; and `zero` with it

    number = 0
    .rept 32
    add_column number
    number = number + 1
    .endr

    clr   r1
    .irp saved, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2
    pop   \saved
    .endr
    ret
