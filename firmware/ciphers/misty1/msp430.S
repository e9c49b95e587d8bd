; MISTY1 for the MSP430. Its time does not depend on the data.
#define S7       misty1_s7
#define S9       misty1_s9
#define EXTRA_S7 0
#include "msp430.inc"

#define LAYER  r14
#define LAYERS r15

; Words 0 to 15 of the schedule are K, and 16 to 31 are K'.
.macro round from_left, from_right, to:vararg
    fetch \from_left, \from_right
    fo_step LEFT, RIGHT, 0, 21
    fo_step RIGHT, LEFT, 2, 17
    fo_step LEFT, RIGHT, 7, 19
    xor  2 * 4(KEY), RIGHT
    xor_halves RIGHT, LEFT, \to
.endm

.macro fl_step instruction, key, from, to
    mov  2 * \key(LAYER), HELD
    \instruction \from, HELD
    xor  HELD, \to
.endm

.macro fl and_key, or_key, left, right
    fl_step and, \and_key, \left, \right
    fl_step bis, \or_key, \right, \left
.endm

.macro inverse_fl and_key, or_key, left, right
    fl_step bis, \or_key, \right, \left
    fl_step and, \and_key, \left, \right
.endm

function cipher_encrypt
    save
    load_block HIGH, LOW
    mov  KEY, LAYER
    mov  #5, LAYERS
    jmp  2f
1:  round HIGH, LOW
    incd KEY
    round LOW, HIGH
    incd KEY
2:  fl   0, 22, HIGH
    fl   18, 4, LOW
    incd LAYER
    dec  LAYERS
    jnz  1b
    store_block LOW, HIGH
    restore_and_return

function cipher_decrypt
    save
    load_block LOW, HIGH
    mov  KEY, LAYER
    add  #2 * 4, LAYER
    add  #2 * 8, KEY
    mov  #5, LAYERS
    jmp  2f
1:  decd KEY
    round LOW, HIGH
    decd KEY
    round HIGH, LOW
2:  inverse_fl 0, 22, HIGH
    inverse_fl 18, 4, LOW
    decd LAYER
    dec  LAYERS
    jnz  1b
    store_block HIGH, LOW
    restore_and_return
