/*
 * The world's terminals lie in /dev/pts among the user's, and Landlock could only open that folder
 * whole. So it stays closed. A thread that holds a terminal's master gets the other side from the
 * tracer, through a socket that it is made to open for the purpose.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "base/fd.h"
#include "base/file.h"
#include "harness/world/linux/traced/calls.h"

enum {
    RED_ZONE_BYTES = 128,
    FD_INFO_MAX_BYTES = 1024,
    /* Places in errand_fds. */
    SOCKET = 0,
    RECEIVED = 1,
};

/* What the errand's calls need. The part that they write to is laid below the thread's stack. */
struct parcel {
    struct sockaddr_un address;
    struct msghdr message;
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control;
};

static uint64_t parcel_address(const struct tracee *tracee)
{
    return (tracee->stack - RED_ZONE_BYTES - sizeof(struct parcel)) & ~(uint64_t)15;
}

/* Its name is one that no judged call can give to a socket. */
static struct parcel parcel_for(const struct tracee *tracee, void *control)
{
    struct parcel parcel = { .address.sun_family = AF_UNIX };
    g_snprintf(parcel.address.sun_path + 1, sizeof parcel.address.sun_path - 1, "%08x-%d",
               tracee->tracer->address, tracee->id);
    parcel.message.msg_control = control;
    parcel.message.msg_controllen = sizeof parcel.control;
    return parcel;
}

static bool holds_master(const struct tracee *tracee, const char *path)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fdinfo", tracee->id);
    g_autofree char *line = g_strdup_printf("\ntty-index:\t%s\n", path + strlen("/dev/pts/"));
    g_autoptr(GPtrArray) names = file_list(folder, NULL);
    for (size_t i = 0; names && i < names->len; i++) {
        g_autofree char *file = g_build_filename(folder, names->pdata[i], NULL);
        g_autoptr(GString) text = file_read_bounded(file, FD_INFO_MAX_BYTES, NULL);
        if (text && strstr(text->str, line))
            return true;
    }
    return false;
}

static int asked_flags(const struct tracee *tracee)
{
    return (int)tracee->asked.arguments[calls_argument(tracee->rule, "v")];
}

/* Asked twice, since a number that is not held open could pass to one of the user's terminals. */
static long send_terminal(const struct tracee *tracee)
{
    char path[PATH_MAX];
    if (calls_read_path(tracee, calls_argument(tracee->rule, "p"), path) != 0 ||
        !g_regex_match_simple("\\A/dev/pts/\\d+\\z", path, G_REGEX_RAW, 0) ||
        !holds_master(tracee, path))
        return -EACCES;
    auto_fd terminal = open(path, O_RDWR | O_NOCTTY | (asked_flags(tracee) & O_NONBLOCK));
    if (terminal < 0 || !holds_master(tracee, path))
        return terminal < 0 ? -errno : -EACCES;

    struct parcel parcel = parcel_for(tracee, NULL);
    parcel.control.header = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
    memcpy(CMSG_DATA(&parcel.control.header), &terminal, sizeof(int));
    parcel.message.msg_control = &parcel.control;
    parcel.message.msg_name = &parcel.address;
    parcel.message.msg_namelen = sizeof parcel.address;
    auto_fd sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return sendmsg(sender, &parcel.message, MSG_DONTWAIT) < 0 ? -errno : 0;
}

static void go_on(struct tracee *tracee, errand_step *step, long number, uint64_t second,
                  uint64_t third)
{
    tracee->errand = step;
    tracee_repeat(tracee, &(struct call){ number, { tracee->errand_fds[SOCKET], second, third } });
}

static void after_close(struct tracee *tracee, long result G_GNUC_UNUSED)
{
    tracee_finish(tracee, tracee->errand_fds[RECEIVED]);
}

static void after_receiving(struct tracee *tracee, long result)
{
    struct parcel parcel;
    tracee->errand_fds[RECEIVED] = result < 0 ? (int)result : -EMFILE;
    if (result >= 0 && tracee_read(tracee, parcel_address(tracee), &parcel, sizeof parcel) == 0 &&
        parcel.control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&tracee->errand_fds[RECEIVED], CMSG_DATA(&parcel.control.header), sizeof(int));
    go_on(tracee, after_close, SYS_close, 0, 0);
}

static void after_binding(struct tracee *tracee, long result)
{
    long failure = result ?: send_terminal(tracee);
    if (failure)
        after_receiving(tracee, MIN(failure, -1));
    else
        go_on(tracee, after_receiving, SYS_recvmsg,
              parcel_address(tracee) + offsetof(struct parcel, message),
              MSG_DONTWAIT | (asked_flags(tracee) & O_CLOEXEC ? MSG_CMSG_CLOEXEC : 0));
}

static void after_socket(struct tracee *tracee, long result)
{
    tracee->errand_fds[SOCKET] = (int)result;
    if (result < 0)
        tracee_finish(tracee, result);
    else
        go_on(tracee, after_binding, SYS_bind, tracee->slot, sizeof(struct sockaddr_un));
}

long terminals_open(struct tracee *tracee, const char *path)
{
    if (!holds_master(tracee, path))
        return CALL_GOES_AHEAD;
    uint64_t address = parcel_address(tracee);
    const struct parcel parcel =
        parcel_for(tracee, (void *)(uintptr_t)(address + offsetof(struct parcel, control)));
    tracee->made = (struct call){ SYS_socket, { AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC } };
    tracee->errand = after_socket;
    tracee_freeze(tracee, &parcel.address, sizeof parcel.address);
    return tracee_write(tracee, address, &parcel, sizeof parcel) ?: CALL_GOES_AHEAD;
}
