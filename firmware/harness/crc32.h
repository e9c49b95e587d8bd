#ifndef CRC32_H
#define CRC32_H

#include <stddef.h>
#include <stdint.h>

/* zlib's CRC-32. Start from 0, and pass the result back in to continue. */
uint32_t crc32(uint32_t crc, const void *data, size_t size);

#endif
