; AES-128 for the MSP430, by tables of words. Its time does not depend on the data.
; A round pushes the state, which is the cheapest way to split it into bytes, and sums the next
; one in eight registers.
#include "../msp430.inc"

#define COLUMN_0 r4, r5
#define COLUMN_1 r6, r7
#define COLUMN_2 r8, r9
#define COLUMN_3 r10, r11
#define STATE    COLUMN_0, COLUMN_1, COLUMN_2, COLUMN_3
#define KEY      r12
#define BYTE     r13
#define POINTER  r14
#define ROUNDS   r15

; Where each byte of the state comes from, in ShiftRows and in its inverse.
#define SHIFTED   0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2, 7, 12, 1, 6, 11
#define UNSHIFTED 0, 13, 10, 7, 4, 1, 14, 11, 8, 5, 2, 15, 12, 9, 6, 3

.macro each_word instruction, source
    .irp word, STATE
    \instruction \source, \word
    .endr
.endm

.macro push_state
    each push, r11, r10, r9, r8, r7, r6, r5, r4
.endm

; Adds what BYTE, in `row`, gives to its column.
.macro spread tables, row, upper, lower, instruction=xor
    rla  BYTE
    \instruction \tables + 512 * (2 * (\row % 2) + \row / 2)(BYTE), \upper
    \instruction \tables + 512 * (2 * (\row % 2) + 1 - \row / 2)(BYTE), \lower
.endm

.macro scatter_byte row, column:vararg
    mov.b @POINTER+, BYTE
    spread aes_mix_words, \row, \column
.endm

; Takes the next column of the pushed state to the four columns that ShiftRows sends its rows to.
.macro scatter upper0, lower0, upper1, lower1, upper2, lower2, upper3, lower3
    scatter_byte 0, \upper0, \lower0
    scatter_byte 1, \upper1, \lower1
    scatter_byte 2, \upper2, \lower2
    scatter_byte 3, \upper3, \lower3
.endm

.macro round key
    push_state
    mov  sp, POINTER
    each_word mov, \key
    scatter COLUMN_0, COLUMN_3, COLUMN_2, COLUMN_1
    scatter COLUMN_1, COLUMN_0, COLUMN_3, COLUMN_2
    scatter COLUMN_2, COLUMN_1, COLUMN_0, COLUMN_3
    scatter COLUMN_3, COLUMN_2, COLUMN_1, COLUMN_0
    mov  POINTER, sp
.endm

.macro gather_byte i, row, column:vararg
    mov.b \i(sp), BYTE
    mov.b aes_inverse_sbox(BYTE), BYTE
    xor.b @KEY+, BYTE
    spread aes_unmix_words, \row, \column
.endm

; Makes a column from four bytes of the pushed state.
.macro gather upper, lower, i0, i1, i2, i3
    gather_byte \i0, 0, \upper, \lower, mov
    gather_byte \i1, 1, \upper, \lower
    gather_byte \i2, 2, \upper, \lower
    gather_byte \i3, 3, \upper, \lower
.endm

; Writes the images of the listed bytes of the pushed state to POINTER, with or without a key.
.macro substitute_to_memory box, keyed, offset, low, high, rest:vararg
    mov.b \high(sp), BYTE
    mov.b \box(BYTE), r4
    swpb r4
    mov.b \low(sp), BYTE
    mov.b \box(BYTE), BYTE
    bis  BYTE, r4
    .if \keyed
    xor  @KEY+, r4
    .endif
    mov  r4, \offset(POINTER)
    .ifnb \rest
    substitute_to_memory \box, \keyed, 2 + \offset, \rest
    .endif
.endm

; Leaves the address of the output on the stack, under that of `middle` if there is one.
.macro begin tapped
    save
    push r13
    .if \tapped
    push r15
    .endif
    each_word mov, @r14+
    each_word xor, @KEY+
    mov  #9, ROUNDS
.endm

.macro last_round box, order:vararg
    pop  POINTER
    push_state
    substitute_to_memory \box, 1, 0, \order
    add  #16, sp
    restore_and_return
.endm

.macro encrypt tapped
    begin \tapped
1:  round @KEY+
    .if \tapped
    cmp  #5, ROUNDS
    jne  2f
    pop  POINTER
    store_registers POINTER, STATE
2:
    .endif
    dec  ROUNDS
    jnz  1b
    last_round aes_sbox, SHIFTED
.endm

.macro decrypt tapped
    add  #160, KEY
    begin \tapped
1:  sub  #32, KEY
    push_state
    .if \tapped
    cmp  #5, ROUNDS
    jne  2f
    mov  16(sp), POINTER
    substitute_to_memory aes_inverse_sbox, 0, 0, UNSHIFTED
2:
    .endif
    gather COLUMN_0, 0, 13, 10, 7
    gather COLUMN_1, 4, 1, 14, 11
    gather COLUMN_2, 8, 5, 2, 15
    gather COLUMN_3, 12, 9, 6, 3
    add  #16, sp
    dec  ROUNDS
    jnz  1b
    .if \tapped
    incd sp
    .endif
    sub  #32, KEY
    last_round aes_inverse_sbox, UNSHIFTED
.endm

function cipher_encrypt
    encrypt 0

function cipher_decrypt
    decrypt 0

function cipher_encrypt_tapped
    encrypt 1

function cipher_decrypt_tapped
    decrypt 1

function cipher_sct
    save
    mov  r12, POINTER
    each_word mov, @POINTER+
    mov  #4, ROUNDS
1:  round #0
    dec  ROUNDS
    jnz  1b
    mov  r12, POINTER
    store_registers POINTER, STATE
    restore_and_return
