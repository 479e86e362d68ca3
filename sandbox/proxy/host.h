/*
 * Hosts and addresses in one spelling each, so that a list cannot be dodged by another. Pure: no
 * name is looked up here.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

enum {
    HOST_MAX_LENGTH = 253
};

/* An IPv6 address, or an IPv4 one in its mapped form. */
struct address {
    uint8_t bytes[16];
};

struct host {
    char name[HOST_MAX_LENGTH + 1]; /* lower case, no final dot; an address as inet_ntop has it */
    bool is_address;
    struct address address;
};

/*
 * Reads a name, or an address in any spelling that a resolver takes: 127.1, 0x7f000001,
 * [::ffff:7f00:1]. Refuses whatever two programs might read differently, such as 1.2.3.4.5 or a
 * zone.
 */
bool host_parse(const char *text, size_t size, struct host *host);

/* The same with an optional ":PORT". *port is 0 if there is none. */
bool host_parse_with_port(const char *text, size_t size, struct host *host, uint16_t *port);

void host_from_address(const struct address *address, struct host *host);

/* "localhost", or an address that is not public. */
bool host_is_local(const struct host *host);

bool address_is_public(const struct address *address);
bool address_is_loopback(const struct address *address);

/* The IPv4 address that a compatible, NAT64 or 6to4 address leads to; any other is returned as is.
 */
struct address address_unwrap(const struct address *address);

/* From the 4 or 16 bytes of AF_INET or AF_INET6. */
struct address address_from_bytes(int family, const void *bytes);
struct address address_from_socket(const struct sockaddr *socket_address);
socklen_t address_to_socket(const struct address *address, uint16_t port,
                            struct sockaddr_storage *socket_address);
