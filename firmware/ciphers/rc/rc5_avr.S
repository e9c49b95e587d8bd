; RC5-32/18/16 for the AVR, with rotations on the multiplier.
#define ROUNDS 13
#define SPARE  14
#define STATE  18
#define A      STATE
#define B      (STATE + 4)
#include "avr.inc"

.macro begin
    save ROUNDS
    load_block
    load_constant ROUNDS, 18
.endm

.macro finish
    each_byte store_byte
    restore_and_return ROUNDS
.endm

.macro half_round x, y
    xor_word \x, \y
    rotate_left \x, \y
    add_next_key \x
.endm

.macro inverse_half_round x, y
    subtract_previous_key \x
    mov  ZH, \y
    neg  ZH
    rotate_left \x, ZH
    xor_word \x, \y
.endm

function cipher_encrypt
    begin
    add_next_key A
    add_next_key B
1:  half_round A, B
    half_round B, A
    count_down ROUNDS, 1b
    finish

function cipher_decrypt
    begin
    point_past_last_key
1:  inverse_half_round B, A
    inverse_half_round A, B
    count_down ROUNDS, 1b
    subtract_previous_key B
    subtract_previous_key A
    finish
