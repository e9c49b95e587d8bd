; CURUPIRA-2 for the MSP430, a byte at a time. Its time does not depend on the data.
; Rows 1 and 2 fill eight registers. Row 0 is on the stack, already substituted for the next round.
#include "../msp430.inc"

; Rows 1 and 2 of each column. The layer pi moves nothing: it turns one naming into the other.
#define STRAIGHT r4, r8, r5, r9, r6, r10, r7, r11
#define CROSSED  r5, r10, r4, r11, r7, r8, r6, r9
#define KEY      r12
#define TOP      r13
#define POINTER  r14
#define MULTIPLE r14
#define PAIRS    r15

#define NO_KEY     0
#define KEY_AFTER  1
#define KEY_BEFORE 2

.macro each_column step, key, middle0, bottom0, middle1, bottom1, middle2, bottom2, middle3, bottom3
    \step \key, 0, \middle0, \bottom0
    \step \key, 1, \middle1, \bottom1
    \step \key, 2, \middle2, \bottom2
    \step \key, 3, \middle3, \bottom3
.endm

.macro add_key wanted, middle, bottom
    .if \wanted
    xor.b @KEY+, TOP
    xor.b @KEY+, \middle
    xor.b @KEY+, \bottom
    .endif
.endm

.macro load_column key, column, middle, bottom
    mov.b @POINTER+, TOP
    mov.b @POINTER+, \middle
    mov.b @POINTER+, \bottom
    add_key \key, \middle, \bottom
    mov.b curupira_sbox(TOP), \column(sp)
.endm

.macro substitute_column column, middle, bottom
    mov.b \column(sp), TOP
    mov.b curupira_sbox(\middle), \middle
    mov.b curupira_sbox(\bottom), \bottom
.endm

.macro round_column key, column, middle, bottom
    substitute_column \column, \middle, \bottom
    add_key (\key == KEY_BEFORE), \middle, \bottom
    mov  TOP, MULTIPLE
    xor  \middle, MULTIPLE
    xor  \bottom, MULTIPLE
    mov.b curupira_times_2(MULTIPLE), MULTIPLE
    xor  MULTIPLE, TOP
    xor  MULTIPLE, \bottom
    mov.b curupira_times_2(MULTIPLE), MULTIPLE
    xor  MULTIPLE, \middle
    xor  MULTIPLE, \bottom
    add_key (\key == KEY_AFTER), \middle, \bottom
    mov.b curupira_sbox(TOP), \column(sp)
.endm

; With a key, this is the last round. Without, it undoes row 0's early substitution.
.macro store_column key, column, middle, bottom
    .if \key
    substitute_column \column, \middle, \bottom
    add_key 1, \middle, \bottom
    .else
    mov.b \column(sp), TOP
    mov.b curupira_sbox(TOP), TOP
    .endif
    mov.b TOP, 3 * \column(POINTER)
    mov.b \middle, 3 * \column + 1(POINTER)
    mov.b \bottom, 3 * \column + 2(POINTER)
.endm

; Decryption goes back through the round keys, but forwards through the bytes of each.
.macro keyed step, key, naming:vararg
    .if \key == KEY_BEFORE
    sub  #24, KEY
    .endif
    each_column \step, \key, \naming
.endm

.macro begin key, out
    save
    push \out
    sub  #4, sp
    each_column load_column, \key, STRAIGHT
.endm

.macro finish key
    mov  4(sp), POINTER
    keyed store_column, \key, STRAIGHT
    add  #6, sp
    restore_and_return
.endm

.macro transform key
    begin \key, r13
    mov  #5, PAIRS
    jmp  2f
1:  keyed round_column, \key, STRAIGHT
2:  keyed round_column, \key, CROSSED
    dec  PAIRS
    jnz  1b
    finish \key
.endm

function cipher_encrypt
    transform KEY_AFTER

function cipher_decrypt
    add  #120, KEY
    transform KEY_BEFORE

function cipher_sct
    mov  r12, POINTER
    begin NO_KEY, r12
    mov  #2, PAIRS
1:  each_column round_column, NO_KEY, CROSSED
    each_column round_column, NO_KEY, STRAIGHT
    dec  PAIRS
    jnz  1b
    finish NO_KEY
