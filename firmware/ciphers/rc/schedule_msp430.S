; The key schedule of RC5 and RC6 for the MSP430. schedule.c says the same in C.
#include "msp430.inc"

#define A          r4, r5
#define B_LOW      r6
#define B          B_LOW, r7
#define ENTRY      r8
#define END        r9
#define PASSES     r10
#define KEY_OFFSET r11
#define KEY_WORD   r13
#define BITS       r14

function cipher_setup
    save
    mov  r12, ENTRY
    mov  r12, END
    add  #CIPHER_SCHEDULE_BYTES, END
    sub  #16, sp
    mov  sp, r12
    mov  #16, r14
    call #memcpy

    move_word #0x5163, #0xb7e1, A
1:  store_registers ENTRY, A
    add_word #0x79b9, #0x9e37, A
    add  #4, ENTRY
    cmp  END, ENTRY
    jne  1b

    each clr, A, B, KEY_OFFSET
    mov  #3, PASSES
2:  sub  #CIPHER_SCHEDULE_BYTES, ENTRY
3:  add_word B, A
    add_word @ENTRY, 2(ENTRY), A
    rotate_by_constant 3, A
    store_registers ENTRY, A
    add  #4, ENTRY

    mov  sp, KEY_WORD
    add  KEY_OFFSET, KEY_WORD
    add_word A, B
    mov  B_LOW, BITS
    add_word @KEY_WORD, 2(KEY_WORD), B
    rotate_left BITS, B
    store_registers KEY_WORD, B
    add  #4, KEY_OFFSET
    and  #15, KEY_OFFSET

    cmp  END, ENTRY
    jne  3b
    dec  PASSES
    jnz  2b
    add  #16, sp
    restore_and_return
