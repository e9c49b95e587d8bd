; 32-bit steps of RC5 and RC6 for the AVR. A word is named by the first of its four registers.
; The including file sets aside the word SPARE.
#include "../avr.inc"

#define POWER ZL

.macro move_word to, from
    movw \to, \from
    movw \to + 2, \from + 2
.endm

.macro xor_word to, from
    .irp i, 0, 1, 2, 3
    eor  \to + \i, \from + \i
    .endr
.endm

.macro add_next_key word
    ld   HELD, Y+
    add  \word, HELD
    .irp i, 1, 2, 3
    ld   HELD, Y+
    adc  \word + \i, HELD
    .endr
.endm

.macro subtract_previous_key word
    sbiw KEY, 4
    ld   HELD, Y
    sub  \word, HELD
    .irp i, 1, 2, 3
    ldd  HELD, Y + \i
    sbc  \word + \i, HELD
    .endr
.endm

.macro point_past_last_key
    subi KEY, lo8(-CIPHER_SCHEDULE_BYTES)
    sbci KEY_HIGH, hi8(-CIPHER_SCHEDULE_BYTES)
.endm

; A byte times 2^n is that byte shifted, with the bits that fell out in the product's high half.
.macro rotate_left word, bits
    ldi  POWER, 1
    sbrc \bits, 1
    ldi  POWER, 4
    sbrc \bits, 0
    lsl  POWER
    sbrc \bits, 2
    swap POWER

    mul  \word, POWER
    movw SPARE, r0
    mul  \word + 2, POWER
    movw SPARE + 2, r0
    mul  \word + 1, POWER
    or   SPARE + 1, r0
    or   SPARE + 2, r1
    mul  \word + 3, POWER
    or   SPARE + 3, r0
    or   SPARE, r1

    move_word \word, SPARE
    sbrc \bits, 4
    movw \word, SPARE + 2
    sbrc \bits, 4
    movw \word + 2, SPARE
    sbrs \bits, 3
    rjmp 9f
    mov  HELD, \word + 3
    .irp i, 3, 2, 1
    mov  \word + \i, \word + \i - 1
    .endr
    mov  \word, HELD
9:
.endm
