; FO and FI for the AVR, which KASUMI took from MISTY1. The including file names the tables S7 and
; S9, and sets EXTRA_S7 if FI has a fourth step. As in the block, a half's high byte comes first.
#define STATE     10
#define HIGH      STATE
#define LOW       (STATE + 4)
#define LEFT      18
#define RIGHT     20
#define NINE_LOW  r22
#define NINE_HIGH r23
#define WORD_LOW  r24
#define WORD_HIGH r25
#define COUNTER   r1
#include "../avr.inc"

; Keys are given as the numbers of words from `pointer`.
.macro load_key key, pointer=Y
    ldd  WORD_LOW, \pointer + 2 * \key
    ldd  WORD_HIGH, \pointer + 2 * \key + 1
.endm

.macro xor_word to
    eor  \to, WORD_HIGH
    eor  \to + 1, WORD_LOW
.endm

.macro xor_half to, from
    eor  \to, \from
    eor  \to + 1, \from + 1
.endm

; NINE = S9[Z] + seven
.macro apply_s9 seven
    lsl  ZL
    rol  ZH
    subi ZH, hi8(-(S9))
    lpm  NINE_LOW, Z+
    lpm  NINE_HIGH, Z
    eor  NINE_LOW, \seven
.endm

; seven = S7[seven] + NINE, with an eighth bit left over
.macro apply_s7 seven
    mov  ZL, \seven
    clr  ZH
    subi ZL, lo8(-(S7))
    sbci ZH, hi8(-(S7))
    lpm  \seven, Z
    eor  \seven, NINE_LOW
.endm

; Once the nine bits are split off, the low byte of `x` holds the seven.
.macro fi x, key
    mov  ZL, \x
    clr  ZH
    lsl  \x + 1
    rol  ZL
    rol  ZH
    lsr  \x + 1
    apply_s9 \x + 1
    apply_s7 \x + 1

    load_key \key
    movw ZL, NINE_LOW
    eor  ZL, WORD_LOW
    eor  ZH, WORD_HIGH
    andi ZH, 1
    lsr  WORD_HIGH
    eor  \x + 1, WORD_HIGH
    andi \x + 1, 0x7f

    apply_s9 \x + 1
    .if EXTRA_S7
    apply_s7 \x + 1
    .endif
    mov  \x, \x + 1
    lsl  \x
    or   \x, NINE_HIGH
    mov  \x + 1, NINE_LOW
.endm

; A third of FO.
.macro fo_step x, other, outer_key, inner_key
    load_key \outer_key
    xor_word \x
    fi   \x, \inner_key
    xor_half \x, \other
.endm

.macro fetch from
    movw LEFT, \from
    movw RIGHT, \from + 2
.endm

; FO leaves its halves the other way round.
.macro xor_result to
    xor_half \to, RIGHT
    xor_half \to + 2, LEFT
.endm
