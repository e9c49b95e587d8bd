; RC6-32/20/16 for the MSP430, with rotations on the multiplier.
#include "msp430.inc"

#define A          r4, r5
#define B          r6, r7
#define C          r8, r9
#define D          r10, r11
#define SPARE_LOW  r13
#define SPARE_HIGH r14
#define SPARE      SPARE_LOW, SPARE_HIGH
#define BITS       r15

; The count of rounds is on top of the stack.
.macro begin
    save
    each push, r13, #20
    load_registers r14, A, B, C, D
.endm

.macro finish
    incd sp
    pop  r13
    store_registers r13, A, B, C, D
    restore_and_return
.endm

; SPARE = 2x^2 + x, rotated by five.
.macro scramble low, high
    mov  \low, &MPY
    mov  \low, &OP2
    move_word &RESLO, &RESHI, SPARE
    mov  \high, &OP2
    add  &RESLO, SPARE_HIGH
    add  &RESLO, SPARE_HIGH
    add_word SPARE, SPARE
    add_word \low, \high, SPARE
    rotate_by_constant 5, SPARE
.endm

function cipher_encrypt
    begin
    add_next_key B
    add_next_key D
1:  scramble B
    xor_word SPARE, A
    mov  SPARE_LOW, BITS
    scramble D
    xor_word SPARE, C
    rotate_left SPARE_LOW, A
    add_next_key A
    rotate_left BITS, C
    add_next_key C
    move_word A, SPARE
    move_word B, A
    move_word C, B
    move_word D, C
    move_word SPARE, D
    dec  0(sp)
    jnz  1b
    add_next_key A
    add_next_key C
    finish

; Here the rotations come first, so one scrambled word waits for its turn on the stack.
function cipher_decrypt
    begin
    add  #CIPHER_SCHEDULE_BYTES, KEY
    subtract_previous_key C
    subtract_previous_key A
1:  move_word D, SPARE
    move_word C, D
    move_word B, C
    move_word A, B
    move_word SPARE, A
    scramble B
    each push, SPARE_HIGH, SPARE_LOW
    inverse_count SPARE_LOW, BITS
    subtract_previous_key C
    rotate_left BITS, C
    scramble D
    xor_word SPARE, C
    inverse_count SPARE_LOW, BITS
    subtract_previous_key A
    rotate_left BITS, A
    xor_word @sp+, @sp+, A
    dec  0(sp)
    jnz  1b
    subtract_previous_key D
    subtract_previous_key B
    finish
