; RC5-32/18/16 for the MSP430, with rotations on the multiplier.
#include "msp430.inc"

#define A      r8, r9
#define B      r10, r11
#define OUT    r13
#define BITS   r14
#define ROUNDS r15

.macro begin
    each push, r8, r9, r10
    load_registers r14, A, B
    mov  #18, ROUNDS
.endm

.macro finish
    store_registers OUT, A, B
    each pop, r10, r9, r8
    ret
.endm

.macro half_round low, high, other_low, other_high
    xor_word \other_low, \other_high, \low, \high
    mov  \other_low, BITS
    rotate_left BITS, \low, \high
    add_next_key \low, \high
.endm

.macro inverse_half_round low, high, other_low, other_high
    subtract_previous_key \low, \high
    inverse_count \other_low, BITS
    rotate_left BITS, \low, \high
    xor_word \other_low, \other_high, \low, \high
.endm

function cipher_encrypt
    begin
    add_next_key A
    add_next_key B
1:  half_round A, B
    half_round B, A
    dec  ROUNDS
    jnz  1b
    finish

function cipher_decrypt
    begin
    add  #CIPHER_SCHEDULE_BYTES, KEY
1:  inverse_half_round B, A
    inverse_half_round A, B
    dec  ROUNDS
    jnz  1b
    subtract_previous_key B
    subtract_previous_key A
    finish
