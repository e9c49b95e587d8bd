; Ascon's permutation for the AVR.
;
; The registers hold three of the five words: x2 throughout, another that takes turns, and a spare
; bank for rotated copies and the S-box. So a round loads and stores six words, not ten.

X0 = 0                          ; each word's place in the state, which Z points to
X1 = 8
X2 = 16
X3 = 24
X4 = 32

zero     = 1                    ; as the ABI has it
resident = 2                    ; r2 to r9: x2
guest    = 10                   ; r10 to r17: x4 before the S-box, x0 after it
spare    = 18                   ; r18 to r25
constant = 26

LAST_CONSTANT = 0x4b
CONSTANT_STEP = 0x0f

.macro load bank, word
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    ldd   \bank + \i, Z + \word + \i
    .endr
.endm

.macro store word, bank
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    std   Z + \word + \i, \bank + \i
    .endr
.endm

; The S-box on byte i of every word. Complementing x1, x3 and x4 on the way turns each of the five
; terms (NOT a) AND b into one AND or OR.
.macro substitute i
    x0 = spare
    x1 = spare + 1
    x2 = resident + \i
    x3 = spare + 2
    x4 = guest + \i
    for_x0 = spare + 3
    for_x1 = spare + 4
    term   = spare + 5

    ldd   x0, Z + X0 + \i
    ldd   x1, Z + X1 + \i
    ldd   x3, Z + X3 + \i
    eor   x0, x4
    eor   x4, x3
    eor   x2, x1

    com   x1
    com   x3
    mov   for_x0, x1
    and   for_x0, x2
    mov   for_x1, x2
    or    for_x1, x3
    mov   term, x3
    and   term, x4
    eor   x2, term
    com   x4
    mov   term, x4
    and   term, x0
    eor   x3, term              ; alone of the five, x3 is left complemented
    mov   term, x0
    or    term, x1
    eor   x4, term
    eor   x1, for_x1
    eor   x0, for_x0

    eor   x1, x0
    eor   x0, x4
    com   x2
    eor   x3, x2                ; the two complements cancel
    std   Z + X1 + \i, x1
    std   Z + X3 + \i, x3
    std   Z + X4 + \i, x4
    mov   guest + \i, x0
.endm

.macro rotate_spare_right
    mov   r0, spare
    lsr   r0
    .irp i, 7, 6, 5, 4, 3, 2, 1, 0
    ror   spare + \i
    .endr
.endm

.macro rotate_spare_left
    lsl   spare
    .irp i, 1, 2, 3, 4, 5, 6, 7
    rol   spare + \i
    .endr
    adc   spare, zero
.endm

; Adds the word, rotated right by `count`, to `bank`. The spare copy has been rotated by `turned`
; bits so far. It takes the short way to within whole bytes of `count`, and those cost nothing.
.macro add_rotation bank, count
    ahead = (\count - turned) & 7
    .if ahead <= 3
        .rept ahead
        rotate_spare_right
        .endr
        turned = turned + ahead
    .else
        .rept 8 - ahead
        rotate_spare_left
        .endr
        turned = turned + ahead - 8
    .endif
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    eor   \bank + \i, spare + ((\i + (\count - turned) / 8) & 7)
    .endr
.endm

; The two counts come in the order that needs fewer shifts.
.macro diffuse bank, first, second
    .irp i, 0, 2, 4, 6
    movw  spare + \i, \bank + \i
    .endr
    turned = 0
    add_rotation \bank, \first
    add_rotation \bank, \second
.endm

; void ascon_permute(ascon_state state: r25:r24, uint8_t rounds: r22)
    .section .text.ascon_permute, "ax", @progbits
    .global ascon_permute
ascon_permute:
    .irp saved, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17
    push  \saved
    .endr
    movw  r30, r24
    ldi   constant, CONSTANT_STEP
    mul   constant, r22
    ldi   constant, LAST_CONSTANT - CONSTANT_STEP
    add   constant, r0
    clr   zero
    load  resident, X2
    load  guest, X4

.Lround:
    eor   resident, constant
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
    substitute \byte
    .endr
    diffuse resident, 1, 6
    diffuse guest, 19, 28
    store X0, guest
    load  guest, X1
    diffuse guest, 39, 61
    store X1, guest
    load  guest, X3
    diffuse guest, 17, 10
    store X3, guest
    load  guest, X4
    diffuse guest, 41, 7
    subi  constant, CONSTANT_STEP
    cpi   constant, LAST_CONSTANT
    brlo  .Ldone
    rjmp  .Lround

.Ldone:
    store X2, resident
    store X4, guest
    .irp saved, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2
    pop   \saved
    .endr
    ret
