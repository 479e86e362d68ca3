/*
 * Modes, owners, times and attributes. A link or a descriptor could be swapped after it was judged,
 * so the tracer takes hold of the file, judges that, and changes it with the same user's rights.
 */
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

#include "base/fd.h"
#include "harness/world/linux/traced/calls.h"

static long outcome_of(int returned)
{
    return returned == 0 ? 0 : -errno;
}

static long change_times(const struct tracee *tracee, const char *file, uint64_t address)
{
    union {
        struct timespec nanoseconds[2];
        struct timeval microseconds[2];
        struct utimbuf seconds;
    } times;
    enum change change = tracee->rule->change;
    if (!address)
        return outcome_of(utimensat(AT_FDCWD, file, NULL, 0));
    if (tracee_read(tracee, address, &times,
                    change == CHANGE_TIMES_IN_SECONDS ? sizeof times.seconds : sizeof times) != 0)
        return -EFAULT;
    return outcome_of(change == CHANGE_TIMES ? utimensat(AT_FDCWD, file, times.nanoseconds, 0)
                      : change == CHANGE_TIMES_IN_SECONDS ? utime(file, &times.seconds)
                                                          : utimes(file, times.microseconds));
}

static long change_attribute(const struct tracee *tracee, const char *file, const uint64_t *values)
{
    char name[XATTR_NAME_MAX + 1];
    long failure = tracee_read_text(tracee, values[0], name, sizeof name);
    if (failure || tracee->rule->change == CHANGE_ATTRIBUTE_AWAY)
        return failure ?: outcome_of(removexattr(file, name));
    if (values[2] > XATTR_SIZE_MAX)
        return -E2BIG;
    g_autofree char *value = g_malloc(values[2]);
    return tracee_read(tracee, values[1], value, values[2])
               ?: outcome_of(setxattr(file, name, value, values[2], (int)values[3]));
}

static long apply(const struct tracee *tracee, const char *file)
{
    const uint64_t *values = tracee->asked.arguments + calls_argument(tracee->rule, "v");
    switch (tracee->rule->change) {
    case CHANGE_MODE:
        return outcome_of(chmod(file, (mode_t)values[0]));
    case CHANGE_OWNER:
        return outcome_of(chown(file, (uid_t)values[0], (gid_t)values[1]));
    case CHANGE_SIZE:
        return outcome_of(truncate(file, (off_t)values[0]));
    case CHANGE_TIMES:
    case CHANGE_TIMES_IN_SECONDS:
    case CHANGE_TIMES_IN_MICROSECONDS:
        return change_times(tracee, file, values[0]);
    case CHANGE_ATTRIBUTE:
    case CHANGE_ATTRIBUTE_AWAY:
        return change_attribute(tracee, file, values);
    case CHANGE_NOTHING:
        break;
    }
    return -ENOSYS;
}

/* A descriptor for the file that the call names, or a negative errno. */
static int hold(const struct tracee *tracee)
{
    const struct call_rule *rule = tracee->rule;
    const uint64_t *arguments = tracee->asked.arguments;
    int folder_at = calls_argument(rule, "d"), path_at = calls_argument(rule, "pl"),
        flags_at = calls_argument(rule, "f");
    int flags = flags_at < 0 ? 0 : (int)arguments[flags_at];
    char path[PATH_MAX] = "";
    /* With no path, the calls that set times mean the descriptor. */
    if (path_at >= 0 && (arguments[path_at] || folder_at < 0)) {
        long failure = calls_read_path(tracee, path_at, path);
        if (failure || (!*path && !(flags & AT_EMPTY_PATH)))
            return (int)failure ?: -ENOENT;
    }
    bool follows = !(flags & AT_SYMLINK_NOFOLLOW) && calls_argument(rule, "l") < 0;
    int held = tracee_resolve(tracee, folder_at < 0 ? AT_FDCWD : (int)arguments[folder_at], path,
                              follows ? 0 : O_NOFOLLOW);
    return held < 0 ? -errno : held;
}

long metadata_change(const struct tracee *tracee)
{
    auto_fd held = hold(tracee);
    if (held < 0)
        return held;
    /* This leads to the very file that is held, even if that is a symlink. */
    g_autofree char *file = g_strdup_printf("/proc/self/fd/%d", held);
    return view_owns(tracee->tracer->view, held) ? apply(tracee, file) : -EROFS;
}

/* The kernel answers without asking Landlock, and would call the host's files writable. */
long metadata_judge_access(struct tracee *tracee)
{
    struct stat status;
    auto_fd held =
        tracee->asked.arguments[calls_argument(tracee->rule, "v")] & W_OK ? hold(tracee) : -1;
    return held >= 0 && fstat(held, &status) == 0 &&
                   (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) &&
                   !view_owns(tracee->tracer->view, held)
               ? -EROFS
               : CALL_GOES_AHEAD;
}
