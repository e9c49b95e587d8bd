/* An old name that neither toolchain has. */
#include <string.h>
