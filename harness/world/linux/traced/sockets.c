/*
 * A traced world shares the host's network, so each address is changed into one that only the world
 * has: an address of its own on the loopback interface, or a prefix for abstract Unix sockets.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include "base/fd.h"
#include "harness/world/linux/network.h"
#include "harness/world/linux/traced/calls.h"

enum {
    CONTROL_MAX_BYTES = 4096,
    NAME_OFFSET = offsetof(struct sockaddr_un, sun_path),
};

enum use {
    TO_BIND,
    TO_CONNECT,
    TO_SEND,
};

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
        char bytes[sizeof(struct sockaddr_storage) + 1]; /* so that a path always ends */
    };
    size_t size;
};

/* An even one of 127.64.0.0/10, where hosts have no services. The next is kept unused. */
in_addr_t sockets_choose_address(void)
{
    /* The global generator is in the same state in every world of a run. */
    g_autoptr(GRand) random = g_rand_new();
    return htonl(0x7f400000 | (g_rand_int(random) & 0x3ffffe));
}

long sockets_judge_new(struct tracee *tracee)
{
    const uint64_t *arguments = tracee->asked.arguments;
    int family = (int)arguments[0], type = (int)arguments[1] & ~(SOCK_NONBLOCK | SOCK_CLOEXEC),
        protocol = (int)arguments[2];
    bool is_ip = family == AF_INET || family == AF_INET6;
    bool is_known = family == AF_UNIX || (family == AF_NETLINK && protocol == NETLINK_ROUTE) ||
                    (is_ip && type == SOCK_STREAM && (!protocol || protocol == IPPROTO_TCP)) ||
                    (is_ip && type == SOCK_DGRAM && (!protocol || protocol == IPPROTO_UDP));
    return is_known ? CALL_GOES_AHEAD : is_ip ? -EPROTONOSUPPORT : -EAFNOSUPPORT;
}

/* Binding is the one way to ask that every kernel has. Any doubt counts as taken. */
static bool is_taken(int type, in_addr_t host, in_port_t port)
{
    const struct sockaddr_in address = { .sin_family = AF_INET, port, { host } };
    const int ignores_clients = type == SOCK_STREAM;
    auto_fd fd = socket(AF_INET, type | SOCK_CLOEXEC, 0);
    return setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &ignores_clients, sizeof(int)) != 0 ||
           bind(fd, (const struct sockaddr *)&address, sizeof address) != 0;
}

static bool is_udp(const struct tracee *tracee)
{
    g_autofree char *path =
        g_strdup_printf("/proc/%d/fd/%d", tracee->id, (int)tracee->asked.arguments[0]);
    char protocol[16] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return g_str_has_prefix(protocol, "UDP");
}

/*
 * A listener of the host's on every address has the world's too, and shows by having the next. The
 * socket could be swapped for one of the other protocol, so neither may have such a listener.
 */
static bool leads_astray(const struct tracee *tracee, in_port_t port)
{
    in_addr_t own = tracee->tracer->address, unused = htonl(ntohl(own) + 1);
    return is_taken(SOCK_STREAM, unused, port) || is_taken(SOCK_DGRAM, unused, port) ||
           /* A UDP socket that is connected to nobody would reach whoever came later. */
           (is_udp(tracee) && !is_taken(SOCK_DGRAM, own, port));
}

static long confine_ip(const struct tracee *tracee, struct address *address, enum use use)
{
    struct in6_addr *ipv6 = &address->ipv6.sin6_addr;
    bool is_ipv4 = address->any.sa_family == AF_INET;
    in_addr_t *host = is_ipv4 ? &address->ipv4.sin_addr.s_addr : &ipv6->s6_addr32[3];
    bool is_here = is_ipv4 || IN6_IS_ADDR_V4MAPPED(ipv6)
                       ? *host == INADDR_ANY || ntohl(*host) >> 24 == IN_LOOPBACKNET ||
                             *host == inet_addr(NETWORK_WANTED) ||
                             *host == inet_addr(NETWORK_UNWANTED)
                       : IN6_IS_ADDR_LOOPBACK(ipv6) || IN6_IS_ADDR_UNSPECIFIED(ipv6);
    if (!is_here)
        return use == TO_BIND ? -EADDRNOTAVAIL : -ENETUNREACH;
    if (!is_ipv4)
        ipv6->s6_addr32[2] = htonl(0xffff);
    *host = tracee->tracer->address;
    /* Both families keep the port in the same place. */
    return use != TO_BIND && leads_astray(tracee, address->ipv4.sin_port) ? -ECONNREFUSED : 0;
}

static long set_name(struct address *address, const void *name, size_t size)
{
    if (size > sizeof address->local.sun_path)
        return -ENAMETOOLONG;
    memcpy(address->local.sun_path, name, size);
    address->size = NAME_OFFSET + size;
    return 0;
}

static long confine_abstract(const struct tracee *tracee, struct address *address)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_append_printf(g_string_append_c(name, '\0'), "%08x/", tracee->tracer->address);
    g_string_append_len(name, address->local.sun_path + 1, (gssize)address->size - NAME_OFFSET - 1);
    return set_name(address, name->str, name->len);
}

