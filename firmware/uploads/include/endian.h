/* As on Linux, where code such as Keccak's looks for it whenever the compiler claims to be GNU's.
 */
#ifndef UPLOADS_ENDIAN_H
#define UPLOADS_ENDIAN_H

#define __LITTLE_ENDIAN __ORDER_LITTLE_ENDIAN__
#define __BIG_ENDIAN    __ORDER_BIG_ENDIAN__
#define __BYTE_ORDER    __BYTE_ORDER__

#endif
