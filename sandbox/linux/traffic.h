/* What the kernel has counted in the caller's network namespace. Needs only libc. */
#pragma once

#include <stdbool.h>

/* Whether a connection or datagram has found no route or no listener. False if it cannot tell. */
bool traffic_has_failed(void);
