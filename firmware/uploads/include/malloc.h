/* An old name that neither toolchain has. */
#include <stdlib.h>
