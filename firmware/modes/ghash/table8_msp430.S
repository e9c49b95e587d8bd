; GHASH's multiplication for the MSP430, a byte at a time, from a table of 4 KiB.
;
; It is Horner's rule from the last byte, with the product in r4 to r11. Each holds two bytes in
; the order of memory, so the earlier one is its low half.

#define table    r12
#define cursor   r13
#define overflow r14
#define scratch  r15

; Entry n is the byte n times x^128 = 1 + x + x^2 + x^7: two bytes, in the order of memory.
    .section .rodata.ghash_reductions, "a"
    .balign 2
reductions:
    n = 0
    .rept 256
    wide = (n << 8) ^ (n << 7) ^ (n << 6) ^ (n << 1)
    .byte wide >> 8, wide & 0xff
    n = n + 1
    .endr

; Replaces the low byte of `to` with that of `from`.
.macro take_low_byte to, from
    mov   \to, scratch
    xor.b \from, scratch
    xor   scratch, \to
.endm

.macro times_x8
    .irp word, r4, r5, r6, r7, r8, r9, r10, r11
    swpb  \word
    .endr
    mov.b r11, overflow
    xor   overflow, r11
    mov.b r10, scratch          ; cheaper than take_low_byte, since r11's is now clear
    xor   scratch, r11
    take_low_byte r10, r9
    take_low_byte r9, r8
    take_low_byte r8, r7
    take_low_byte r7, r6
    take_low_byte r6, r5
    take_low_byte r5, r4
    and   #0xff00, r4
    rla   overflow
    xor   reductions(overflow), r4
.endm

; Applies `operation` from the row of the next byte to the product.
.macro take_row operation
    dec   cursor
    mov.b @cursor, scratch
    .rept 4
    rla   scratch
    .endr
    add   table, scratch
    .irp word, r4, r5, r6, r7, r8, r9, r10, r11
    \operation @scratch+, \word
    .endr
.endm

; void ghash_multiply(const struct ghash_key *key: r12, block_t sum: r13)
    .section .text.ghash_multiply, "ax"
    .global ghash_multiply
ghash_multiply:
    .irp saved, r4, r5, r6, r7, r8, r9, r10
    push  \saved
    .endr
    push  cursor                ; where the loop ends: there is no register left to count in
    add   #16, cursor
    take_row mov
1:  times_x8
    take_row xor
    cmp   @sp, cursor
    jne   1b

    incd  sp
    at = 0
    .irp word, r4, r5, r6, r7, r8, r9, r10, r11
    mov   \word, at(cursor)
    at = at + 2
    .endr
    .irp saved, r10, r9, r8, r7, r6, r5, r4
    pop   \saved
    .endr
    ret
