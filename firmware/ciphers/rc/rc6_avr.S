; RC6-32/20/16 for the AVR, with rotations on the multiplier.
#define ZERO   3
#define SPARE  4
#define ROUNDS 8
#define T_BITS 9
#define U_BITS ZH
#define STATE  10
#define A      STATE
#define B      (STATE + 4)
#define C      (STATE + 8)
#define D      (STATE + 12)
#include "avr.inc"

.macro begin
    save ZERO
    load_block
    clr  ZERO
    load_constant ROUNDS, 20
.endm

.macro finish
    each_byte store_byte
    restore_and_return ZERO
.endm

; SPARE = 2x^2 + x. A square has six products that count, of which four count twice.
.macro quadratic x
    mul  \x, \x + 2
    movw SPARE + 2, r0
    mul  \x, \x + 1
    mov  SPARE + 1, r0
    add  SPARE + 2, r1
    adc  SPARE + 3, ZERO
    mul  \x, \x + 3
    add  SPARE + 3, r0
    mul  \x + 1, \x + 2
    add  SPARE + 3, r0
    lsl  SPARE + 1
    rol  SPARE + 2
    rol  SPARE + 3

    mul  \x, \x
    mov  SPARE, r0
    add  SPARE + 1, r1
    adc  SPARE + 2, ZERO
    adc  SPARE + 3, ZERO
    mul  \x + 1, \x + 1
    add  SPARE + 2, r0
    adc  SPARE + 3, r1

    lsl  SPARE
    .irp i, 1, 2, 3
    rol  SPARE + \i
    .endr
    add  SPARE, \x
    .irp i, 1, 2, 3
    adc  SPARE + \i, \x + \i
    .endr
.endm

; Adds SPARE, rotated by five, to `word`. The five bits that came round are left in r1.
.macro xor_rotated word
    ldi  POWER, 1 << 5
    .irp i, 0, 1, 2, 3
    mul  SPARE + \i, POWER
    eor  \word + \i, r0
    eor  \word + (\i + 1) % 4, r1
    .endr
.endm

.macro turn first, second, third, fourth
    move_word SPARE, \first
    move_word \first, \second
    move_word \second, \third
    move_word \third, \fourth
    move_word \fourth, SPARE
.endm

function cipher_encrypt
    begin
    add_next_key B
    add_next_key D
1:  quadratic B
    xor_rotated A
    mov  T_BITS, r1
    quadratic D
    xor_rotated C
    mov  U_BITS, r1
    rotate_left A, U_BITS
    add_next_key A
    rotate_left C, T_BITS
    add_next_key C
    turn A, B, C, D
    count_down ROUNDS, 1b
    add_next_key A
    add_next_key C
    finish

.macro each_spare_byte instruction, order:vararg
    .irp i, \order
    \instruction SPARE + \i
    .endr
.endm

; The count that undoes a rotation by the top five bits of SPARE.
.macro inverse_count bits
    ldi  POWER, 1 << 5
    mul  SPARE + 3, POWER
    mov  \bits, r1
    neg  \bits
.endm

; Here the rotations come first, so one quadratic waits for its turn on the stack.
function cipher_decrypt
    begin
    point_past_last_key
    subtract_previous_key C
    subtract_previous_key A
1:  turn D, C, B, A
    quadratic B
    inverse_count T_BITS
    each_spare_byte push, 0, 1, 2, 3
    subtract_previous_key C
    rotate_left C, T_BITS
    quadratic D
    inverse_count U_BITS
    xor_rotated C
    subtract_previous_key A
    rotate_left A, U_BITS
    each_spare_byte pop, 3, 2, 1, 0
    xor_rotated A
    count_down ROUNDS, 1b
    subtract_previous_key D
    subtract_previous_key B
    finish
