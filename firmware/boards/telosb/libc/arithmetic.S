; What the compiler calls for arithmetic that the CPU lacks, as the MSP430 EABI names it.
; No interrupt handler multiplies, so the multiplier needs no guard.
#include "../registers.h"

.macro function name
    .section .text.\name, "ax"
    .global \name
\name:
.endm

; r12 = r12 * r13
function __mspabi_mpyi_hw
    mov  r12, &MPY
    mov  r13, &OP2
    mov  &RESLO, r12
    ret

; r13:r12 = r13:r12 * r15:r14
function __mspabi_mpyl_hw
    mov  r12, &MPY
    mov  r14, &OP2
    mov  r12, &MAC
    mov  &RESLO, r12
    mov  &RESHI, &RESLO
    mov  r15, &OP2
    mov  r13, &MAC
    mov  r14, &OP2
    mov  &RESLO, r13
    ret

; r13:r12 = r13:r12 / r15:r14, and the remainder in r15:r14
function __mspabi_divul
    push r10
    push r9
    clr  r10
    clr  r11
    mov  #32, r9
1:  rla  r12
    rlc  r13
    rlc  r10
    rlc  r11
    jc   2f
    cmp  r15, r11
    jlo  3f
    jne  2f
    cmp  r14, r10
    jlo  3f
2:  sub  r14, r10
    subc r15, r11
    bis  #1, r12
3:  dec  r9
    jnz  1b
    mov  r10, r14
    mov  r11, r15
    pop  r9
    pop  r10
    ret

; r13:r12 shifted by r14
function __mspabi_slll
    tst.b r14
    jz   2f
1:  rla  r12
    rlc  r13
    dec.b r14
    jnz  1b
2:  ret

function __mspabi_srll
    tst.b r14
    jz   2f
1:  clrc
    rrc  r13
    rrc  r12
    dec.b r14
    jnz  1b
2:  ret
