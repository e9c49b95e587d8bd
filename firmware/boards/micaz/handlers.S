; The stopwatch's overflow handler is in assembly so that its cost is known and can be taken out:
; 4 cycles to enter, 3 for the vector's jump, and the 24 below.
#include <avr/io.h>

    .text
    .global TIMER1_OVF_vect
TIMER1_OVF_vect:
    push r24
    in   r24, _SFR_IO_ADDR(SREG)
    push r24
    lds  r24, stopwatch_overflows
    subi r24, lo8(-1)
    sts  stopwatch_overflows, r24
    lds  r24, stopwatch_overflows + 1
    sbci r24, hi8(-1)
    sts  stopwatch_overflows + 1, r24
    pop  r24
    out  _SFR_IO_ADDR(SREG), r24
    pop  r24
    reti
