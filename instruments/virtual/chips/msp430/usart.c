#include <math.h>

#include "f1611.h"

enum { SOFTWARE_RESET = 0x01, EIGHT_BITS = 0x10, TWO_STOP_BITS = 0x20 }; /* U1CTL */
enum { TRANSMITTER_EMPTY = 0x01, FROM_SMCLK = 0x20 };                    /* U1TCTL */
enum { RECEIVE_ERROR = 0x01, OVERRUN = 0x20 };                           /* U1RCTL */
enum { TX_PIN = 0x40, RX_PIN = 0x80, BITS_PER_BYTE = 10 };

double usart_clocks_per_bit(const struct f1611 *mcu)
{
    const uint8_t *memory = mcu->memory;
    int divisor = memory[U1BR1] << 8 | memory[U1BR0];
    bool working = (memory[U1CTL] & ~TWO_STOP_BITS) == EIGHT_BITS &&
                   (memory[U1TCTL] & FROM_SMCLK) && divisor >= 3;
    return working ? divisor + __builtin_popcount(memory[U1MCTL]) / 8.0 : INFINITY;
}

static void shift_next_byte(struct f1611 *mcu)
{
    uint8_t *memory = mcu->memory;
    if (mcu->chip.sending || (memory[IFG2] & UART_TX) || !(memory[ME2] & UART_TX)) {
        return;
    }
    mcu->uart.shifting = memory[U1TXBUF];
    mcu->uart.clocks_left = BITS_PER_BYTE * usart_clocks_per_bit(mcu);
    mcu->chip.sending = true;
    memory[IFG2] |= UART_TX;
}

void usart_advance(struct f1611 *mcu, uint64_t clocks)
{
    if (mcu->chip.sending && (mcu->uart.clocks_left -= clocks) <= 0) {
        mcu->chip.sending = false;
        if (mcu->memory[P3SEL] & TX_PIN) {
            mcu->chip.sent = mcu->uart.shifting;
        }
        shift_next_byte(mcu);
    }
}

void usart_write(struct f1611 *mcu, uint16_t address, uint8_t value)
{
    uint8_t *memory = mcu->memory;
    memory[address] = value;
    if (memory[U1CTL] & SOFTWARE_RESET) {
        memory[IE2] &= ~(UART_RX | UART_TX);
        memory[IFG2] = (memory[IFG2] & ~UART_RX) | UART_TX;
        mcu->chip.sending = false;
    } else if (address == U1TXBUF) {
        memory[IFG2] &= ~UART_TX;
        shift_next_byte(mcu);
    }
}

uint8_t usart_read(struct f1611 *mcu, uint16_t address)
{
    uint8_t *memory = mcu->memory;
    if (address == U1RXBUF) {
        memory[IFG2] &= ~UART_RX;
        memory[U1RCTL] &= ~(RECEIVE_ERROR | OVERRUN);
    } else if (address == U1TCTL) {
        return (memory[U1TCTL] & ~TRANSMITTER_EMPTY) | !mcu->chip.sending;
    }
    return memory[address];
}

void chip_receive(struct chip *chip, uint8_t byte)
{
    struct f1611 *mcu = (struct f1611 *)chip;
    uint8_t *memory = mcu->memory;
    bool has_clock = !(mcu->cpu.r[SR] & SR_SCG1);
    if (has_clock && (memory[ME2] & UART_RX) && (memory[P3SEL] & RX_PIN)) {
        if (memory[IFG2] & UART_RX) {
            memory[U1RCTL] |= RECEIVE_ERROR | OVERRUN;
        }
        memory[U1RXBUF] = byte;
        memory[IFG2] |= UART_RX;
    }
}
