; KASUMI for the MSP430. Its time does not depend on the data.
#define S7       kasumi_s7
#define S9       kasumi_s9
#define EXTRA_S7 1
#include "../misty1/msp430.inc"

#define PAIRS r15

; A round's eight words are two of KL, three of KO and three of KI. The result is RIGHT, LEFT.
.macro fo
    fo_step LEFT, RIGHT, 2, 5
    fo_step RIGHT, LEFT, 3, 6
    fo_step LEFT, RIGHT, 4, 7
.endm

.macro fl_step instruction, key, from, to
    mov  2 * \key(KEY), HELD
    \instruction \from, HELD
    rotate_once HELD
    xor  HELD, \to
.endm

.macro fl left, right
    fl_step and, 0, \left, \right
    fl_step bis, 1, \right, \left
.endm

.macro odd_round
    fetch HIGH
    fl   LEFT, RIGHT
    fo
    xor_halves RIGHT, LEFT, LOW
.endm

.macro even_round
    fetch LOW
    fo
    fl   RIGHT, LEFT
    xor_halves RIGHT, LEFT, HIGH
.endm

.macro transform first, second, step_bytes
    save
    load_block HIGH, LOW
    mov  #4, PAIRS
1:  \first
    add  #\step_bytes, KEY
    \second
    add  #\step_bytes, KEY
    dec  PAIRS
    jnz  1b
    store_block HIGH, LOW
    restore_and_return
.endm

function cipher_encrypt
    transform odd_round, even_round, 16

function cipher_decrypt
    add  #7 * 16, KEY
    transform even_round, odd_round, -16