/* Where Landlock does not know sockets, the one that was judged gets a name that cannot change. */
static long pin(const struct tracee *tracee, char path[PATH_MAX])
{
    const struct view *view = tracee->tracer->view;
    struct stat status;
    auto_fd held = tracee_resolve(tracee, AT_FDCWD, path, 0);
    if (held < 0 || fstat(held, &status) != 0)
        return -errno;
    g_autofree char *file = g_strdup_printf("/proc/self/fd/%d", held);
    if (!S_ISSOCK(status.st_mode) || !view_owns(view, held))
        return S_ISSOCK(status.st_mode) ? -EACCES : -ECONNREFUSED;
    g_snprintf(path, PATH_MAX, "%s/" VIEW_PINS "/%ju", view->scratch, (uintmax_t)status.st_ino);
    return linkat(AT_FDCWD, file, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 || errno == EEXIST
               ? 0
               : -errno;
}

static long confine_local(const struct tracee *tracee, struct address *address, enum use use)
{
    if (address->size <= NAME_OFFSET)
        return 0;
    if (!address->local.sun_path[0])
        return confine_abstract(tracee, address);
    const struct view *view = tracee->tracer->view;
    char path[PATH_MAX];
    g_strlcpy(path, address->bytes + NAME_OFFSET, sizeof path);
    return MIN(0, view_translate(view, path))
               ?: (use == TO_BIND || view->guards_sockets ? 0 : pin(tracee, path))
               ?: set_name(address, path, strlen(path));
}

/* Makes the pointer and the size those of a safe copy. */
static long confine(struct tracee *tracee, uint64_t *pointer, uint64_t *size, enum use use)
{
    struct address address = { .size = (socklen_t)*size };
    if (address.size >= sizeof address.bytes)
        return -EINVAL;
    if (tracee_read(tracee, *pointer, address.bytes, address.size) != 0)
        return -EFAULT;
    sa_family_t family = address.any.sa_family;
    /* AF_UNSPEC ends a connection, but elsewhere the kernel may read it as AF_INET. */
    bool is_harmless = family == AF_NETLINK || (family == AF_UNSPEC && use == TO_CONNECT);
    long failure = family == AF_INET || family == AF_INET6 ? confine_ip(tracee, &address, use)
                   : family == AF_UNIX                     ? confine_local(tracee, &address, use)
                   : is_harmless                           ? 0
                                                           : -EAFNOSUPPORT;
    *pointer = tracee_freeze(tracee, address.bytes, address.size);
    *size = address.size;
    return failure;
}

static long confine_argument(struct tracee *tracee, size_t place, enum use use)
{
    uint64_t *arguments = tracee->made.arguments;
    return confine(tracee, &arguments[place], &arguments[place + 1], use) ?: CALL_GOES_AHEAD;
}

long sockets_judge_bind(struct tracee *tracee)
{
    return confine_argument(tracee, 1, TO_BIND);
}

long sockets_judge_connect(struct tracee *tracee)
{
    return confine_argument(tracee, 1, TO_CONNECT);
}

long sockets_judge_sendto(struct tracee *tracee)
{
    return tracee->asked.arguments[4] ? confine_argument(tracee, 4, TO_SEND) : CALL_GOES_AHEAD;
}

/* Descriptors and credentials may pass. A protocol's own options could choose another route. */
static long confine_control(struct tracee *tracee, struct msghdr *message)
{
    size_t size = message->msg_controllen;
    if (size > CONTROL_MAX_BYTES)
        return -ENOBUFS;
    g_autofree char *control = g_malloc(size);
    if (tracee_read(tracee, (uintptr_t)message->msg_control, control, size) != 0)
        return -EFAULT;
    for (size_t at = 0; at + sizeof(struct cmsghdr) <= size;) {
        const struct cmsghdr *header = (const struct cmsghdr *)(control + at);
        if (header->cmsg_level != SOL_SOCKET || header->cmsg_len < sizeof *header ||
            header->cmsg_len > size)
            return -EINVAL;
        at += CMSG_ALIGN(header->cmsg_len);
    }
    message->msg_control = (void *)(uintptr_t)tracee_freeze(tracee, control, size);
    return 0;
}

long sockets_judge_sendmsg(struct tracee *tracee)
{
    struct msghdr message;
    if (tracee_read(tracee, tracee->asked.arguments[1], &message, sizeof message) != 0)
        return -EFAULT;
    uint64_t name = message.msg_namelen ? (uintptr_t)message.msg_name : 0;
    uint64_t size = message.msg_namelen;
    long failure = (name ? confine(tracee, &name, &size, TO_SEND) : 0)
                       ?: (message.msg_controllen ? confine_control(tracee, &message) : 0);
    message.msg_name = (void *)(uintptr_t)name;
    message.msg_namelen = (socklen_t)size;
    tracee->made.arguments[1] = tracee_freeze(tracee, &message, sizeof message);
    return failure ?: CALL_GOES_AHEAD;
}
