#include "cbc_mac.h"

void cbc_mac_add(struct cbc_mac *mac, const cipher_schedule *cipher, const uint8_t *data,
                 size_t size)
{
    while (size) {
        uint8_t *free = mac->chain + mac->pending_bytes;
        uint8_t room = BLOCK - mac->pending_bytes, piece = size < room ? size : room;
        xor_bytes(free, free, data, piece);
        data += piece, size -= piece, mac->pending_bytes += piece;
        if (piece == room) {
            cbc_mac_pad(mac, cipher);
        }
    }
}
