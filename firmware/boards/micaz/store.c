/* The store is the ATmega128's EEPROM. */
#include <avr/eeprom.h>

#include "board.h"

void board_store_erase(void)
{
    for (uint16_t offset = 0; offset < BOARD_STORE_BYTES; offset++) {
        eeprom_update_byte((uint8_t *)offset, 0xff);
    }
    eeprom_busy_wait();
}

void board_store_write(uint16_t offset, const void *data, uint16_t size)
{
    eeprom_write_block(data, (void *)offset, size);
    eeprom_busy_wait(); /* a write under way would keep the oscillator on during sleep */
}

void board_store_read(uint16_t offset, void *data, uint16_t size)
{
    eeprom_read_block(data, (const void *)offset, size);
}
