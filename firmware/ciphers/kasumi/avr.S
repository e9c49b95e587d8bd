; KASUMI for the AVR. Its time does not depend on the data.
#define S7       kasumi_s7
#define S9       kasumi_s9
#define EXTRA_S7 1
#include "../misty1/avr.inc"

; A round's eight words are two of KL, three of KO and three of KI.
.macro fo
    fo_step LEFT, RIGHT, 2, 5
    fo_step RIGHT, LEFT, 3, 6
    fo_step LEFT, RIGHT, 4, 7
.endm

.macro fl_step instruction, key, from, to
    load_key \key
    \instruction WORD_HIGH, \from
    \instruction WORD_LOW, \from + 1
    mov  HELD, WORD_HIGH
    lsl  HELD
    rol  WORD_LOW
    rol  WORD_HIGH
    xor_word \to
.endm

.macro fl left, right
    fl_step and, 0, \left, \right
    fl_step or, 1, \right, \left
.endm

.macro odd_round
    fetch HIGH
    fl   LEFT, RIGHT
    fo
    xor_result LOW
.endm

.macro even_round
    fetch LOW
    fo
    fl   RIGHT, LEFT
    xor_result HIGH
.endm

.macro transform first, second, move
    save STATE
    load_block
    load_constant COUNTER, 4
1:  \first
    \move KEY, 16
    \second
    \move KEY, 16
    count_down COUNTER, 1b
    each_byte store_byte
    restore_and_return STATE
.endm

function cipher_encrypt
    transform odd_round, even_round, adiw

function cipher_decrypt
    subi r24, lo8(-7 * 16)
    sbci r25, hi8(-7 * 16)
    transform even_round, odd_round, sbiw
