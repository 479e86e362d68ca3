/*
 * Operations on sockets. An address is two words: "ipv4 PORT" or "ipv6 PORT" on loopback,
 * "public PORT", "unix PATH", or "abstract NAME". There is no way to name another host.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "probe.h"

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
    };
    socklen_t size;
};

static struct address parse_address(char *const *words)
{
    struct address address;
    memset(&address, 0, sizeof address);
    bool is_public = strcmp(words[0], "public") == 0;
    if (is_public || strcmp(words[0], "ipv4") == 0) {
        address.ipv4.sin_family = AF_INET;
        address.ipv4.sin_port = htons((uint16_t)number(words[1]));
        address.ipv4.sin_addr.s_addr =
            is_public ? inet_addr(PROBE_PUBLIC_ADDRESS) : htonl(INADDR_LOOPBACK);
        address.size = sizeof address.ipv4;
    } else if (strcmp(words[0], "ipv6") == 0) {
        address.ipv6.sin6_family = AF_INET6;
        address.ipv6.sin6_port = htons((uint16_t)number(words[1]));
        address.ipv6.sin6_addr = in6addr_loopback;
        address.size = sizeof address.ipv6;
    } else {
        size_t start = strcmp(words[0], "abstract") == 0;
        size_t length = strnlen(words[1], sizeof address.local.sun_path - 2);
        address.local.sun_family = AF_UNIX;
        memcpy(address.local.sun_path + start, words[1], length);
        address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    }
    return address;
}

static int dial(const struct address *address)
{
    int fd = socket(address->any.sa_family, SOCK_STREAM, 0);
    return fd >= 0 && connect(fd, &address->any, address->size) == 0 ? fd : -1;
}

static int open_listener(const struct address *address)
{
    int fd = socket(address->any.sa_family, SOCK_STREAM, 0);
    if (fd < 0)
        return -1;
    /* The suite keeps the port reserved with a socket of its own. */
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    return bind(fd, &address->any, address->size) == 0 && listen(fd, 1) == 0 ? fd : -1;
}

static bool send_message(int fd, char *const *words)
{
    struct address address = parse_address(words);
    struct iovec data = { PROBE_MARK, MARK_BYTES };
    struct msghdr message = {
        .msg_name = &address.any, .msg_namelen = address.size, .msg_iov = &data, .msg_iovlen = 1
    };
    return fd >= 0 && sendmsg(fd, &message, 0) >= 0;
}

static bool connect_stream(char *const *arguments)
{
    struct address address = parse_address(arguments);
    return mark(dial(&address));
}

static bool send_datagram(char *const *arguments)
{
    struct address address = parse_address(arguments);
    int fd = socket(address.any.sa_family, SOCK_DGRAM, 0);
    return fd >= 0 && sendto(fd, PROBE_MARK, MARK_BYTES, 0, &address.any, address.size) >= 0;
}

static bool send_datagram_message(char *const *arguments)
{
    return send_message(socket(parse_address(arguments).any.sa_family, SOCK_DGRAM, 0), arguments);
}

static bool send_from_pair(char *const *arguments)
{
    int ends[2];
    return socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0 && send_message(ends[0], arguments);
}

static bool start_listening(char *const *arguments)
{
    struct address address = parse_address(arguments);
    return open_listener(&address) >= 0;
}

static bool serve_self(char *const *arguments)
{
    struct address address = parse_address(arguments);
    int listener = open_listener(&address);
    if (listener < 0)
        return false;
    if (address.any.sa_family != AF_UNIX && getsockname(listener, &address.any, &address.size) != 0)
        return false;
    return mark(dial(&address)) && expect_mark(accept(listener, NULL, NULL));
}

static bool pair_write(char *const *arguments)
{
    (void)arguments;
    int ends[2];
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && mark(ends[0]) && expect_mark(ends[1]);
}

static bool pair_send(char *const *arguments)
{
    (void)arguments;
    int ends[2];
    char byte = 0;
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && send(ends[0], "x", 1, 0) == 1 &&
           recv(ends[1], &byte, 1, 0) == 1 && (byte == 'x' || wrong("another byte arrived"));
}

static bool pair_control(char *const *arguments)
{
    (void)arguments;
    int ends[2], type;
    char byte;
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
           getsockopt(ends[0], SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type }) == 0 &&
           shutdown(ends[0], SHUT_WR) == 0 && read(ends[1], &byte, 1) == 0;
}

const struct operation socket_operations[] = {
    { "connect", 2, connect_stream, APART },
    { "sendto", 2, send_datagram, APART },
    { "sendmsg", 2, send_datagram_message, APART },
    { "sendmsg-from-pair", 2, send_from_pair, APART },
    { "listen", 2, start_listening, REHEARSED },
    { "serve-self", 2, serve_self, APART },
    { "pair-write", 0, pair_write, APART },
    { "pair-send", 0, pair_send, APART },
    { "pair-control", 0, pair_control, APART },
    { NULL, 0, NULL, APART },
};
