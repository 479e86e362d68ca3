#include "base/loopback.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/fd.h"

static int listen_on(in_addr_t host, unsigned *port, GError **error)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_port = htons((uint16_t)*port),
                                   .sin_addr.s_addr = htonl(host) };
    socklen_t size = sizeof address;
    const int on = 1;
    auto_fd fd = fd_nonblocking(socket(AF_INET, SOCK_STREAM, 0));
    if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(fd, (struct sockaddr *)&address, size) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0) {
        error_set_errno(error, "cannot listen on 127.0.0.1:%u", *port);
        return -1;
    }
    *port = ntohs(address.sin_port);
    return fd_steal(&fd);
}

int loopback_listen(unsigned *port, GError **error)
{
    return listen_on(INADDR_LOOPBACK, port, error);
}

int loopback_listen_everywhere(unsigned *port, GError **error)
{
    return listen_on(INADDR_ANY, port, error);
}
