; MISTY1 for the AVR. Its time does not depend on the data.
#define S7       misty1_s7
#define S9       misty1_s9
#define EXTRA_S7 0
#define LAYER    8              /* points to the keys of the next FL layer */
#include "avr.inc"

; Words 0 to 15 of the schedule are K, and 16 to 31 are K'.
.macro round from, to
    fetch \from
    fo_step LEFT, RIGHT, 0, 21
    fo_step RIGHT, LEFT, 2, 17
    fo_step LEFT, RIGHT, 7, 19
    load_key 4
    xor_word RIGHT
    xor_result \to
.endm

.macro fl_step instruction, key, from, to
    load_key \key, Z
    \instruction WORD_HIGH, \from
    \instruction WORD_LOW, \from + 1
    xor_word \to
.endm

.macro fl and_key, or_key, x
    fl_step and, \and_key, \x, \x + 2
    fl_step or, \or_key, \x + 2, \x
.endm

.macro inverse_fl and_key, or_key, x
    fl_step or, \or_key, \x + 2, \x
    fl_step and, \and_key, \x, \x + 2
.endm

.macro layer step, move, first, second
    movw ZL, LAYER
    \step 0, 22, \first
    \step 18, 4, \second
    \move ZL, 2
    movw LAYER, ZL
.endm

.macro begin
    save LAYER
    load_block
    load_constant COUNTER, 5
.endm

; The halves leave in the opposite order to that in which they came.
.macro finish
    .irp i, 4, 5, 6, 7, 0, 1, 2, 3
    store_byte \i
    .endr
    restore_and_return LAYER
.endm

function cipher_encrypt
    begin
    movw LAYER, KEY
    rjmp 2f
1:  round HIGH, LOW
    adiw KEY, 2
    round LOW, HIGH
    adiw KEY, 2
2:  layer fl, adiw, HIGH, LOW
    count_down COUNTER, 1b
    finish

; So here HIGH holds what LOW did in encryption.
function cipher_decrypt
    begin
    adiw KEY, 2 * 4
    movw LAYER, KEY
    adiw KEY, 2 * 4
    rjmp 2f
1:  sbiw KEY, 2
    round HIGH, LOW
    sbiw KEY, 2
    round LOW, HIGH
2:  layer inverse_fl, sbiw, LOW, HIGH
    count_down COUNTER, 1b
    finish
