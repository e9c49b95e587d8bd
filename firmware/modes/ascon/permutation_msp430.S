; Ascon's permutation for the MSP430, on 16-bit limbs. The state stays in memory.

#define state    r12
#define constant r13

/* The S-box takes one limb of each word. */
#define x0   r4
#define x1   r5
#define x2   r6
#define x3   r7
#define x4   r8
#define term r9
#define held r10

/* The linear layer takes one word, and a copy to rotate. Limb 0 is the least significant. */
#define sum0  r4
#define sum1  r5
#define sum2  r6
#define sum3  r7
#define copy0 r8
#define copy1 r9
#define copy2 r10
#define copy3 r11

X0 = 0                          ; each word's place in the state
X1 = 8
X2 = 16
X3 = 24
X4 = 32

LAST_CONSTANT = 0x4b
CONSTANT_STEP = 0x0f

; to ^= (NOT a) AND b
.macro chi to, a, b
    mov   \b, term
    bic   \a, term
    xor   term, \to
.endm

.macro substitute at
    mov   X0 + \at(state), x0
    mov   X1 + \at(state), x1
    mov   X2 + \at(state), x2
    mov   X3 + \at(state), x3
    mov   X4 + \at(state), x4
    .if \at == 0
    xor   constant, x2
    .endif
    xor   x4, x0
    xor   x3, x4
    xor   x1, x2

    ; In this order, a limb that has been updated differs only in bits that the AND then drops.
    ; That fails for the last step, so its term is made first.
    mov   x0, held
    bic   x4, held
    chi   x0, x1, x2
    chi   x2, x3, x4
    chi   x4, x0, x1
    chi   x1, x2, x3
    xor   held, x3

    xor   x0, x1
    xor   x4, x0
    xor   x2, x3
    inv   x2
    mov   x0, X0 + \at(state)
    mov   x1, X1 + \at(state)
    mov   x2, X2 + \at(state)
    mov   x3, X3 + \at(state)
    mov   x4, X4 + \at(state)
.endm

.macro right bits
    .rept \bits
    bit   #1, copy0             ; sets the carry to that bit
    rrc   copy3
    rrc   copy2
    rrc   copy1
    rrc   copy0
    .endr
.endm

.macro left bits
    .rept \bits
    rla   copy0
    rlc   copy1
    rlc   copy2
    rlc   copy3
    adc   copy0
    .endr
.endm

; Replaces the low byte of `to` with that of `from`.
.macro take_low_byte to, from
    mov   \to, r14
    xor.b \from, r14
    xor   r14, \to
.endm

; As `right 8`, in under half the time.
.macro right_a_byte
    mov   copy0, r15
    take_low_byte copy0, copy1
    take_low_byte copy1, copy2
    take_low_byte copy2, copy3
    take_low_byte copy3, r15
    swpb  copy0
    swpb  copy1
    swpb  copy2
    swpb  copy3
.endm

; Rotation by whole limbs is only a matter of which register is named first.
.macro add_limbs a, b, c, d
    xor   \a, sum0
    xor   \b, sum1
    xor   \c, sum2
    xor   \d, sum3
.endm

.macro load word
    mov   \word(state), sum0
    mov   \word + 2(state), sum1
    mov   \word + 4(state), sum2
    mov   \word + 6(state), sum3
    mov   sum0, copy0
    mov   sum1, copy1
    mov   sum2, copy2
    mov   sum3, copy3
.endm

.macro store word
    mov   sum0, \word(state)
    mov   sum1, \word + 2(state)
    mov   sum2, \word + 4(state)
    mov   sum3, \word + 6(state)
.endm

; void ascon_permute(ascon_state state: r12, uint8_t rounds: r13)
    .section .text.ascon_permute, "ax"
    .global ascon_permute
ascon_permute:
    .irp saved, r4, r5, r6, r7, r8, r9, r10
    push  \saved
    .endr
    mov.b r13, r14
    mov   r14, constant
    .rept 4
    rla   constant
    .endr
    sub   r14, constant         ; CONSTANT_STEP times the rounds
    add   #LAST_CONSTANT - CONSTANT_STEP, constant

.Lround:
    substitute 0
    substitute 2
    substitute 4
    substitute 6

    ; Each comment gives a rotation to the right: the limbs named, and the bits turned so far.
    load  X0
    right 3
    add_limbs copy1, copy2, copy3, copy0    ; 19 = 16 + 3
    right 1
    right_a_byte
    add_limbs copy1, copy2, copy3, copy0    ; 28 = 16 + 12
    store X0

    load  X1
    right_a_byte
    left  1
    add_limbs copy2, copy3, copy0, copy1    ; 39 = 32 + 7
    right_a_byte
    left  2
    add_limbs copy3, copy0, copy1, copy2    ; 61 = 48 + 13
    store X1

    load  X2
    right 1
    add_limbs copy0, copy1, copy2, copy3    ; 1
    right 5
    add_limbs copy0, copy1, copy2, copy3    ; 6
    store X2

    load  X3
    right 1
    add_limbs copy1, copy2, copy3, copy0    ; 17 = 16 + 1
    right 1
    right_a_byte
    add_limbs copy0, copy1, copy2, copy3    ; 10
    store X3

    load  X4
    right_a_byte
    left  1
    add_limbs copy0, copy1, copy2, copy3    ; 7
    right 2
    add_limbs copy2, copy3, copy0, copy1    ; 41 = 32 + 9
    store X4

    sub   #CONSTANT_STEP, constant
    cmp   #LAST_CONSTANT, constant
    jlo   .Ldone
    br    #.Lround

.Ldone:
    .irp saved, r10, r9, r8, r7, r6, r5, r4
    pop   \saved
    .endr
    ret
