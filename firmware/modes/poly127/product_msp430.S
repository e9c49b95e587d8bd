; A 128-bit by 128-bit product for the MSP430, a column at a time. The hardware multiplier sums
; each column itself; no interrupt handler uses it.

#define product r12
#define a       r13             /* then held in r4 to r11 */
#define b       r14
#define carries r15

MAC    = 0x0134
OP2    = 0x0138
RESLO  = 0x013a
RESHI  = 0x013c
SUMEXT = 0x013e

; `limb` holds limb i of a.
.macro add_term limb, i
    .if column - \i >= 0 && column - \i < 8
    mov   \limb, &MAC
    mov   2 * column - 2 * \i(b), &OP2
    add   &SUMEXT, carries
    .endif
.endm

; void poly127_product(uint16_t *product: r12, const poly127_t a: r13, b: r14)
    .section .text.poly127_product, "ax"
    .global poly127_product
poly127_product:
    .irp limb, r4, r5, r6, r7, r8, r9, r10
    push  \limb
    mov   @a+, \limb
    .endr
    mov   @a, r11               ; which the ABI lets us overwrite
    clr   &RESLO
    clr   &RESHI

    column = 0
    .rept 15
    clr   carries
    add_term r4, 0
    add_term r5, 1
    add_term r6, 2
    add_term r7, 3
    add_term r8, 4
    add_term r9, 5
    add_term r10, 6
    add_term r11, 7
    mov   &RESLO, 2 * column(product)
    mov   &RESHI, &RESLO
    mov   carries, &RESHI
    column = column + 1
    .endr
    mov   &RESLO, 2 * column(product)

    .irp limb, r10, r9, r8, r7, r6, r5, r4
    pop   \limb
    .endr
    ret
