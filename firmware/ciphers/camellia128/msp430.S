; Camellia-128 for the MSP430, a byte at a time. Its time does not depend on the data.
; The state is on the stack, and the F-function fills eight registers.
#include "../msp430.inc"

#define UPPER   r4, r5, r6, r7
#define LOWER   r8, r9, r10, r11
#define KEY     r12
#define OUT     r13
#define POINTER r14
#define PAIRS   r15

#define LEFT  0
#define RIGHT 8

.macro substitute box, byte
    mov.b @POINTER+, \byte
    xor.b @KEY+, \byte
    mov.b \box(\byte), \byte
.endm

.macro xor_four a, b, c, d, to_a, to_b, to_c, to_d
    xor  \a, \to_a
    xor  \b, \to_b
    xor  \c, \to_c
    xor  \d, \to_d
.endm

.macro xor_into_state at, bytes:vararg
    .set offset, \at
    .irp byte, \bytes
    xor.b \byte, offset(sp)
    .set offset, offset + 1
    .endr
.endm

; From the half at POINTER. The P-function is a network here, which leaves its halves swapped.
.macro feistel to
    substitute camellia_s1, r4
    substitute camellia_s2, r5
    substitute camellia_s3, r6
    substitute camellia_s4, r7
    substitute camellia_s2, r8
    substitute camellia_s3, r9
    substitute camellia_s4, r10
    substitute camellia_s1, r11
    xor_four r9, r10, r11, r8, UPPER
    xor_four r6, r7, r4, r5, LOWER
    xor_four r11, r8, r9, r10, UPPER
    xor_four r7, r4, r5, r6, LOWER
    xor_into_state \to, LOWER, UPPER
.endm

; FL is these two steps, and its inverse is the same two in the other order.
.macro fl_and x
    mov  \x(sp), r4
    mov  \x + 2(sp), r5
    and  @KEY, r4
    and  2(KEY), r5
    each swpb, r4, r5
    rla  r5
    rlc  r4
    adc  r5
    each swpb, r4, r5
    xor  r4, \x + 4(sp)
    xor  r5, \x + 6(sp)
.endm

.macro fl_or x
    .irp i, 0, 2
    mov  \x + 4 + \i(sp), r4
    bis  4 + \i(KEY), r4
    xor  r4, \x + \i(sp)
    .endr
.endm

.macro move_key bytes
    .if \bytes
    add  #\bytes, KEY
    .endif
.endm

.macro whiten words:vararg
    .irp word, \words
    xor  @KEY+, \word
    .endr
.endm

; Decryption is encryption with the subkeys in reverse, but for the order within each whitening.
.macro transform step_bytes
    save
    load_registers POINTER, UPPER, LOWER
    whiten UPPER, LOWER
    each push, r11, r10, r9, r8, r7, r6, r5, r4
    .if \step_bytes < 0
    sub  #24, KEY
    .endif
    mov  #9, PAIRS
    jmp  2f
1:  fl_and LEFT
    fl_or LEFT
    move_key \step_bytes
    fl_or RIGHT
    fl_and RIGHT
    move_key \step_bytes
2:  mov  sp, POINTER
    feistel RIGHT
    move_key \step_bytes - 8
    feistel LEFT
    move_key \step_bytes - 8
    dec  PAIRS
    jz   3f
    cmp  #6, PAIRS
    jeq  1b
    cmp  #3, PAIRS
    jeq  1b
    jmp  2b
3:  .if \step_bytes < 0
    sub  #8, KEY
    .endif
    each pop, UPPER, LOWER
    whiten LOWER, UPPER
    store_registers OUT, LOWER, UPPER
    restore_and_return
.endm

function cipher_encrypt
    transform 8

function cipher_decrypt
    add  #CIPHER_SCHEDULE_BYTES - 16, KEY
    transform -8
