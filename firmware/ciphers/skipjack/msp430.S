; Skipjack for the MSP430, unrolled, with a register for each byte of the state. Words never move:
; each round finds them one place further on.
#include "../msp430.inc"

#define W1    r4, r5
#define W2    r6, r7
#define W3    r8, r9
#define W4    r10, r11
#define KEY   r12
#define OUT   r13
#define IN    r14
#define INDEX r15

.macro begin
    save
    .irp byte, W1, W2, W3, W4
    mov.b @IN+, \byte
    .endr
.endm

.macro finish
    .set offset, 0
    .irp byte, W1, W2, W3, W4
    mov.b \byte, offset(OUT)
    .set offset, offset + 1
    .endr
    restore_and_return
.endm

; One of the four steps of G. Each is its own inverse.
.macro g_step i, to, from
    .set offset, (4 * round + \i) % 10
    mov.b offset(KEY), INDEX
    xor  \from, INDEX
    xor.b skipjack_f(INDEX), \to
.endm

; Rule A does this to w4 after G, and rule B to w2 before it.
.macro add_w1_and_counter wanted, high1, low1, high, low
    .if \wanted
    xor  \high1, \high
    xor  \low1, \low
    xor  #round + 1, \low
    .endif
.endm

.macro forward high1, low1, high2, low2, high4, low4
    add_w1_and_counter (round & 8), \high1, \low1, \high2, \low2
    g_step 0, \high1, \low1
    g_step 1, \low1, \high1
    g_step 2, \high1, \low1
    g_step 3, \low1, \high1
    add_w1_and_counter (~round & 8), \high1, \low1, \high4, \low4
    .set round, round + 1
.endm

.macro backward high1, low1, high2, low2, high4, low4
    .set round, round - 1
    add_w1_and_counter (~round & 8), \high1, \low1, \high4, \low4
    g_step 3, \low1, \high1
    g_step 2, \high1, \low1
    g_step 1, \low1, \high1
    g_step 0, \high1, \low1
    add_w1_and_counter (round & 8), \high1, \low1, \high2, \low2
.endm

function cipher_encrypt
    begin
    .set round, 0
    .rept 8
    forward W1, W2, W4
    forward W4, W1, W3
    forward W3, W4, W2
    forward W2, W3, W1
    .endr
    finish

function cipher_decrypt
    begin
    .set round, 32
    .rept 8
    backward W2, W3, W1
    backward W3, W4, W2
    backward W4, W1, W3
    backward W1, W2, W4
    .endr
    finish
