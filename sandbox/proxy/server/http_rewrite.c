#include "sandbox/proxy/server/http_rewrite.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const HOP_BY_HOP[] = {
    "connection",
    "content-length",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    NULL,
};

static const char *const METHOD_OVERRIDES[] = {
    "x-http-method-override",
    "x-http-method",
    "x-method-override",
    NULL,
};

static bool is_named(const struct http_field *field, const char *lower_case_name)
{
    return g_ascii_tolower(field->name[0]) == lower_case_name[0] &&
           g_ascii_strcasecmp(field->name, lower_case_name) == 0;
}

/* CGI and its heirs, such as Rack and PHP, read an underscore as a hyphen. */
static bool overrides_method(const struct http_field *field)
{
    if (g_ascii_tolower(field->name[0]) != 'x')
        return false;
    g_autofree char *name = g_ascii_strdown(field->name, -1);
    return g_strv_contains(METHOD_OVERRIDES, g_strdelimit(name, "_", '-'));
}

static bool is_among(const struct http_field *field, const char *const *names)
{
    for (; *names; names++)
        if (is_named(field, *names))
            return true;
    return false;
}

bool destination_equal(const struct destination *left, const struct destination *right)
{
    return left->port == right->port && left->tls == right->tls &&
           strcmp(left->host.name, right->host.name) == 0;
}

bool http_is_connect(const struct http_head *request)
{
    return strcmp(request->method, "CONNECT") == 0;
}

static uint16_t default_port(bool tls)
{
    return tls ? 443 : 80;
}

/* The authority of an http or https URL, or NULL. */
static const char *skip_scheme(const char *target, bool *tls)
{
    *tls = g_ascii_strncasecmp(target, "https://", strlen("https://")) == 0;
    if (!*tls && g_ascii_strncasecmp(target, "http://", strlen("http://")) != 0)
        return NULL;
    return strstr(target, "//") + 2;
}

static const char *read_url(const char *target, struct destination *destination)
{
    const char *authority = skip_scheme(target, &destination->tls);
    if (!authority)
        return "the target must be a whole http or https URL";
    if (!host_parse_with_port(authority, strcspn(authority, "/?"), &destination->host,
                              &destination->port))
        return "a malformed host or port in the target";
    destination->port = destination->port ?: default_port(destination->tls);
    return NULL;
}

static const char *read_target(const struct http_head *request, const struct destination *tunnel,
                               struct destination *destination)
{
    const char *target = request->subject;
    if (http_is_connect(request)) {
        if (tunnel)
            return "CONNECT inside an intercepted connection";
        if (request->has_body)
            return "CONNECT with a body";
        destination->tls = false;
        bool valid =
            host_parse_with_port(target, strlen(target), &destination->host, &destination->port);
        return valid && destination->port ? NULL : "the target of CONNECT must be HOST:PORT";
    }
    if (tunnel && (target[0] == '/' || strcmp(target, "*") == 0)) {
        *destination = *tunnel;
        return NULL;
    }
    const char *fault = read_url(target, destination);
    if (!fault && tunnel && !destination_equal(destination, tunnel))
        return "the target is not the host of this connection";
    return fault;
}

const char *http_find_destination(const struct http_head *request, const struct destination *tunnel,
                                  struct destination *destination)
{
    const char *fault = read_target(request, tunnel, destination);
    if (fault)
        return fault;
    unsigned count = 0;
    for (struct http_field field = { 0 }; http_field_next(request, &field);) {
        if (!is_named(&field, "host"))
            continue;
        if (count++ > 0)
            return "more than one Host header";
        struct host host;
        uint16_t port;
        if (!host_parse_with_port(field.value, strlen(field.value), &host, &port) ||
            strcmp(host.name, destination->host.name) != 0 || (port && port != destination->port))
            return "the Host header disagrees with the target";
    }
    return NULL;
}

bool http_all_methods(const struct http_head *request, bool (*visit)(const char *, const void *),
                      const void *data)
{
    for (struct http_field field = { 0 }; http_field_next(request, &field);)
        if (overrides_method(&field) && !visit(field.value, data))
            return false;
    return visit(request->method, data);
}

