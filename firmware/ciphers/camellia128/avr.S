; Camellia-128 for the AVR, with the whole state in registers. Its time does not depend on the data.
#define PAIRS r1
#define BYTES 2                 /* eight registers for the F-function */
#define STATE 10
#define LEFT  STATE
#define RIGHT (STATE + 8)
#include "../avr.inc"

.macro substitute box, from, indices:vararg
    ldi  ZH, hi8(\box)
    .irp i, \indices
    ldd  ZL, Y + \i
    eor  ZL, \from + \i
    lpm  BYTES + \i, Z
    .endr
.endm

; Adds four bytes to four others, starting `turn` places along and going round.
.macro xor_four to, from, turn=0
    .irp i, 0, 1, 2, 3
    eor  \to + \i, \from + (\i + \turn) % 4
    .endr
.endm

; The P-function is a network here, which leaves its halves swapped.
.macro feistel to, from
    substitute camellia_s1, \from, 0, 7
    substitute camellia_s2, \from, 1, 4
    substitute camellia_s3, \from, 2, 5
    substitute camellia_s4, \from, 3, 6
    xor_four BYTES, BYTES + 4, 1
    xor_four BYTES + 4, BYTES, 2
    xor_four BYTES, BYTES + 4, 3
    xor_four BYTES + 4, BYTES, 3
    xor_four \to, BYTES + 4
    xor_four \to + 4, BYTES
.endm

.macro combine_with_key instruction, x, offset
    .irp i, 0, 1, 2, 3
    ldd  BYTES + \i, Y + \offset + \i
    \instruction BYTES + \i, \x + \offset + \i
    .endr
.endm

; FL is these two steps, and its inverse is the same two in the other order.
.macro fl_and x
    combine_with_key and, \x, 0
    mov  HELD, BYTES
    lsl  HELD
    .irp i, 3, 2, 1, 0
    rol  BYTES + \i
    .endr
    xor_four \x + 4, BYTES
.endm

.macro fl_or x
    combine_with_key or, \x, 4
    xor_four \x, BYTES
.endm

.macro whiten_and_store_byte i
    ldd  HELD, Y + \i
    eor  HELD, STATE + (\i + 8) % 16
    st   X+, HELD
.endm

; Decryption is encryption with the subkeys in reverse, but for the order within each whitening.
.macro rounds move
    load_constant PAIRS, 9
1:  feistel RIGHT, LEFT
    \move KEY, 8
    feistel LEFT, RIGHT
    \move KEY, 8
    mov  ZL, PAIRS
    cpi  ZL, 7
    breq 2f
    cpi  ZL, 4
    breq 2f
    count_down PAIRS, 1b
    rjmp 3f
2:  fl_and LEFT
    fl_or LEFT
    \move KEY, 8
    fl_or RIGHT
    fl_and RIGHT
    \move KEY, 8
    dec  PAIRS
    rjmp 1b
3:
.endm

.macro begin
    save BYTES
    load_block
    each_byte add_key_byte
.endm

.macro finish
    each_byte whiten_and_store_byte
    restore_and_return BYTES
.endm

function cipher_encrypt
    begin
    adiw KEY, 16
    rounds adiw
    finish

function cipher_decrypt
    subi r24, lo8(16 - CIPHER_SCHEDULE_BYTES)
    sbci r25, hi8(16 - CIPHER_SCHEDULE_BYTES)
    begin
    sbiw KEY, 8
    rounds sbiw
    sbiw KEY, 8
    finish
