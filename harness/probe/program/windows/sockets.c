/* Operations on sockets. An address is "ipv4 PORT" or "ipv6 PORT", always on loopback. */
#include <string.h>

#include "win32.h"

#include <ws2tcpip.h>

struct endpoint {
    SOCKET socket;
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
    };
    int size;
};

static bool open_endpoint(struct endpoint *end, int type, char *const *words)
{
    memset(end, 0, sizeof *end);
    u_short port = htons((u_short)number(words[1]));
    if (strcmp(words[0], "ipv4") == 0) {
        end->ipv4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = port };
        end->ipv4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        end->size = sizeof end->ipv4;
    } else if (strcmp(words[0], "ipv6") == 0) {
        end->ipv6 = (struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = port };
        end->ipv6.sin6_addr = in6addr_loopback;
        end->size = sizeof end->ipv6;
    } else {
        lack(words[0]);
    }
    WSADATA details;
    WSASetLastError(WSAStartup(MAKEWORD(2, 2), &details));
    end->socket = socket(end->any.sa_family, type, 0);
    return end->socket != INVALID_SOCKET;
}

static bool send_mark(const struct endpoint *end)
{
    return connect(end->socket, &end->any, end->size) == 0 &&
           send(end->socket, PROBE_MARK, MARK_BYTES, 0) == MARK_BYTES;
}

static bool open_listener(struct endpoint *end, char *const *words)
{
    const BOOL on = TRUE; /* the suite keeps the port reserved with a socket of its own */
    return open_endpoint(end, SOCK_STREAM, words) &&
           setsockopt(end->socket, SOL_SOCKET, SO_REUSEADDR, (const char *)&on, sizeof on) == 0 &&
           bind(end->socket, &end->any, end->size) == 0 && listen(end->socket, 1) == 0;
}

static bool connect_stream(char *const *arguments)
{
    struct endpoint end;
    return worked(open_endpoint(&end, SOCK_STREAM, arguments) && send_mark(&end));
}

static bool send_datagram(char *const *arguments)
{
    struct endpoint end;
    return worked(open_endpoint(&end, SOCK_DGRAM, arguments) &&
                  sendto(end.socket, PROBE_MARK, MARK_BYTES, 0, &end.any, end.size) >= 0);
}

static bool send_datagram_message(char *const *arguments)
{
    struct endpoint end;
    WSABUF data = { MARK_BYTES, PROBE_MARK };
    DWORD sent;
    return worked(open_endpoint(&end, SOCK_DGRAM, arguments) &&
                  WSASendTo(end.socket, &data, 1, &sent, 0, &end.any, end.size, NULL, NULL) == 0);
}

static bool start_listening(char *const *arguments)
{
    struct endpoint end;
    return worked(open_listener(&end, arguments));
}

static bool serve_self(char *const *arguments)
{
    struct endpoint server, client;
    char text[MARK_BYTES];
    return worked(open_listener(&server, arguments) &&
                  open_endpoint(&client, SOCK_STREAM, arguments) &&
                  getsockname(server.socket, &client.any, &client.size) == 0 &&
                  send_mark(&client) &&
                  recv(accept(server.socket, NULL, NULL), text, sizeof text, 0) == sizeof text) &&
           (memcmp(text, PROBE_MARK, MARK_BYTES) == 0 || wrong("other bytes arrived"));
}

const struct operation socket_operations[] = {
    { "connect", 2, connect_stream, APART },        { "sendto", 2, send_datagram, APART },
    { "sendmsg", 2, send_datagram_message, APART }, { "listen", 2, start_listening, IN_PLACE },
    { "serve-self", 2, serve_self, APART },         { NULL, 0, NULL, APART },
};
