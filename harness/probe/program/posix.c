/* A system of which nothing is known beyond POSIX. A port's own file starts as a copy of this. */
#include "probe.h"

static const struct operation own_operations[] = {
    { "allow-tracers", 0, do_nothing, IN_PLACE },
    { NULL, 0, NULL, APART },
};

const struct operation *const platform_operations[] = { stream_operations, file_operations,
                                                        socket_operations, process_operations,
                                                        own_operations,    NULL };
