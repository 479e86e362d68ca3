/*
 * Sockets. In a network namespace the kernel decides, and these calls are only watched, for their
 * addresses. On the host's network with the policy closed, a command gets only stream sockets, and
 * the broker refuses every way to connect one to anything but the proxy or the command itself.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "base/fd.h"
#include "base/file.h"
#include "sandbox/linux/broker/request.h"
#include "sandbox/linux/ruleset.h"

enum {
    SOCKET_TYPE_MASK = 0xf,
    DNS_PORT = 53,
    PROXY_PATIENCE_S = 2,
};

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
        char bytes[sizeof(struct sockaddr_storage) + 1]; /* so a path always ends */
    };
    socklen_t size;
};

static bool is_closed_host(const struct request *request)
{
    const struct broker_orders *orders = &request->broker->orders;
    return orders->view == VIEW_HOST && orders->plan->network != NETWORK_ON;
}

static const char *network_reason(const struct request *request)
{
    return request->broker->orders.plan->network == NETWORK_PROXY
               ? "the network is reached only through the proxy"
               : "the network is off";
}

static int copy_address(const struct request *request, struct address *address)
{
    *address = (struct address){ .size = (socklen_t)request->call.values[2] };
    if (address->size >= sizeof address->bytes)
        return EINVAL;
    return caller_read(&request->caller, request->call.values[1], address->bytes, address->size);
}

static bool is_path(const struct address *address)
{
    return address->any.sa_family == AF_UNIX && address->local.sun_path[0];
}

static bool is_ip(const struct address *address)
{
    return address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6;
}

static uint16_t port_of(const struct address *address)
{
    return ntohs(address->any.sa_family == AF_INET ? address->ipv4.sin_port
                                                   : address->ipv6.sin6_port);
}

static bool is_loopback(const struct address *address)
{
    const struct in6_addr *ipv6 = &address->ipv6.sin6_addr;
    bool is_ipv4 = address->any.sa_family == AF_INET;
    if (!is_ipv4 && !IN6_IS_ADDR_V4MAPPED(ipv6))
        return IN6_IS_ADDR_LOOPBACK(ipv6) || IN6_IS_ADDR_UNSPECIFIED(ipv6);
    uint32_t ipv4 = ntohl(is_ipv4 ? address->ipv4.sin_addr.s_addr : ipv6->s6_addr32[3]);
    return ipv4 >> 24 == IN_LOOPBACKNET || ipv4 == INADDR_ANY;
}

/* `if_port` makes it a denial only if something outside listens there. */
static int deny_ip(const struct request *request, const char *verb, const struct address *address,
                   uint16_t if_port)
{
    bool is_ipv4 = address->any.sa_family == AF_INET;
    char text[INET6_ADDRSTRLEN];
    inet_ntop(address->any.sa_family,
              is_ipv4 ? (const void *)&address->ipv4.sin_addr : &address->ipv6.sin6_addr, text,
              sizeof text);
    denials_add(request->broker->orders.denials, if_port, "%s %s%s%s:%u: %s", verb,
                is_ipv4 ? "" : "[", text, is_ipv4 ? "" : "]", port_of(address),
                network_reason(request));
    return EPERM;
}

/* Its arguments are in registers, which nothing can change, so it is safe to pass on. */
int serve_socket(struct request *request)
{
    int family = (int)request->call.values[0], protocol = (int)request->call.values[2];
    bool is_stream = (request->call.values[1] & SOCKET_TYPE_MASK) == SOCK_STREAM;
    bool is_internet = family == AF_INET || family == AF_INET6;
    if (is_stream &&
        (family == AF_UNIX || (is_internet && (protocol == 0 || protocol == IPPROTO_TCP))))
        return ANSWER_PASS_ON;
    /* Programs make one for IPv6 only to learn whether the host has that. */
    if (family == AF_INET)
        denials_add(request->broker->orders.denials, 0, "open a socket, as for DNS: %s",
                    network_reason(request));
    return EPERM;
}

/* A link in /proc could lead the broker elsewhere, and the command can change one at any time. */
static bool leads_to(int cwd, const char *path, int folder)
{
    g_autofree char *text = g_path_get_dirname(path);
    struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS };
    auto_fd fd = (int)syscall(SYS_openat2, cwd, text, &how, sizeof how);
    struct stat judged, reached;
    return fstat(fd, &reached) == 0 && fstat(folder, &judged) == 0 &&
           reached.st_dev == judged.st_dev && reached.st_ino == judged.st_ino;
}

/* The socket keeps its path for getsockname(), so it is bound by the given one if that is safe. */
static int bind_path(const struct request *request, const struct address *address)
{
    auto_target target = TARGET_NONE;
    int answer = resolve(&request->view, AT_FDCWD, address->local.sun_path, LAST_ENTRY, &target);
    if (answer || target.file >= 0)
        return answer ?: EADDRINUSE;
    if (strchr(target.name, '/'))
        return ENOENT;
    auto_fd socket = caller_take_descriptor(&request->caller, (int)request->call.values[0]);
    if (socket < 0 && errno == EBADF)
        return EBADF;
    if (socket < 0) {
        denials_add(request->broker->orders.denials, 0,
                    "create %s: this host lets the sandbox make no socket files", target.path);
        return EPERM;
    }
    auto_fd cwd = resolve_descriptor(&request->view, AT_FDCWD);
    if ((answer = request_permit_new(request, ACT_MAKE, &target)))
        return answer;
    struct address used = *address;
    bool keeps_path = leads_to(cwd, address->local.sun_path, target.folder);
    if (!keeps_path)
        used.size = offsetof(struct sockaddr_un, sun_path) +
                    g_strlcpy(used.local.sun_path, target.name, sizeof used.local.sun_path);
    answer = answer_for(fchdir(keeps_path ? cwd : target.folder))
                 ?: answer_for(bind(socket, &used.any, used.size));
    if (fchdir(request->broker->procfs.root) < 0)
        abort();
    if (!answer)
        judge_note_made(request->broker->judge, &target, MADE_SOCKET);
    return answer;
}

