/* SOCKS5 (RFC 1928): CONNECT without authentication. */
#include "sandbox/proxy/server/connection.h"

#include <string.h>

enum {
    VERSION = 5,
    NO_AUTHENTICATION = 0,
    NO_ACCEPTABLE_METHOD = 0xff,
    COMMAND_CONNECT = 1,
    TYPE_IPV4 = 1,
    TYPE_NAME = 3,
    TYPE_IPV6 = 4,
    ADDRESS_OFFSET = 4,
    PORT_BYTES = 2,
};

void socks_reply(struct connection *connection, enum socks_reply reply)
{
    const uint8_t message[ADDRESS_OFFSET + 4 + PORT_BYTES] = { VERSION, reply, 0, TYPE_IPV4 };
    stream_send(connection->client, message, sizeof message);
}

static enum step decline(struct connection *connection, enum socks_reply reply)
{
    socks_reply(connection, reply);
    return connection_finish(connection);
}

static enum step wait_or_close(const struct connection *connection, enum io io)
{
    return io == IO_WAIT && !connection->timed_out ? STEP_WAIT : STEP_CLOSE;
}

/* 0 for an unknown type. */
static size_t address_size(uint8_t type, const uint8_t *address)
{
    if (type == TYPE_NAME)
        return 1 + (size_t)address[0];
    return type == TYPE_IPV4 ? 4 : (type == TYPE_IPV6 ? 16 : 0);
}

static bool read_host(uint8_t type, const uint8_t *address, struct host *host)
{
    if (type == TYPE_NAME)
        return host_parse((const char *)address + 1, address[0], host);
    struct address literal = address_from_bytes(type == TYPE_IPV4 ? AF_INET : AF_INET6, address);
    host_from_address(&literal, host);
    return true;
}

static enum step read_request(struct connection *connection)
{
    uint8_t message[ADDRESS_OFFSET + 1 + UINT8_MAX + PORT_BYTES];
    enum io io = stream_gather(connection->client, message, ADDRESS_OFFSET + 1);
    if (io != IO_READY)
        return wait_or_close(connection, io);
    if (message[0] != VERSION)
        return refuse_malformed(connection, "not SOCKS5");
    if (message[1] != COMMAND_CONNECT)
        return decline(connection, SOCKS_BAD_COMMAND);
    const uint8_t type = message[3], *address = message + ADDRESS_OFFSET;
    size_t size = address_size(type, address);
    if (size == 0)
        return decline(connection, SOCKS_BAD_ADDRESS_TYPE);
    io = stream_gather(connection->client, message, ADDRESS_OFFSET + size + PORT_BYTES);
    if (io != IO_READY)
        return wait_or_close(connection, io);
    stream_skip(connection->client, ADDRESS_OFFSET + size + PORT_BYTES);

    connection->destination.port = address[size] << 8 | address[size + 1];
    if (!read_host(type, address, &connection->destination.host) || !connection->destination.port)
        return refuse_malformed(connection, "a malformed host or port");
    return admission_begin(connection);
}

static enum step read_greeting(struct connection *connection)
{
    uint8_t message[2 + UINT8_MAX];
    enum io io = stream_gather(connection->client, message, 2);
    if (io != IO_READY)
        return wait_or_close(connection, io);
    if (message[0] != VERSION)
        return refuse_malformed(connection, "not SOCKS5");
    size_t method_count = message[1];
    io = stream_gather(connection->client, message, 2 + method_count);
    if (io != IO_READY)
        return wait_or_close(connection, io);
    stream_skip(connection->client, 2 + method_count);

    bool agreed = memchr(message + 2, NO_AUTHENTICATION, method_count);
    const uint8_t choice[] = { VERSION, agreed ? NO_AUTHENTICATION : NO_ACCEPTABLE_METHOD };
    stream_send(connection->client, choice, sizeof choice);
    if (!agreed)
        return connection_finish(connection);
    return connection_enter(connection, read_request, connection->server->request_timeout_s);
}

enum step socks_await_greeting(struct connection *connection)
{
    connection->errand = ERRAND_SOCKS;
    return connection_enter(connection, read_greeting, connection->server->request_timeout_s);
}
