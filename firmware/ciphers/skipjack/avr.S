; Skipjack for the AVR, unrolled, with the key and the state in registers. Words never move:
; each round finds them one place further on.
#define STATE    18
#define KEY_BYTE 8
#include "../avr.inc"

.macro begin
    save KEY_BYTE
    load_block
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
    ld   KEY_BYTE + \i, Y+
    .endr
    ldi  ZH, hi8(skipjack_f)
.endm

.macro finish
    each_byte store_byte
    restore_and_return KEY_BYTE
.endm

; The registers of the words' high bytes, as round `round` (from 0) begins.
.macro name_words
    .set w1, STATE + 2 * ((32 - round) % 4)
    .set w2, STATE + 2 * ((33 - round) % 4)
    .set w4, STATE + 2 * ((35 - round) % 4)
.endm

; One of the four steps of G, on w1. Each is its own inverse.
.macro g_step i
    mov  ZL, KEY_BYTE + (4 * round + \i) % 10
    eor  ZL, w1 + 1 - \i % 2
    lpm  HELD, Z
    eor  w1 + \i % 2, HELD
.endm

; Rule A does this to w4 after G, and rule B to w2 before it.
.macro add_w1_and_counter word
    ldi  ZL, round + 1
    eor  \word, w1
    eor  \word + 1, w1 + 1
    eor  \word + 1, ZL
.endm

function cipher_encrypt
    begin
    .set round, 0
    .rept 32
    name_words
    .if round & 8
    add_w1_and_counter w2
    .endif
    .irp i, 0, 1, 2, 3
    g_step \i
    .endr
    .ifeq round & 8
    add_w1_and_counter w4
    .endif
    .set round, round + 1
    .endr
    finish

function cipher_decrypt
    begin
    .set round, 32
    .rept 32
    .set round, round - 1
    name_words
    .ifeq round & 8
    add_w1_and_counter w4
    .endif
    .irp i, 3, 2, 1, 0
    g_step \i
    .endr
    .if round & 8
    add_w1_and_counter w2
    .endif
    .endr
    finish