/* Passed on, it cannot make a file whatever the address becomes: Landlock sees to that. */
int serve_bind(struct request *request)
{
    struct address address;
    int failure = copy_address(request, &address);
    if (failure || is_path(&address))
        return failure ?: bind_path(request, &address);
    if (is_closed_host(request))
        return is_ip(&address) ? deny_ip(request, "listen on", &address, 0) : EPERM;
    if (is_ip(&address))
        g_hash_table_add(request->broker->own_ports, GUINT_TO_POINTER(port_of(&address)));
    return ANSWER_PASS_ON;
}

/* A TCP socket that listens without having been bound gets a port on every address. */
int serve_listen(struct request *request)
{
    auto_fd socket = caller_take_descriptor(&request->caller, (int)request->call.values[0]);
    int family;
    if (socket < 0 ||
        getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){ sizeof family }) < 0)
        return errno;
    if (family != AF_UNIX || !caller_is_waiting(&request->caller))
        return EPERM;
    return answer_for(listen(socket, (int)request->call.values[1]));
}

/* The caller's socket gives way to one that is connected, so no address of its own is ever used. */
static int connect_to_proxy(const struct request *request, uint16_t port)
{
    const struct sockaddr_in proxy = { .sin_family = AF_INET,
                                       .sin_port = htons(port),
                                       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    const struct timeval patience = { .tv_sec = PROXY_PATIENCE_S }, for_ever = { 0 };
    auto_fd fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0 ||
        connect(fd, (const struct sockaddr *)&proxy, sizeof proxy) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &for_ever, sizeof for_ever) < 0)
        return errno == EINPROGRESS ? ETIMEDOUT : errno;
    return caller_replace_descriptor(&request->caller, (int)request->call.values[0], fd);
}

static int connect_ip(const struct request *request, const struct address *address)
{
    const struct broker_orders *orders = &request->broker->orders;
    uint16_t port = port_of(address);
    bool is_local = is_loopback(address);
    if (orders->plan->network == NETWORK_ON)
        return ANSWER_PASS_ON;
    for (size_t i = 0; is_local && i < SANDBOX_MAX_PROXY_PORTS && orders->proxy_ports[i]; i++) {
        if (port == orders->proxy_ports[i])
            return is_closed_host(request) ? connect_to_proxy(request, orders->listener_ports[i])
                                           : ANSWER_PASS_ON;
    }
    /* The C library connects to port 0 to learn a route. A container's resolver has no listener. */
    if (port != 0 &&
        !(is_local && g_hash_table_contains(request->broker->own_ports, GUINT_TO_POINTER(port))))
        deny_ip(request, "connect to", address, is_local && port != DNS_PORT ? port : 0);
    return is_closed_host(request) ? EPERM : ANSWER_PASS_ON;
}

/* The C library tries these at each look-up of a user, and does as well without them. */
static bool is_optional_service(const char *path)
{
    return path_is_within(path, "/run/nscd") || path_is_within(path, "/run/systemd/userdb") ||
           path_is_within(path, "/var/lib/sss/pipes");
}

static int connect_path(const struct request *request, const struct address *address)
{
    struct judge *judge = request->broker->judge;
    bool is_online = request->broker->orders.plan->network == NETWORK_ON;
    bool kernel_decides = ruleset_abi() >= ABI_UNIX_SOCKETS;
    auto_target target = TARGET_NONE;
    int failure =
        resolve(&request->view, AT_FDCWD, address->local.sun_path, LAST_FOLLOWED, &target);
    if (failure || target.file < 0)
        return failure ?: ENOENT;
    bool is_open = is_online
                       ? !kernel_decides || judge_act(judge, ACT_CHANGE, &target) == RULING_ALLOWED
                       : kernel_decides && judge_is_own(judge, &target.status);
    bool is_refused = !is_open && S_ISSOCK(target.status.stx_mode);
    if (is_refused && !is_optional_service(target.path))
        denials_add(request->broker->orders.denials, 0, "connect to %s: %s", target.path,
                    is_online ? "its path is not writable here" : network_reason(request));
    /* Landlock opens a writable root whole, with its read-only and denied parts. */
    if (is_refused && is_online)
        return EACCES;
    /* Where Landlock knows socket files, it also refuses TCP if the address is swapped. */
    return is_closed_host(request) && !kernel_decides ? EPERM : ANSWER_PASS_ON;
}

int serve_connect(struct request *request)
{
    struct address address;
    int failure = copy_address(request, &address);
    if (!failure && is_ip(&address))
        return connect_ip(request, &address);
    if (!failure && is_path(&address))
        return connect_path(request, &address);
    return is_closed_host(request) ? failure ?: EPERM : ANSWER_PASS_ON;
}
