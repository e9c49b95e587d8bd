/* The host is never detached, so its store is always blank. */
#include <string.h>

#include "board.h"

bool board_on_usb(void)
{
    return true;
}

void board_link(bool on)
{
    (void)on;
}

void board_store_erase(void) {}

void board_store_write(uint16_t offset, const void *data, uint16_t size)
{
    (void)offset, (void)data, (void)size;
}

void board_store_read(uint16_t offset, void *data, uint16_t size)
{
    (void)offset;
    memset(data, 0xff, size);
}
