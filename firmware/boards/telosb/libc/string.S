; In assembly, as avr-libc's are, so that neither mote is favoured by its library.

    .section .text.memcpy, "ax"
    .global memcpy
memcpy:
    mov   r12, r15
    add   r13, r14              ; the end of the source
    jmp   2f
1:  mov.b @r13, 0(r15)
    inc   r13
    inc   r15
2:  cmp   r13, r14
    jne   1b
    ret

    .section .text.memset, "ax"
    .global memset
memset:
    add   r12, r14
    jmp   2f
1:  dec   r14
    mov.b r13, 0(r14)
2:  cmp   r12, r14
    jne   1b
    ret
