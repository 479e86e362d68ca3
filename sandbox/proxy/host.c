#include "sandbox/proxy/host.h"

#include <arpa/inet.h>
#include <glib.h>
#include <string.h>

enum {
    IPV4_OFFSET = 12,
    LABEL_MAX_LENGTH = 63,
};

struct range {
    uint8_t prefix[16];
    unsigned bits;
};

static const struct range MAPPED = { { [10] = 0xff, 0xff }, 96 };
static const struct range COMPATIBLE = { { 0 }, 96 };
static const struct range NAT64 = { { 0x00, 0x64, 0xff, 0x9b }, 96 };
static const struct range SIX_TO_FOUR = { { 0x20, 0x02 }, 16 };
static const struct range GLOBAL_UNICAST = { { 0x20 }, 3 };

static const struct range RESERVED_IPV4[] = {
    { { 0 }, 8 },         { { 10 }, 8 },       { { 100, 64 }, 10 },      { { 127 }, 8 },
    { { 169, 254 }, 16 }, { { 172, 16 }, 12 }, { { 192, 0, 0 }, 24 },    { { 192, 0, 2 }, 24 },
    { { 192, 168 }, 16 }, { { 198, 18 }, 15 }, { { 198, 51, 100 }, 24 }, { { 203, 0, 113 }, 24 },
    { { 224 }, 4 },       { { 240 }, 4 },
};

/* Inside the global range: Teredo, benchmarking, and two for documentation. */
static const struct range RESERVED_IPV6[] = {
    { { 0x20, 0x01, 0x00, 0x00 }, 32 },
    { { 0x20, 0x01, 0x00, 0x02 }, 48 },
    { { 0x20, 0x01, 0x0d, 0xb8 }, 32 },
    { { 0x3f, 0xff }, 20 },
};

static bool in_range(const uint8_t *bytes, const struct range *range)
{
    unsigned whole = range->bits / 8, rest = range->bits % 8;
    return memcmp(bytes, range->prefix, whole) == 0 &&
           (rest == 0 || (bytes[whole] ^ range->prefix[whole]) >> (8 - rest) == 0);
}

static bool in_any_range(const uint8_t *bytes, const struct range *ranges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (in_range(bytes, &ranges[i]))
            return true;
    return false;
}

static bool is_ipv4(const struct address *address)
{
    return in_range(address->bytes, &MAPPED);
}

struct address address_from_bytes(int family, const void *bytes)
{
    struct address address;
    size_t offset = family == AF_INET ? IPV4_OFFSET : 0;
    memcpy(address.bytes, MAPPED.prefix, offset);
    memcpy(address.bytes + offset, bytes, sizeof address.bytes - offset);
    return address;
}

struct address address_from_socket(const struct sockaddr *socket_address)
{
    if (socket_address->sa_family == AF_INET)
        return address_from_bytes(AF_INET, &((const struct sockaddr_in *)socket_address)->sin_addr);
    return address_from_bytes(AF_INET6, &((const struct sockaddr_in6 *)socket_address)->sin6_addr);
}

socklen_t address_to_socket(const struct address *address, uint16_t port,
                            struct sockaddr_storage *socket_address)
{
    if (is_ipv4(address)) {
        struct sockaddr_in ipv4 = { .sin_family = AF_INET, .sin_port = htons(port) };
        memcpy(&ipv4.sin_addr, address->bytes + IPV4_OFFSET, sizeof ipv4.sin_addr);
        memcpy(socket_address, &ipv4, sizeof ipv4);
        return sizeof ipv4;
    }
    struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6, .sin6_port = htons(port) };
    memcpy(&ipv6.sin6_addr, address->bytes, sizeof ipv6.sin6_addr);
    memcpy(socket_address, &ipv6, sizeof ipv6);
    return sizeof ipv6;
}

