; CURUPIRA-2 for the AVR, with the whole state in registers. Its time does not depend on the data.
#define STATE  14
#define ROUNDS 13               /* the register that counts those that are left */
#include "../avr.inc"

; The layers gamma and pi.
.macro substitute keyed
    .irp i, 0, 3, 6, 9
    look_up STATE + \i, \i, \keyed
    .endr
    substitute_and_swap \keyed, 1, 4
    substitute_and_swap \keyed, 7, 10
    substitute_and_swap \keyed, 2, 8
    substitute_and_swap \keyed, 5, 11
.endm

; The layer theta.
.macro mix
    .irp i, 0, 3, 6, 9
    mov  HELD, STATE + \i
    eor  HELD, STATE + \i + 1
    eor  HELD, STATE + \i + 2
    double HELD
    eor  STATE + \i, HELD
    eor  STATE + \i + 2, HELD
    double HELD
    eor  STATE + \i + 1, HELD
    eor  STATE + \i + 2, HELD
    .endr
.endm

.macro begin rounds, block:vararg
    save ROUNDS
    load_block \block
    load_constant POLYNOMIAL, 0x4d
    load_constant ROUNDS, \rounds
    ldi  ZH, hi8(curupira_sbox)
.endm

.macro finish
    each_byte store_byte
    restore_and_return ROUNDS
.endm

function cipher_encrypt
    begin 10
    rjmp 2f
1:  mix
2:  substitute keyed=1
    adiw KEY, 12
    count_down ROUNDS, 1b
    each_byte add_key_byte
    finish

function cipher_decrypt
    begin 10
    subi KEY, lo8(-120)
    sbci KEY_HIGH, hi8(-120)
    each_byte add_key_byte
    rjmp 2f
1:  mix
2:  substitute keyed=0
    sbiw KEY, 12
    each_byte add_key_byte
    count_down ROUNDS, 1b
    finish

function cipher_sct
    begin 4, r24, r24
1:  substitute keyed=0
    mix
    count_down ROUNDS, 1b
    finish
