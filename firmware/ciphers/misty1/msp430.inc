; FO and FI for the MSP430, which KASUMI took from MISTY1. The including file names the tables S7
; and S9, and sets EXTRA_S7 if FI has a fourth step.
#include "../msp430.inc"

#define HIGH  r4, r5
#define LOW   r6, r7
#define LEFT  r8
#define RIGHT r9
#define NINE  r10
#define HELD  r11
#define KEY   r12
#define OUT   r13

.macro load_block first_left, first_right, second_left, second_right
    load_registers r14, \first_left, \first_right, \second_left, \second_right
    each swpb, HIGH, LOW
.endm

.macro store_block order:vararg
    each swpb, HIGH, LOW
    store_registers OUT, \order
.endm

.macro rotate_once x
    rla  \x
    adc  \x
.endm

.macro xor_halves from_left, from_right, left, right
    xor  \from_left, \left
    xor  \from_right, \right
.endm

; Once the nine bits are split off, `x` holds the seven.
.macro fi x, key
    mov  \x, NINE
    swpb NINE
    rotate_once NINE
    and  #0x1ff, NINE
    and  #0x7f, \x
    rla  NINE
    mov  S9(NINE), NINE
    xor  \x, NINE

    mov.b S7(\x), \x
    xor  NINE, \x
    mov.b 2 * \key + 1(KEY), HELD
    rra  HELD
    xor  HELD, \x
    and  #0x7f, \x

    xor  2 * \key(KEY), NINE
    and  #0x1ff, NINE
    rla  NINE
    mov  S9(NINE), NINE
    xor  \x, NINE

    .if EXTRA_S7
    mov.b S7(\x), \x
    xor.b NINE, \x
    .endif
    swpb \x
    rla  \x                     ; which also drops an eighth bit
    bis  NINE, \x
.endm

; A third of FO. Keys are given as the numbers of words from KEY.
.macro fo_step x, other, outer_key, inner_key
    xor  2 * \outer_key(KEY), \x
    fi   \x, \inner_key
    xor  \other, \x
.endm

.macro fetch left, right
    mov  \left, LEFT
    mov  \right, RIGHT
.endm