struct address address_unwrap(const struct address *address)
{
    if (in_range(address->bytes, &COMPATIBLE) || in_range(address->bytes, &NAT64))
        return address_from_bytes(AF_INET, address->bytes + IPV4_OFFSET);
    if (in_range(address->bytes, &SIX_TO_FOUR))
        return address_from_bytes(AF_INET, address->bytes + 2);
    return *address;
}

bool address_is_public(const struct address *address)
{
    struct address plain = address_unwrap(address);
    if (is_ipv4(&plain))
        return !in_any_range(plain.bytes + IPV4_OFFSET, RESERVED_IPV4, G_N_ELEMENTS(RESERVED_IPV4));
    return in_range(plain.bytes, &GLOBAL_UNICAST) &&
           !in_any_range(plain.bytes, RESERVED_IPV6, G_N_ELEMENTS(RESERVED_IPV6));
}

bool address_is_loopback(const struct address *address)
{
    if (is_ipv4(address))
        return address->bytes[IPV4_OFFSET] == 127;
    return memcmp(address->bytes, &in6addr_loopback, sizeof address->bytes) == 0;
}

void host_from_address(const struct address *address, struct host *host)
{
    host->is_address = true;
    host->address = *address;
    if (is_ipv4(address))
        inet_ntop(AF_INET, address->bytes + IPV4_OFFSET, host->name, sizeof host->name);
    else
        inet_ntop(AF_INET6, address->bytes, host->name, sizeof host->name);
}

bool host_is_local(const struct host *host)
{
    return host->is_address ? !address_is_public(&host->address)
                            : strcmp(host->name, "localhost") == 0;
}

static bool has_valid_labels(const char *name)
{
    for (;; name++) {
        size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");
        if (length == 0 || length > LABEL_MAX_LENGTH)
            return false;
        name += length;
        if (*name != '.')
            return *name == '\0';
    }
}

static bool ends_in_number(const char *name)
{
    const char *dot = strrchr(name, '.');
    const char *label = dot ? dot + 1 : name;
    if (g_str_has_prefix(label, "0x"))
        return label[2 + strspn(label + 2, "0123456789abcdef")] == '\0';
    return label[strspn(label, "0123456789")] == '\0';
}

bool host_parse(const char *text, size_t size, struct host *host)
{
    bool bracketed = size >= 2 && text[0] == '[' && text[size - 1] == ']';
    if (bracketed) {
        text++;
        size -= 2;
    }
    while (size > 0 && text[size - 1] == '.')
        size--;
    if (size > HOST_MAX_LENGTH || memchr(text, '\0', size))
        return false;
    for (size_t i = 0; i < size; i++)
        host->name[i] = g_ascii_tolower(text[i]);
    host->name[size] = '\0';
    host->is_address = false;

    struct address address;
    if (bracketed || strchr(host->name, ':')) {
        if (inet_pton(AF_INET6, host->name, address.bytes) != 1)
            return false;
    } else if (!has_valid_labels(host->name)) {
        return false;
    } else if (!ends_in_number(host->name)) {
        return true;
    } else {
        struct in_addr ipv4;
        if (!inet_aton(host->name, &ipv4))
            return false;
        address = address_from_bytes(AF_INET, &ipv4);
    }
    host_from_address(&address, host);
    return true;
}

bool host_parse_with_port(const char *text, size_t size, struct host *host, uint16_t *port)
{
    *port = 0;
    size_t digits = size;
    while (digits > 0 && g_ascii_isdigit(text[digits - 1]))
        digits--;
    if (digits < 2 || text[digits - 1] != ':')
        return host_parse(text, size, host);
    size_t host_size = digits - 1;
    /* The last group of a bare IPv6 address is no port. */
    if (text[host_size - 1] != ']' && memchr(text, ':', host_size))
        return host_parse(text, size, host);

    unsigned number = 0;
    for (size_t i = digits; i < size && number <= UINT16_MAX; i++)
        number = number * 10 + (text[i] - '0');
    if (number > UINT16_MAX || (number == 0 && digits < size))
        return false;
    *port = number;
    return host_parse(text, host_size, host);
}