static void append_all(GString *output, const char *first, const char *second, const char *third)
{
    g_string_append(g_string_append(g_string_append(output, first), second), third);
}

static void append_number(GString *output, const char *before, uint64_t number, const char *after)
{
    char digits[sizeof "18446744073709551615"];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    append_all(output, before, digits, after);
}

/* The names that Connection headers declare hop-by-hop, in lower case; NULL in the usual case. */
static GHashTable *connection_options(const struct http_head *head)
{
    GHashTable *options = NULL;
    for (struct http_field field = { 0 }; http_field_next(head, &field);) {
        if (!is_named(&field, "connection") || g_ascii_strcasecmp(field.value, "keep-alive") == 0 ||
            g_ascii_strcasecmp(field.value, "close") == 0)
            continue;
        options = options ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_auto(GStrv) names = g_strsplit(field.value, ",", -1);
        for (char **name = names; *name; name++)
            g_hash_table_add(options, g_ascii_strdown(g_strstrip(*name), -1));
    }
    return options;
}

static bool is_forwarded(const struct http_field *field, GHashTable *options, struct http_hop hop)
{
    if (is_named(field, "upgrade"))
        return hop.upgrade;
    if (is_among(field, HOP_BY_HOP) || is_named(field, "host"))
        return false;
    g_autofree char *name = options ? g_ascii_strdown(field->name, -1) : NULL;
    return !options || !g_hash_table_contains(options, name);
}

static void write_fields(GString *output, const struct http_head *head, struct http_hop hop)
{
    g_autoptr(GHashTable) options = connection_options(head);
    for (struct http_field field = { 0 }; http_field_next(head, &field);) {
        if (is_forwarded(&field, options, hop)) {
            g_string_append(output, field.name);
            append_all(output, ": ", field.value, "\r\n");
        }
    }
    /* RFC 9110, section 7.6.3: after any earlier Via, with the version that was received. */
    append_all(output, "Via: ", head->is_1_0 ? "1.0" : "1.1", " permatrix\r\n");
    if (hop.framing == HTTP_LENGTH)
        append_number(output, "Content-Length: ", head->length, "\r\n");
    else if (hop.framing == HTTP_CHUNKED)
        g_string_append(output, "Transfer-Encoding: chunked\r\n");
    if (hop.upgrade || !hop.keep_alive)
        append_all(output, "Connection: ", hop.upgrade ? "Upgrade" : "close", "\r\n");
    g_string_append(output, "\r\n");
}

/* The client's own spelling where there is one, since a request's signature may cover it. */
static void write_host(GString *output, const struct http_head *request,
                       const struct destination *destination)
{
    for (struct http_field field = { 0 }; http_field_next(request, &field);) {
        if (is_named(&field, "host")) {
            append_all(output, "Host: ", field.value, "\r\n");
            return;
        }
    }
    bool ipv6 = strchr(destination->host.name, ':');
    append_all(output, ipv6 ? "Host: [" : "Host: ", destination->host.name, ipv6 ? "]" : "");
    if (destination->port != default_port(destination->tls))
        append_number(output, ":", destination->port, "");
    g_string_append(output, "\r\n");
}

void http_write_request(GString *output, const struct http_head *request,
                        const struct destination *destination, struct http_hop hop)
{
    bool tls;
    const char *authority = skip_scheme(request->subject, &tls);
    const char *path = authority ? authority + strcspn(authority, "/?") : request->subject;
    append_all(output, request->method, authority && path[0] != '/' ? " /" : " ", path);
    g_string_append(output, " HTTP/1.1\r\n");
    write_host(output, request, destination);
    write_fields(output, request, hop);
}

void http_write_response(GString *output, const struct http_head *response, struct http_hop hop)
{
    append_number(output, "HTTP/1.1 ", response->status, " ");
    g_string_append(g_string_append(output, response->subject), "\r\n");
    write_fields(output, response, hop);
}
