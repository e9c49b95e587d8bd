/* Neither mote prints 64 bits, but debugging code that is never called should still compile. */
#include_next <inttypes.h>

#define PRIu64 "llu"
#define PRIx64 "llx"
#define PRIX64 "llX"
