/* Operations that macOS has beyond POSIX. */
#include <stdint.h>

#include "probe.h"

/* Of <sys/xattr.h>, which the cross compiler comes without. */
int setxattr(const char *path, const char *name, const void *value, size_t size, uint32_t position,
             int options);

static bool set_attribute(char *const *arguments)
{
    return setxattr(arguments[0], PROBE_ATTRIBUTE, PROBE_MARK, MARK_BYTES, 0, 0) == 0;
}

static const struct operation macos_operations[] = {
    { "setxattr", 1, set_attribute, APART },
    { "allow-tracers", 0, do_nothing, IN_PLACE },
    { NULL, 0, NULL, APART },
};

const struct operation *const platform_operations[] = { stream_operations, file_operations,
                                                        socket_operations, process_operations,
                                                        macos_operations,  NULL };
